// Small servers as people write them, migrated by the real command or wired by hand.
import { describe, expect, test } from "vitest";
import { makeProject, migrate, readFile, ROOT, runCli, runNode, writeFiles } from "../support/project.js";
import { useDatabase, useProxy } from "./driver-suite.js";
import { startServer } from "./server-process.js";

const postgres = useDatabase("postgres");
const mysql = useDatabase("mysql");
const mongodb = useDatabase("mongodb");
const redis = useDatabase("redis");

/** A server with one tool, `run`, that calls the function of that name in `code`. */
function projectWith(code, handler = "handler") {
  return makeProject({
    "package.json": { type: "module", dependencies: { "@modelcontextprotocol/sdk": "^1.0.0" } },
    "server.js": `import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";
${code}
const handler = async ({ sql = "SELECT 1" }) => ({ content: [{ type: "text", text: JSON.stringify([await run(sql)]) }] });
const server = new McpServer({ name: "store", version: "1.0.0" });
server.registerTool("run", { inputSchema: { sql: z.string().optional() } }, ${handler});
await server.connect(new StdioServerTransport());
`,
  });
}

const RUNTIME = `import { harden, reconnecting } from ${JSON.stringify(`${ROOT}/dist/runtime.js`)};`;

async function start(project, database) {
  const proxy = await useProxy(database);
  return { proxy, server: await startServer(project, ["server.js", database.url(proxy.port)]) };
}

describe("a lazy singleton whose first connect fails", () => {
  const lazy = (imports, make, use) => `${imports}
let client;
async function getClient() {
  if (!client) {
    client = ${make};
    await client.connect();
  }
  return client;
}
const run = async (sql) => void (await (await getClient()).${use});`;

  test.each([
    ["pg", postgres, lazy('import pg from "pg";', "new pg.Client(process.argv[2])", "query(sql)")],
    [
      "redis",
      redis,
      lazy('import { createClient } from "redis";', "createClient({ url: process.argv[2] })", "ping()"),
    ],
    [
      "mongodb",
      mongodb,
      lazy('import { MongoClient } from "mongodb";', "new MongoClient(process.argv[2])", "db().stats()"),
    ],
  ])("%s works once the database is up", async (_, database, code) => {
    const { proxy, server } = await start(migrate(projectWith(code)), database);
    await proxy.close();
    await server.fails("run");
    await server.fails("run");
    await proxy.listen();
    await server.catchUp();
    await Promise.all(Array.from({ length: 20 }, () => server.succeeds("run")));
    await server.cutAndWait(proxy);
    await server.succeeds("run");
    if (database !== mongodb) expect(proxy.opened).toBe(2);
  });
});

test("a MongoDB collection that first connects inside a failing call works later, and only once migrated", async () => {
  const code = `import { MongoClient } from "mongodb";
const orders = new MongoClient(process.argv[2]).db().collection("orders");
const run = () => orders.findOne();`;
  const outcomes = [];
  for (const project of [projectWith(code), migrate(projectWith(code))]) {
    const { proxy, server } = await start(project, mongodb);
    await proxy.refuse();
    await server.fails("run");
    proxy.restore();
    outcomes.push((await server.call("run")).isError ?? false);
  }
  expect(outcomes).toEqual([true, false]);
});

test("a private class field with an async factory", async () => {
  const project = projectWith(`import mysql from "mysql2/promise";
class Store {
  #db;
  async open(url) {
    this.#db = await mysql.createConnection(url);
  }
  run = async (sql) => (await this.#db.execute(sql))[0];
}
const store = new Store();
await store.open(process.argv[2]);
const { run } = store;`);
  const { server } = await start(migrate(project), mysql);
  const answer = await server.succeeds("run");
  await mysql.stop();
  await mysql.start();
  await server.catchUp();
  expect(await server.succeeds("run")).toBe(answer);
});

test("a client that a function of another file opens", async () => {
  const project = projectWith(`import { open } from "./db.js";
const db = await open(process.argv[2]);
const run = async (sql) => (await db.query(sql)).rows;`);
  writeFiles(project, {
    "package.json": { type: "module", dependencies: { "@modelcontextprotocol/sdk": "^1.0.0", pg: "^8.0.0" } },
    "db.js": `import pg from "pg";
export async function open(url) {
  const client = new pg.Client(url);
  await client.connect();
  return client;
}`,
  });
  const { proxy, server } = await start(migrate(project), postgres);
  await proxy.refuse();
  await server.fails("run");
  proxy.restore();
  await server.succeeds("run");
});

test("a Redis server that is down at start-up still stops the process", async () => {
  const project = projectWith(`import { createClient } from "redis";
const cache = createClient({ url: process.argv[2] });
await cache.connect();
const run = () => cache.ping();`);
  const proxy = await useProxy(redis);
  await proxy.close();
  const { status, stderr } = runNode(migrate(project), ["server.js", redis.url(proxy.port)]);
  expect({ status, stderr }).toEqual({ status: 1, stderr: expect.stringContaining("ECONNREFUSED") });
});

