// The server CPU that the runtime adds to a call: `npm run build && node bench/runtime.js [row…]`.
import assert from "node:assert/strict";
import { interleave, median, ratioTable } from "./measure.js";
import { startServer } from "./runtime/client.js";

const ROUNDS = Number(process.env.ROUNDS ?? 30);
const ARGS = { id: 7, query: "open orders of last week" };
const PEERS = [
  ["cockatiel", "cockatiel + pino", 0.5],
  ["opossum", "opossum + pino", 1],
  ["sentry", "Sentry's MCP wrapper", 0.5],
];
const SCENARIOS = {
  success: { what: "added to a successful stdio call", tool: "find", calls: 1000, peers: PEERS },
  failure: { what: "a failing call", tool: "fail", calls: 1000, goal: 1.3 },
  bug: { what: "a call that hits a bug", tool: "crash", calls: 1000, goal: 1.3 },
  arguments: {
    what: "100 KB of arguments",
    tool: "find",
    calls: 300,
    args: { id: 7, query: "word ".repeat(20_000) },
  },
  result: { what: "a 1 MB result", tool: "read", calls: 20 },
  awaits: { what: "1,000 awaits", tool: "spin", calls: 400 },
  http: { what: "stateless HTTP, 50 tools", tool: "find", calls: 100, mode: "http" },
};

/** Microseconds of the server's CPU for each call, made one at a time. */
async function cpuPerCall(server, { tool, calls, args = ARGS }) {
  const before = await server.usage();
  for (let done = 0; done < calls; done++) {
    assert.equal((await server.call(tool, args)).isError === true, tool === "fail" || tool === "crash");
  }
  return ((await server.usage()).cpu - before.cpu) / calls;
}

async function measure(scenario) {
  const { what, peers, mode, goal = 1.15 } = scenario;
  const names = ["bare", "harden", "floor", ...(peers ?? []).map(([name]) => name)];
  const servers = await Promise.all(names.map((name) => startServer(name, mode)));
  const samplers = Object.fromEntries(
    names.map((name, index) => [name, () => cpuPerCall(servers[index], scenario)]),
  );
  const rounds = await interleave(samplers, { rounds: ROUNDS, warmUp: 10 });
  await Promise.all(servers.map((server) => server.stop()));

  // Differences are taken within a round, where the machine's speed is most alike.
  const added = (name) => median(rounds.map((round) => round[name] - round.bare));
  const bare = median(rounds.map((round) => round.bare));
  const row = (beside, ours, theirs, goal) => ({
    what,
    beside,
    ours: micros(ours),
    theirs: micros(theirs),
    ratio: ours / theirs,
    goal,
  });
  console.error(
    `${what}: the bare server takes ${micros(bare)}; AsyncLocalStorage and a one-byte write add ${micros(added("floor"))}`,
  );
  if (!peers) return [row("the bare server", bare + added("harden"), bare, goal)];
  return peers.map(([name, beside, goal]) => row(beside, added("harden"), added(name), goal));
}

function micros(value) {
  return `${value.toFixed(1)} µs`;
}

export async function runtimeRows(names = Object.keys(SCENARIOS)) {
  const rows = [];
  for (const name of names) rows.push(...(await measure(SCENARIOS[name])));
  return rows;
}

if (process.argv[1] === import.meta.filename) {
  console.log(ratioTable(await runtimeRows(process.argv.length > 2 ? process.argv.slice(2) : undefined)));
}
