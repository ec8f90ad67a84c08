// Enough of Redis's protocol for a client to log in. Bytes of any other protocol get no answer.

const bulk = (text: string): string => `$${text.length}\r\n${text}\r\n`;

const ANSWERS: Partial<Record<string, string>> = {
  HELLO: `%2\r\n${bulk("server")}${bulk("redis")}${bulk("proto")}:3\r\n`,
  INFO: bulk("redis_version:7.2.0\r\nloading:0\r\nrole:master\r\n"),
  PING: "+PONG\r\n",
  GET: "$-1\r\n",
  KEYS: "*0\r\n",
  SCAN: `*2\r\n${bulk("0")}*0\r\n`,
};

export function redisAnswer(bytes: Buffer): Buffer {
  const commands = bytes.toString("latin1").matchAll(/\*\d+\r\n\$\d+\r\n(\w+)\r\n((?:\$\d+\r\n.*\r\n)*)/g);
  const answers = Array.from(commands, ([, name = "", rest = ""]) => {
    if (!/subscribe$/i.test(name)) return ANSWERS[name.toUpperCase()] ?? "+OK\r\n";
    const channels = rest.match(/\$\d+\r\n.*\r\n/g) ?? [];
    return channels.map((channel) => `*3\r\n${bulk(name.toLowerCase())}${channel}:1\r\n`).join("");
  });
  return Buffer.from(answers.join(""), "latin1");
}