test("a Redis client that has given up is woken by a transaction", async () => {
  const project = projectWith(`import { createClient } from "redis";
const cache = await createClient({ url: process.argv[2], socket: { reconnectStrategy: false } }).connect();
const run = () => cache.multi().set("n", "1").incr("n").exec();`);
  const { proxy, server } = await start(migrate(project), redis);
  await server.cutAndWait(proxy);
  expect(await server.json("run")).toEqual(["OK", 2]);
});

describe("a session made read-only at start-up", () => {
  const READ_ONLY = "SET default_transaction_read_only = on";
  const WRITE = { sql: "CREATE TABLE never (id int)" };
  const readOnly = (client) => `import pg from "pg";
const db = ${client};
await db.connect();
await db.query("${READ_ONLY}");
const run = async (sql) => (await db.query(sql)).rows;`;

  test("is reported by the migration, and not wired", () => {
    const project = projectWith(readOnly("new pg.Client(process.argv[2])"));
    expect(runCli(project).stdout).toMatch(/session state[^]*restore[^]*server\.js:\d+/);
    expect(readFile(project, "server.js")).not.toContain("reconnecting");
  });

  test("is read-only again through restore", async () => {
    const client = `reconnecting(() => new pg.Client(process.argv[2]), { restore: (db) => db.query("${READ_ONLY}") })`;
    const { proxy, server } = await start(
      projectWith(RUNTIME + readOnly(client), 'harden("run", handler)'),
      postgres,
    );
    await server.cutAndWait(proxy);
    const replies = await Promise.all(Array.from({ length: 20 }, () => server.fails("run", WRITE)));
    for (const reply of replies) expect(reply).toContain("read-only transaction");
  });

  test("stops the server when it was wired without restore", async () => {
    const client = "reconnecting(() => new pg.Client(process.argv[2]))";
    const { proxy, server } = await start(
      projectWith(RUNTIME + readOnly(client), 'harden("run", handler)'),
      postgres,
    );
    await server.cutAndWait(proxy);
    await server.fails("run", WRITE);
    expect((await server.logged("fatal")).error.message).toContain("restore");
    await expect.poll(server.isRunning).toBe(false);
    expect(proxy.opened).toBe(1);
  });
});

describe("pg.Client wired by hand", () => {
  const wired = (run) =>
    projectWith(
      `${RUNTIME}
import pg from "pg";
const db = reconnecting(() => new pg.Client(process.argv[2]));
await db.connect();
${run}`,
      'harden("run", handler)',
    );
  const QUERY = "const run = async (sql) => (await db.query(sql)).rows;";

  test("tells the next call that a setting made by an earlier one is gone", async () => {
    const { proxy, server } = await start(wired(QUERY), postgres);
    await server.succeeds("run", { sql: "SET search_path TO other" });
    await server.cutAndWait(proxy);
    expect(await server.fails("run")).toContain("is gone");
    await server.succeeds("run");
  });

  test("stops the server when a call's read-only setting would be lost", async () => {
    const { proxy, server } = await start(wired(QUERY), postgres);
    await server.succeeds("run", { sql: "SET SESSION CHARACTERISTICS AS TRANSACTION READ ONLY" });
    await server.cutAndWait(proxy);
    await server.fails("run");
    await expect.poll(server.isRunning).toBe(false);
  });

  test("fails the first stream after a loss, and serves the next", async () => {
    const run = `const run = (sql) => new Promise((resolve, reject) => db.query(new pg.Query(sql)).on("row", resolve).on("error", reject));`;
    const { proxy, server } = await start(wired(run), postgres);
    await server.cutAndWait(proxy);
    expect(await server.fails("run")).toMatch(/connection/);
    await server.logged("reconnect");
    await server.succeeds("run");
  });

  test("keeps its type parsers", async () => {
    const { proxy, server } = await start(wired(`db.setTypeParser(20, Number);\n${QUERY}`), postgres);
    await server.cutAndWait(proxy);
    expect(await server.json("run", { sql: "SELECT 5::bigint AS n" })).toEqual([{ n: 5 }]);
    await expect.poll(server.calls).toMatchObject([{ reconnected: ["pg.Client"] }]);
  });

  test("leaves a black hole after the driver's own time limit", async () => {
    // Only on the query that is lost, since a busy machine may be slow to answer the next.
    const run = `const run = (text) => db.query({ text, query_timeout: text === "SELECT 0" ? 200 : 0 }).then(() => {});`;
    const { proxy, server } = await start(wired(run), postgres);
    proxy.blackHole();
    expect(await server.fails("run", { sql: "SELECT 0" })).toContain("Query read timeout");
    await server.succeeds("run");
  });

  test("does not continue a transaction of code outside any call", async () => {
    const run = `await db.query("CREATE TABLE halves (id int)");
let resume;
const job = (async () => {
  await db.query("BEGIN");
  await db.query("INSERT INTO halves VALUES (1)");
  await new Promise((resolve) => (resume = resolve));
  await db.query("INSERT INTO halves VALUES (2)");
})().catch(() => db.query("ROLLBACK").catch(() => {}));
while (!resume) await new Promise(setImmediate);
async function run() {
  resume();
  await job;
  return (await db.query("SELECT id FROM halves")).rows;
}`;
    const { proxy, server } = await start(wired(run), postgres);
    await server.cutAndWait(proxy);
    expect(await server.json("run")).toEqual([]);
  });

  test("does not continue a transaction written with callbacks", async () => {
    const run = `await db.query("CREATE TABLE nested (id int)");
const run = (sql) => sql.startsWith("SELECT") ? db.query(sql).then(({ rows }) => rows) : new Promise((resolve, reject) =>
  db.query("BEGIN", () =>
    db.query(sql, () =>
      db.query("INSERT INTO nested VALUES (2)", () => db.query("COMMIT", (error) => (error ? reject(error) : resolve()))))));`;
    const { proxy, server } = await start(wired(run), postgres);
    void proxy.cutAfter("VALUES (1)");
    await server.fails("run", { sql: "INSERT INTO nested VALUES (1)" });
    expect(await server.json("run", { sql: "SELECT id FROM nested" })).toEqual([]);
  });
});

