// The stand-in against real drivers, in this process: what must stay the same, and what must not get through.
import { Redis } from "ioredis";
import mysqlCallbacks from "mysql2";
import mysql from "mysql2/promise";
import { once } from "node:events";
import { promisify } from "node:util";
import pg from "pg";
import * as redis5 from "redis";
import * as redis4 from "redis-4";
import * as redis6 from "redis-6";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { reconnecting } from "../../runtime/index.ts";
import { cancelDuring, inCall, next } from "../reconnect/calls.js";
import { useDatabase, useProxy } from "./driver-suite.js";

vi.hoisted(() => (process.env.MCP_HARDEN_LOG = "off"));

const databases = {
  postgres: useDatabase("postgres"),
  mysql: useDatabase("mysql"),
  redis: useDatabase("redis"),
};

const NODE_REDIS = [
  ["redis 4", redis4],
  ["redis 5", redis5],
  ["redis 6", redis6],
];

const answerOf = (send) => new Promise((resolve) => send((error, value) => resolve(error?.message ?? value)));

describe("a healthy client answers the same through the stand-in", () => {
  async function usePg(wrap, url) {
    const db = wrap(() => new pg.Client(url));
    const seen = [await answerOf((done) => db.connect((error, client) => done(error, client === db)))];
    db.on("notice", ({ message }) => seen.push(message));
    const rowsOf = async (send) => (await answerOf(send)).rows;
    seen.push(
      (await db.query({ text: "SELECT $1::int", values: [1], rowMode: "array", name: "one" })).rows,
      await rowsOf((done) => db.query("SELECT $1::int AS n", [2], done)),
      await rowsOf((done) => db.query("SELECT 3 AS n", done, undefined)),
      await rowsOf((callback) => db.query({ text: "SELECT 4 AS n", callback })),
      await answerOf((done) => db.query("SELECT nmae", done)),
      (await promisify(db.query).call(db, "SELECT 5 AS n")).rows,
      (await once(db.query(new pg.Query("SELECT 6 AS n")), "row"))[0],
      (await db.query("BEGIN; DO $$ BEGIN RAISE NOTICE 'hello'; END $$; ROLLBACK")).length,
      db.escapeIdentifier("a"),
      await db.end(),
      await db.query("SELECT 1").catch(String),
    );
    return seen;
  }

  async function useMysqlCallbacks(wrap, url) {
    const db = wrap(() => mysqlCallbacks.createConnection(url));
    return [
      await answerOf((done) => db.connect((error) => done(error, db.threadId > 0))),
      await answerOf((done) => db.execute("SELECT ? AS n", ["1"], done)),
      db.query("SELECT ?", [2], () => {}).sql,
      await db.query("SELECT 3 AS n").stream().toArray(),
      await answerOf((done) => db.beginTransaction(() => db.rollback((error) => done(error, "back")))),
      (await db.promise().query({ sql: "SELECT 4", rowsAsArray: true }))[0],
      await answerOf((done) => db.end(done)),
    ];
  }

  async function useMysql(wrap, url) {
    const db = await wrap(() => mysql.createConnection(url));
    await db.connect();
    await db.beginTransaction();
    const statement = await db.prepare("SELECT ? AS n");
    const seen = [(await statement.execute(["1"]))[0], db.format("?", ["a"]), await db.ping()];
    await db.commit();
    return [...seen, await db.query("SELECT nmae").catch(String), await db.end()];
  }

  async function useNodeRedis(wrap, url, { createClient }) {
    const cache = await wrap(() => createClient({ url })).connect();
    const subscriber = await wrap(() => cache.duplicate()).connect();
    const heard = [];
    await subscriber.subscribe("news", (message) => heard.push(message));
    const seen = [await cache.flushAll(), await cache.watch("n"), await cache.publish("news", "hello")];
    seen.push(
      await cache.multi().set("n", "1").incr("n").exec(),
      await cache.multi().get("n").execAsPipeline(),
      await cache.sendCommand(["GET", "n"]),
      await cache.json.get("none").catch(String),
    );
    for await (const keys of cache.scanIterator()) seen.push(keys);
    await expect.poll(() => heard).toEqual(["hello"]);
    await subscriber.disconnect();
    await cache.quit();
    await cache.connect();
    return [...seen, await cache.get("n"), await cache.quit(), cache.isOpen];
  }

  async function useIoredis(wrap, url) {
    const cache = wrap(() => new Redis(url, { lazyConnect: true, keyPrefix: "app:" }));
    cache.defineCommand("echoKey", { numberOfKeys: 1, lua: "return KEYS[1]" });
    return [
      await cache.connect(),
      await cache.flushall(),
      await cache.multi().set("n", "1").incr("n").exec(),
      await cache.pipeline([["get", "n"]]).exec(),
      await cache.pipeline().get("n").multi().incr("n").exec().get("n").exec(),
      await answerOf((done) => cache.multi().get("n").exec(done)),
      await answerOf((done) => cache.get("n", done)),
      await cache.getBuffer("n"),
      await cache.echoKey("k"),
      await cache.scanStream().toArray(),
      await cache.quit(),
    ];
  }

  test.each([
    ["pg", "postgres", usePg],
    ["mysql2", "mysql", useMysqlCallbacks],
    ["mysql2/promise", "mysql", useMysql],
    ...NODE_REDIS.map(([name, driver]) => [name, "redis", (wrap, url) => useNodeRedis(wrap, url, driver)]),
    ["ioredis", "redis", useIoredis],
  ])("%s", async (_, kind, use) => {
    const url = databases[kind].url();
    const plain = await use((make) => make(), url);
    expect(await use(reconnecting, url)).toEqual(plain);
    expect(await inCall(() => use(reconnecting, url))).toEqual(plain);
  });
});

