// Enough of MySQL's protocol for a client to log in, and to find an empty database.
import { probedColumn } from "./probe-query.ts";

const [QUIT, QUERY, PREPARE, EXECUTE, CLOSE_STATEMENT] = [0x01, 0x03, 0x16, 0x17, 0x19];
/** The length of the packet with which a client asks for TLS. It gets no answer. */
const SSL_REQUEST_LENGTH = 32;
const OK = "\0\0\0\x02\0\0\0";
const END = "\xfe\0\0\x02\0";

function packets(firstNumber: number, bodies: string[]): Buffer {
  return Buffer.concat(
    bodies.map((body, index) => {
      const bytes = Buffer.from(`    ${body}`, "latin1");
      bytes.writeUIntLE(body.length, 0, 3);
      bytes[3] = firstNumber + index;
      return bytes;
    }),
  );
}

/** The version, a connection id, half the salt, capabilities, and the rest of the salt. */
export const MYSQL_GREETING = packets(0, [
  `\x0a8.0.0\0\x01\0\0\0saltsalt\0\xff\xff\x21\x02\0\x0f\0\x15${"\0".repeat(10)}saltsaltsalt\0mysql_native_password\0`,
]);

const columnNamed = (name: string): string =>
  `\x03def\0\0\0${String.fromCharCode(name.length)}${name}\0\x0c\x21\0\xff\0\0\0\xfd\0\0\0\0\0`;

const resultSet = (name: string, rows: string[]): string[] => ["\x01", columnNamed(name), END, ...rows, END];

/** The statement's id, no columns, and its parameters. */
function prepared(sql: string): string[] {
  const parameters = Array.from(sql.matchAll(/\?/g), () => columnNamed("?"));
  const count = String.fromCharCode(parameters.length % 256, parameters.length >> 8);
  return [`\0\x01\0\0\0\0\0${count}\0\0\0`, ...parameters, ...(parameters.length > 0 ? [END] : [])];
}

function answerTo(command: number | undefined, sql: string): string[] {
  if (command === QUIT || command === CLOSE_STATEMENT) return [];
  if (command === PREPARE) return prepared(sql);
  if (command === EXECUTE) return resultSet("value", []);
  if (command !== QUERY || !/^\s*(?:select|show|describe)\b/i.test(sql)) return [OK];
  const column = probedColumn(sql);
  return resultSet(column ?? "value", column ? ["\x011"] : []);
}

export function mysqlAnswer(bytes: Buffer): Buffer {
  const answers: Buffer[] = [];
  for (let at = 0, end; at + 4 <= bytes.length; at = end) {
    const length = bytes.readUIntLE(at, 3);
    const number = bytes.readUInt8(at + 3);
    end = at + 4 + length;
    // A command is its exchange's first packet. Any other is part of logging in.
    if (number === 0)
      answers.push(packets(1, answerTo(bytes[at + 4], bytes.toString("latin1", at + 5, end))));
    else if (length !== SSL_REQUEST_LENGTH) answers.push(packets(number + 1, [OK]));
  }
  return Buffer.concat(answers);
}