describe("a loss that no reply could make good still stops the server", () => {
  const QUERY = "export const run = async (sql) => (await db.query(sql)).rows;";
  const POOL = 'import pg from "pg";\nexport const db = new pg.Pool({ connectionString: process.argv[2] });';

  test.each([
    [
      "a LISTEN in another file",
      'import pg from "pg";\nexport const db = new pg.Client(process.argv[2]);\nawait db.connect();',
      "LISTEN prices",
    ],
    ["a transaction left open in a pool", POOL, "BEGIN"],
    ["a temporary table made through a pool", POOL, "CREATE TEMP TABLE t ()"],
    [
      "a setting made at start-up on a pool's client",
      `${POOL}\nconst first = await db.connect();\nawait first.query("SET default_transaction_read_only = on");\nfirst.release();`,
      "SELECT 1",
    ],
  ])("%s", async (_, client, sql) => {
    const project = projectWith(`import { db } from "./db.js";\n${QUERY}`);
    writeFiles(project, { "db.js": client });
    const { proxy, server } = await start(migrate(project), postgres);
    expect(readFile(project, "db.js")).toContain("reconnecting(");
    await server.succeeds("run", { sql });
    await proxy.cut();
    expect((await server.logged("fatal")).error.message).toMatch(/lost (its|a) connection/);
    await expect.poll(server.isRunning).toBe(false);
  });
});

test("a pg.Pool lives on when it loses a role that each call sets", async () => {
  const project = projectWith(`import pg from "pg";
const pool = new pg.Pool({ connectionString: process.argv[2] });
async function run() {
  const client = await pool.connect();
  await client.query("SET ROLE test").finally(() => client.release());
}`);
  const { proxy, server } = await start(migrate(project), postgres);
  await server.succeeds("run");
  await server.cutAndWait(proxy);
  await server.succeeds("run");
});

test("an outage that a mysql2 pool's caller swallows gets a note", async () => {
  const project = projectWith(`import mysql from "mysql2/promise";
const pool = mysql.createPool(process.argv[2]);
const run = (sql) => pool.query(sql).then(([rows]) => rows).catch(() => []);`);
  const { proxy, server } = await start(migrate(project), mysql);
  expect((await server.call("run")).content).toHaveLength(1);
  await proxy.close();
  await server.catchUp();
  expect(await server.succeeds("run")).toMatch(/^\[\[\]\]\n.*failed/);
});

test("a full pg.Pool leaves a black hole after the driver's own time limit", async () => {
  const project = projectWith(`import pg from "pg";
const pool = new pg.Pool({ connectionString: process.argv[2], max: 1, idleTimeoutMillis: 0 });
const run = (text) => pool.query({ text, query_timeout: text === "SELECT 0" ? 200 : 0 }).then(() => {});`);
  const { proxy, server } = await start(migrate(project), postgres);
  await server.succeeds("run");
  proxy.blackHole();
  expect(await server.fails("run", { sql: "SELECT 0" })).toContain("Query read timeout");
  await server.succeeds("run");
});

test("the reconnect hook replaces a client once for 8 failing calls", async () => {
  const code = `${RUNTIME}
import mysql from "mysql2/promise";
let db = await mysql.createConnection(process.argv[2]);
const reconnect = async () => void (db = await mysql.createConnection(process.argv[2]));
const run = async (sql) => (await db.query(sql))[0];`;
  const { proxy, server } = await start(
    projectWith(code, 'harden("run", handler, { reconnect, retry: true })'),
    mysql,
  );
  await server.cutAndWait(proxy);
  await Promise.all(Array.from({ length: 8 }, () => server.succeeds("run")));
  expect(proxy.opened).toBe(2);
});
