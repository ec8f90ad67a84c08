import path from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { readFile, ROOT } from "../support/project.js";
import { buildServers } from "./builds.js";
import { runSequence, SCENARIOS } from "./sequence.js";
import { startStore, STORES } from "./stores.js";

const { env } = process;
const SEQUENCES = Number(env.NEVER_WORSE_SEQUENCES ?? 120);
const FIRST_SEED = Number(env.NEVER_WORSE_SEED ?? 0);
/** The folder of the mcp-harden that migrates the servers. */
const PACKAGE = path.resolve(env.NEVER_WORSE_PACKAGE ?? ROOT);
/** A sequence spends much of its time waiting. */
const AT_ONCE = 6;

const stores = {};
let builds;

beforeAll(async () => {
  builds = await buildServers(Object.keys(SCENARIOS), PACKAGE);
  for (const kind of STORES) stores[kind] = await startStore(kind);
});
afterAll(() => Promise.all(Object.values(stores).map((store) => store.remove())));

test.each(["postgres.js", "mysql.js", "redis.js", "pool.js"])(
  "the migration changes the client of %s",
  (file) => {
    expect(readFile(builds.after, file)).toMatch(
      /hardenServer\(.*reconnecting\(|reconnecting\(.*hardenServer\(/s,
    );
  },
);

test(`the migration makes nothing worse in ${SEQUENCES} sequences`, async () => {
  expect(SEQUENCES).toBeGreaterThan(0);
  const seeds = Array.from({ length: SEQUENCES }, (_, index) => FIRST_SEED + index).values();
  const runs = [];
  const worker = async () => {
    for (const seed of seeds) runs.push(await runSequence(seed, builds, stores));
  };
  await Promise.all(Array.from({ length: AT_ONCE }, worker));
  runs.sort((a, b) => a.plan.seed - b.plan.seed);
  console.log(SEQUENCES === 1 ? JSON.stringify(runs[0], undefined, 1) : totalsOf(runs));

  const sound = runs.filter(({ plan }) => !SCENARIOS[plan.name].losesWrites);
  expect(byKind(sound, "ownFaults"), "The oracle faults an unmigrated server").toEqual([]);
  const advice = "To see one in full, set NEVER_WORSE_SEED to its seed and NEVER_WORSE_SEQUENCES to 1";
  expect(byKind(runs, "harms"), advice).toEqual([]);
});

function totalsOf(runs) {
  const lines = ["before", "after"].map((side) => {
    const sum = (count) => runs.reduce((total, run) => total + count(run[side]), 0);
    return (
      `${side}: ${sum(({ replies }) => replies.length)} calls, ${sum(({ deaths }) => deaths)} restarts, ` +
      `${sum(({ writes }) => writes.filter(({ expect }) => expect === "must").length)} acknowledged writes`
    );
  });
  return lines.join("\n");
}

/** One line for each kind of harm, with its first example. */
function byKind(runs, field) {
  const kinds = new Map();
  for (const run of runs) {
    for (const { harm, topic, detail } of run[field]) {
      const kind = `${run.plan.name}, ${topic}: ${harm}`;
      if (!kinds.has(kind)) kinds.set(kind, { detail, seeds: new Set() });
      kinds.get(kind).seeds.add(run.plan.seed);
    }
  }
  return Array.from(kinds, ([kind, { detail, seeds }]) => {
    return `${kind}, in ${seeds.size} (seeds ${[...seeds].slice(0, 5).join(", ")}): ${detail}`;
  }).sort();
}
