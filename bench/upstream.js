// What following adds to a request. A real request takes a hundred times longer and would drown that, so the
// messages of real ones are recorded, and then published again inside hardened calls.
import diagnostics from "node:diagnostics_channel";
import { once } from "node:events";
import http from "node:http";
import { harden } from "../dist/runtime.js";
import { interleave, median } from "./measure.js";

const GOAL_US = 2;
const CALLS = 2000;
const CHANNELS = [
  ...["create", "headers"].map((name) => `undici:request:${name}`),
  ...["request.created", "request.start", "response.finish"].map((name) => `http.client.${name}`),
];
const CLIENTS = {
  fetch: async (url) => (await fetch(url)).text(),
  "node:http": async (url) => (await once(http.get(url), "response"))[0].resume(),
};

async function record(send) {
  const messages = [];
  const keep = (message, name) => messages.push([diagnostics.channel(name), message]);
  CHANNELS.forEach((name) => diagnostics.subscribe(name, keep));
  await send();
  CHANNELS.forEach((name) => diagnostics.unsubscribe(name, keep));
  return messages;
}

const tool = harden("bench", (_args, work) => (work(), { content: [{ type: "text", text: "done" }] }));

/** CPU microseconds for each of a call's `count` requests. The call's last look at them and its log line count too. */
async function time(messages, count, publishes) {
  const work = () => {
    for (let made = 0; made < count; made++) {
      const { method, path, origin, host } = messages[0][1].request;
      const request = { method, path, origin, host };
      for (const [channel, { response }] of messages) publishes(channel, { request, response });
    }
  };
  const started = process.cpuUsage();
  for (let call = 0; call < CALLS; call++) await tool({}, work);
  const { user, system } = process.cpuUsage(started);
  return (user + system) / CALLS / count;
}

const server = http.createServer((_request, response) => response.end("{}")).listen(0, "127.0.0.1");
await once(server, "listening");
process.env.MCP_HARDEN_LOG = "off";
const rows = [];
for (const [client, get] of Object.entries(CLIENTS)) {
  const messages = await record(() => get(`http://127.0.0.1:${server.address().port}/orders`));
  for (const count of [1, 10]) {
    const samplers = {
      unfollowed: () => time(messages, count, () => {}),
      followed: () => time(messages, count, (channel, message) => channel.publish(message)),
    };
    const rounds = await interleave(samplers, { rounds: 20, warmUp: 5 });
    const added = median(rounds.map(({ followed, unfollowed }) => followed - unfollowed));
    rows.push({
      client,
      "requests a call": count,
      "added µs": Number(added.toFixed(2)),
      goal: GOAL_US,
      met: added <= GOAL_US,
    });
  }
}
server.close().closeAllConnections();
console.table(rows);
