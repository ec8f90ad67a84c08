// A query through `reconnecting` beside the bare client, inside a hardened call, against real servers on loopback.
// Needs the programs of `npm run test:databases`.
import mysql from "mysql2/promise";
import pg from "pg";
import { createClient } from "redis";
import { harden, reconnecting } from "../dist/runtime.js";
import { missingPrograms, startDatabase } from "../test/support/databases.js";
import { interleave, median } from "./measure.js";

const GOAL = 1.03;
const ROUNDS = 400;
const QUERIES = 100;

const CLIENTS = [
  {
    name: "pg.Client",
    kind: "postgres",
    make: (url) => new pg.Client(url),
    query: (client) => client.query("SELECT 1"),
  },
  {
    name: "mysql2",
    kind: "mysql",
    make: (url) => mysql.createConnection(url),
    query: (client) => client.query("SELECT 1"),
  },
  {
    name: "redis",
    kind: "redis",
    make: (url) => createClient({ url }),
    query: (client) => client.get("key"),
  },
];

/** Microseconds per query. */
async function time(client, query) {
  let elapsed;
  await harden("bench", async () => {
    const started = performance.now();
    for (let count = 0; count < QUERIES; count++) await query(client);
    elapsed = performance.now() - started;
    return { content: [{ type: "text", text: "done" }] };
  })({}, {});
  return (elapsed * 1000) / QUERIES;
}

async function measure({ name, kind, make, query }) {
  const database = await startDatabase(kind);
  try {
    // Both sides use one connection, so that its place on the server favours neither.
    const bare = await make(database.url());
    const wrapped = reconnecting(() => bare);
    await wrapped.connect();
    const samplers = { bare: () => time(bare, query), wrapped: () => time(wrapped, query) };
    const rounds = await interleave(samplers, { rounds: ROUNDS });
    await (wrapped.end ?? wrapped.quit)();
    const ratio = median(rounds.map((round) => round.wrapped / round.bare));
    const bareUs = median(rounds.map((round) => round.bare));
    return {
      client: name,
      "bare µs": Number(bareUs.toFixed(1)),
      ratio: Number(ratio.toFixed(3)),
      goal: GOAL,
      met: ratio <= GOAL,
    };
  } finally {
    await database.remove();
  }
}

const missing = missingPrograms();
if (missing.length > 0)
  throw new Error(`This benchmark needs ${missing.join(", ")} on PATH. See docs/reconnecting.md.`);
process.env.MCP_HARDEN_LOG = "off";
const rows = [];
for (const client of CLIENTS) rows.push(await measure(client));
console.table(rows);