describe("pg.Client", () => {
  async function connect() {
    const proxy = await useProxy(databases.postgres);
    const db = reconnecting(() => new pg.Client(databases.postgres.url(proxy.port)));
    await db.connect();
    onTestFinished(() => db.end());
    const cut = (how = proxy.cut) => Promise.all([next(db, "end"), how()]);
    return { db, proxy, cut };
  }

  test.each([
    ["before an undefined", (db, done) => db.query("SELECT 1", done, undefined)],
    ["in a config object", (db, callback) => db.query({ text: "SELECT 1", callback })],
  ])("a callback %s hears of an outage, and gets its answer after it", async (_, query) => {
    const { db, proxy, cut } = await connect();
    await cut(proxy.refuse);
    expect(await answerOf((done) => query(db, done))).toMatch(/ECONNRESET|terminated/);
    proxy.restore();
    expect(await answerOf((done) => query(db, done))).toMatchObject({ rowCount: 1 });
  });

  test("a timer of an old call does not use up the news of a lost transaction", async () => {
    const { db, cut } = await connect();
    let tick;
    let heartbeat;
    await inCall(() => {
      heartbeat = new Promise((resolve) => (tick = resolve)).then(() => db.query("SELECT 1"));
    });
    await inCall(() => db.query("BEGIN"));
    await cut();
    tick();
    await expect(heartbeat).rejects.toThrow("rolled back");
    await expect(inCall(() => db.query("SELECT 1"))).rejects.toThrow("rolled back");
  });

  test("a transaction whose BEGIN fell in an outage is not written without it", async () => {
    const { db, proxy, cut } = await connect();
    await db.query("CREATE TABLE unbegun (id int)");
    await cut(proxy.refuse);
    const write = (done) =>
      db.query("BEGIN", () => {
        proxy.restore();
        db.query("INSERT INTO unbegun VALUES (1)", done);
      });
    expect(await inCall(() => answerOf(write))).toMatch(/lost its connection/);
    expect((await inCall(() => db.query("SELECT id FROM unbegun"))).rows).toEqual([]);
  });

  test("a cancelled slow query does not stop a server whose connection cannot be replaced", async () => {
    const { db, proxy } = await connect();
    await db.query("SET statement_timeout = 60000");
    await cancelDuring(() => db.query("SELECT pg_sleep(2)"));
    const { rows } = await inCall(() => db.query("SHOW statement_timeout"));
    expect([rows, proxy.opened]).toEqual([[{ statement_timeout: "1min" }], 1]);
  });
});

