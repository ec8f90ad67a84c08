import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { seeded } from "../support/call-logs.js";
import { readFiles } from "../support/project.js";
import { startProxy } from "../support/tcp-proxy.js";
import { harmsIn } from "./oracle.js";
import { api } from "./scenarios/api.js";
import { connection } from "./scenarios/connection.js";
import { listen } from "./scenarios/listen.js";
import { pool } from "./scenarios/pool.js";
import { queue } from "./scenarios/queue.js";
import { Server } from "./server.js";
import { startUpstream } from "./upstream.js";

/**
 * By the name of its server. `plan(dice)` gives a sequence as plain data, before anything runs, and
 * `play(plan, world)` takes one server through it and fills in `world.history` for the oracle.
 */
export const SCENARIOS = {
  postgres: connection("postgres"),
  mysql: connection("mysql"),
  redis: connection("redis"),
  api,
  pool,
  listen,
  queue,
};

/** The scenarios with more kinds of step get more turns. */
const TURNS = [...Object.keys(SCENARIOS), "postgres", "api", "postgres"];

function diceOf(seed) {
  const random = seeded(seed);
  const pick = (list) => list[Math.floor(random() * list.length)];
  let names = 0;
  return {
    pick,
    chance: (share) => random() < share,
    some: (least, most, make) =>
      Array.from({ length: least + Math.floor(random() * (most - least + 1)) }, make),
    /** No name is the start of another. */
    name: () => `n${++names}n`,
    secret: () => `Zq${Array.from({ length: 14 }, () => pick("bcdfghjkmnpqrstvwxz2345679")).join("")}`,
  };
}

/** Takes the server through one sequence, unmigrated and migrated, and says what got worse. */
export async function runSequence(seed, builds, stores) {
  const name = TURNS[seed % TURNS.length];
  const dice = diceOf(seed);
  const plan = { seed, name, credential: dice.secret(), ...SCENARIOS[name].plan(dice) };
  const before = await play(plan, "before", builds, stores);
  const after = await play(plan, "after", builds, stores);
  return { plan, before, after, ...harmsIn(plan, before, after) };
}

async function play(plan, side, builds, stores) {
  const scenario = SCENARIOS[plan.name];
  const store = stores[scenario.store];
  const prefix = `s${plan.seed}${side[0]}-`;
  const home = fs.mkdtempSync(path.join(os.tmpdir(), "mcp-harden-home-"));
  const proxy = store && (await startProxy(store.port));
  const upstream = store ? undefined : await startUpstream();
  const server = new Server(path.join(builds[side], "bundles", `${plan.name}.cjs`), {
    HOME: home,
    XDG_STATE_HOME: home,
    PREFIX: prefix,
    API_TOKEN: plan.credential,
    ...(store ? { DATABASE_URL: store.url(proxy.port) } : { UPSTREAM: upstream.url }),
  });
  const history = { writes: [], reads: [], replies: [], problems: [] };
  try {
    const world = { server, proxy, upstream, store, prefix, history, isMigrated: side === "after" };
    await scenario.play(plan, world).catch((error) => {
      history.problems.push({ harm: "no reply", topic: plan.name, detail: error.message });
    });
    await server.stop();
    const stored = store ? await store.stored(prefix) : upstream.stored();
    const whole = { ...history, stored, stderr: server.stderr, log: Object.values(readFiles(home)).join("") };
    // Without their prefixes, the two sides use the same names.
    return { ...JSON.parse(JSON.stringify(whole).replaceAll(prefix, "")), deaths: server.deaths };
  } finally {
    await proxy?.close();
    upstream?.close();
    fs.rmSync(home, { recursive: true });
  }
}
