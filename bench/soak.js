// A long run over stdio, 100 calls at a time: `npm run build && node bench/soak.js [calls]`.
// A tenth of the calls are faulty and a hundredth are cancelled. A lost reply leaves it waiting for ever,
// and so fails it at the time limit.
import assert from "node:assert/strict";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { startServer } from "./runtime/client.js";

const CALLS = Number(process.argv[2] ?? 1_000_000);
const AT_A_TIME = 100;
const STAGES = 10;
const MAX_HEAP_GROWTH = 2 * 1024 * 1024;
setTimeout(() => assert.fail("A reply or a log line was lost."), 60_000 + CALLS).unref();

const toolOf = (id) => (id % 100 === 1 ? "wait" : Math.floor(id / 5) % 10 === 9 ? "fault" : "find");
const OUTCOMES = { wait: "cancelled", fault: "failed", find: "succeeded" };

const server = await startServer("harden", "stdio", ["--expose-gc"], {
  MCP_HARDEN_LOG: "stderr",
  MCP_HARDEN_LOG_ARGS: "raw",
});
const logged = new Uint8Array(CALLS);
let [lines, dropped] = [0, 0];
createInterface({ input: server.stderr }).on("line", (line) => {
  const { event, count, tool, args, outcome, error } = JSON.parse(line);
  if (event === "dropped") return void (dropped += count);
  assert.deepEqual([tool, outcome, logged[args.id]++], [toolOf(args.id), OUTCOMES[tool], 0], line);
  if (error?.kind === "rejected") assert.equal(error.message, `No order ${args.id}`);
  lines++;
});

async function makeCall(id) {
  const tool = toolOf(id);
  if (tool === "wait") return sleep(1, server.start(tool, { id })).then((cancel) => cancel());
  const { isError, content } = await server.call(tool, { id });
  if (tool === "fault") assert.equal(isError, true);
  else assert.equal(content[0].text, `order ${id}`);
}

const start = performance.now();
const heaps = [];
let next = 0;
for (let stage = 1; stage <= STAGES; stage++) {
  const caller = async () => {
    while (next < (CALLS * stage) / STAGES) await makeCall(next++);
  };
  await Promise.all(Array.from({ length: AT_A_TIME }, caller));
  heaps.push((await server.usage()).heap);
}
while (lines + dropped < CALLS) await sleep(10);
await server.stop();

const seconds = ((performance.now() - start) / 1000).toFixed(0);
console.log(
  `${CALLS.toLocaleString("en-US")} calls in ${seconds} s: no reply lost, ${lines} lines logged, ${dropped} dropped`,
);
console.log(`heap after each tenth, in MB: ${heaps.map((bytes) => (bytes / 1e6).toFixed(1)).join(" ")}`);
assert.ok(heaps.at(-1) - heaps[0] < MAX_HEAP_GROWTH, "The heap grew.");