test("a mysql2 query with a callback that waits for a reconnect leaves no rejection behind", async () => {
  const proxy = await useProxy(databases.mysql);
  const db = reconnecting(() => mysqlCallbacks.createConnection(databases.mysql.url(proxy.port)));
  onTestFinished(() => db.destroy());
  await once(db, "connect");
  await Promise.all([next(db, "error"), proxy.cut()]);
  let returned;
  const rows = await answerOf((done) => (returned = db.query("SELECT 1 AS n", done)));
  expect([rows, await returned]).toEqual([[{ n: 1 }], undefined]);
});

test.each([
  ...NODE_REDIS.map(([name, { createClient }]) => [
    name,
    (url) => createClient({ url, socket: { reconnectStrategy: false } }),
  ]),
  ["ioredis", (url) => new Redis(url, { lazyConnect: true, retryStrategy: () => null })],
])("%s that has given up comes back in the database that was selected", async (_, make) => {
  const proxy = await useProxy(databases.redis);
  const cache = reconnecting(() => make(databases.redis.url(proxy.port)));
  await cache.on("error", () => {}).connect();
  onTestFinished(() => cache.disconnect());
  await cache.select(3);
  await proxy.refuse();
  await expect(cache.ping()).rejects.toThrow();
  await expect(cache.ping()).rejects.toThrow();
  proxy.restore();
  const info = await (cache.call?.("CLIENT", "INFO") ?? cache.sendCommand(["CLIENT", "INFO"]));
  expect(String(info)).toContain(" db=3 ");
});

test("a needless connect() leaves a working ioredis client alone", async () => {
  const cache = reconnecting(() => new Redis(databases.redis.url()));
  onTestFinished(() => cache.disconnect());
  const id = await cache.client("ID");
  await expect(cache.connect()).rejects.toThrow("already");
  expect(await cache.client("ID")).toBe(id);
});

describe.each([
  ...NODE_REDIS.map(([name, { createClient }]) => [name, (url) => createClient({ url })]),
  ["ioredis", (url) => new Redis(url, { lazyConnect: true })],
])("%s", (name, make) => {
  async function connect() {
    const proxy = await useProxy(databases.redis);
    const cache = reconnecting(() => make(databases.redis.url(proxy.port)));
    await cache.on("error", () => {}).connect();
    onTestFinished(() => cache.isOpen === false || cache.disconnect());
    return { cache, proxy };
  }

  test("a transaction does not commit on a connection that lacks its WATCH", async () => {
    const { cache, proxy } = await connect();
    const update = async () => {
      await cache.watch(name);
      await Promise.all([next(cache, "ready"), proxy.cut()]);
      await cache.multi().set(name, "stale").exec();
    };
    await expect(inCall(update)).rejects.toThrow();
    expect(await inCall(() => cache.get(name))).toBe(null);
  });

  test("a transaction can be built while the connection is down", async () => {
    const { cache, proxy } = await connect();
    await Promise.all([next(cache, "reconnecting"), proxy.cut()]);
    expect(await inCall(() => cache.multi().ping().exec())).toHaveLength(1);
  });

  test("quit() ends in an outage", async () => {
    const { cache, proxy } = await connect();
    await Promise.all([next(cache, "reconnecting"), proxy.refuse()]);
    await cache.quit();
    await expect(cache.ping()).rejects.toThrow(/closed/);
  });

  const uses = [
    ["multi", (cache) => cache.multi().ping().exec()],
    name === "ioredis"
      ? ["a pipeline", (cache) => cache.pipeline().ping().exec()]
      : // Whether or not the server has the module, it answers.
        [
          "a module's commands",
          (cache) =>
            cache.json.get("none").catch(({ message }) => expect(message).toMatch(/unknown command/)),
        ],
  ];
  test.each(uses)("a black hole costs one call of a server that only uses %s", async (_, use) => {
    const { cache, proxy } = await connect();
    proxy.blackHole();
    await cancelDuring(() => use(cache));
    await inCall(() => use(cache));
    expect(proxy.opened).toBe(2);
  });
});
