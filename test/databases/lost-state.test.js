// What a lost or busy connection must not do to data, against real servers, in this process.
import { Redis } from "ioredis";
import mysql from "mysql2/promise";
import pg from "pg";
import { createClient } from "redis";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { reconnecting } from "../../runtime/index.ts";
import { cancelDuring, errorOf, inCall, next, replyTo } from "../reconnect/calls.js";
import { useDatabase, useProxy } from "./driver-suite.js";

vi.hoisted(() => (process.env.MCP_HARDEN_LOG = "off"));

const [postgres, mysqlServer, redis] = ["postgres", "mysql", "redis"].map(useDatabase);
let tables = 0;

const SQL_DRIVERS = {
  pg: {
    database: postgres,
    async open(url, options) {
      const db = reconnecting(() => new pg.Client(url), options);
      await db.connect();
      return db;
    },
    rows: (result) => result.rows,
    sleep: (seconds) => `pg_sleep(${seconds})`,
  },
  mysql2: {
    database: mysqlServer,
    open: (url, options) => reconnecting(() => mysql.createConnection(url), options),
    rows: ([rows]) => rows,
    sleep: (seconds) => `sleep(${seconds})`,
  },
};

async function connectSql({ database, open, rows }, options) {
  const proxy = await useProxy(database);
  const db = await open(database.url(proxy.port), options);
  onTestFinished(() => void (db.destroy ? db.destroy() : db.end()));
  const table = `t${++tables}`;
  await db.query(`CREATE TABLE ${table} (id int)`);
  await db.query(`INSERT INTO ${table} VALUES (1)`);
  return {
    db,
    proxy,
    table,
    run: (sql) => errorOf(async () => void (await db.query(sql))),
    cut: () => Promise.all([next(db, "end"), proxy.cut()]),
    count: () => inCall(async () => rows(await db.query(`SELECT * FROM ${table}`)).length),
  };
}

describe.each(Object.entries(SQL_DRIVERS))("%s", (_, driver) => {
  test("ordinary statements and whole transactions reconnect silently", async () => {
    const { db, table, run, cut, count } = await connectSql(driver);
    await run(`UPDATE ${table} SET id = abs(coalesce(id, 0))`);
    expect(await run("SELECT nmae")).toContain("nmae");
    await inCall(async () => {
      for (const sql of ["BEGIN", `INSERT INTO ${table} (id) VALUES (2)`, "COMMIT"]) await db.query(sql);
    });
    await cut();
    expect(await count()).toBe(2);
  });

  test.each(["ROLLBACK", "BEGIN"])(
    "a lost transaction refuses everything until %s, whatever is caught",
    async (end) => {
      const { db, table, run, cut, count } = await connectSql(driver);
      await run("BEGIN");
      await cut();
      expect(await errorOf(() => db.query("SELECT 1").catch(() => "down"))).toContain("rolled back");
      for (const sql of [`DELETE FROM ${table}`, "COMMIT", "ROLLBACK TO one"])
        expect(await run(sql)).toContain("rolled back");
      expect(await run(end)).toBeUndefined();
      expect(await count()).toBe(1);
    },
  );

  test("a transaction that is lost before its call has answered counts as open", async () => {
    const { db, table, run, cut } = await connectSql(driver);
    await inCall(() => db.query("BEGIN").then(cut));
    expect(await run(`DELETE FROM ${table}`)).toContain("rolled back");
  });

  test("a transaction that fails within its call holds up no other, even with no ROLLBACK", async () => {
    const { db, table, cut, count } = await connectSql(driver);
    expect(
      await errorOf(() =>
        db
          .query("BEGIN")
          .then(cut)
          .then(() => db.query(`DELETE FROM ${table}`)),
      ),
    ).toContain("lost");
    expect(await count()).toBe(1);
  });

  test("a transaction that a cancelled call began counts as open", async () => {
    const { db, table, run, cut, count } = await connectSql(driver);
    await cancelDuring(() => db.query("BEGIN").then(() => new Promise(() => {})));
    await run(`INSERT INTO ${table} VALUES (2)`);
    await cut();
    expect(await run(`DELETE FROM ${table}`)).toContain("rolled back");
    await run("ROLLBACK");
    expect(await count()).toBe(1);
  });

  test("a script that fails before its COMMIT leaves the transaction open", async () => {
    const { table, run, cut } = await connectSql(driver);
    await run("BEGIN");
    await run("SELECT nmae; COMMIT");
    await cut();
    expect(await run(`DELETE FROM ${table}`)).toContain("rolled back");
  });

  test("a call cannot swallow the loss of its own transaction", async () => {
    const { db, table, cut, count } = await connectSql(driver);
    const reply = await errorOf(async () => {
      await db.query("BEGIN").then(cut);
      for (const sql of [`DELETE FROM ${table}`, "COMMIT"]) await db.query(sql).catch(() => {});
    });
    expect(reply).toContain("rolled back");
    expect(await count()).toBe(1);
  });

  test("lost state refuses each call that arrived before the news left", async () => {
    const { db, table, run, cut, count } = await connectSql(driver);
    await run(`CREATE TEMPORARY TABLE ${table} (id int)`);
    await cut();
    // This reply never leaves.
    await cancelDuring(() => db.query("SELECT 1").catch(() => new Promise(() => {})));
    let proceed;
    const early = errorOf(() =>
      new Promise((resolve) => (proceed = resolve)).then(() => db.query(`DELETE FROM ${table}`)),
    );
    expect(await errorOf(() => db.query(`DELETE FROM ${table}`).catch(() => "done"))).toContain("is gone");
    proceed();
    expect(await early).toContain("is gone");
    expect(await count()).toBe(1);
  });

  test("a cancelled read leaves the transaction around it alone", async () => {
    const { db, proxy, table, run, count } = await connectSql(driver);
    await run("BEGIN");
    await run(`INSERT INTO ${table} VALUES (2)`);
    await cancelDuring(() => db.query(`SELECT ${driver.sleep(0.3)}`));
    expect([await run("COMMIT"), await count(), proxy.opened]).toEqual([undefined, 2, 1]);
  });

  test("a cancelled read leaves another call's write alone", async () => {
    const { db, proxy, table, run, count } = await connectSql(driver);
    const write = run(`INSERT INTO ${table} SELECT 2 FROM (SELECT ${driver.sleep(0.3)}) AS nap`);
    await cancelDuring(() => db.query("SELECT 1"));
    expect([await count(), await write, proxy.opened]).toEqual([2, undefined, 1]);
  });

  test("a connection that is left gives its answer, and is then closed", async () => {
    const { db, proxy, count } = await connectSql(driver);
    let slow;
    await cancelDuring(() => (slow = db.query(`SELECT ${driver.sleep(0.5)}`)));
    expect([await count(), proxy.opened]).toEqual([1, 2]);
    expect(driver.rows(await slow)).toHaveLength(1);
    await expect.poll(() => proxy.open).toBe(1);
  });

  test("only one connection drains at a time", async () => {
    const { db, proxy, count } = await connectSql(driver);
    proxy.blackHole();
    await cancelDuring(() => db.query("SELECT 1"));
    await count();
    proxy.blackHole();
    for (let call = 0; call < 3; call++) await cancelDuring(() => db.query("SELECT 1"));
    expect([proxy.opened, proxy.open]).toEqual([2, 2]);
  });
});

test("the driver's status shows a transaction that no statement began", async () => {
  const { table, run, cut } = await connectSql(SQL_DRIVERS.mysql2, { restore: () => {} });
  await run("SET autocommit = 0");
  await run(`INSERT INTO ${table} VALUES (2)`);
  await cut();
  expect(await run("SELECT 1")).toContain("is gone");
  expect(await run("COMMIT")).toContain("rolled back");
});

describe("a write that is swallowed after a request that worked", () => {
  const save = (db, table, cut) => async () => {
    await db.query("SELECT 1").then(cut);
    await db.query(`INSERT INTO ${table} VALUES (2)`).catch(() => {});
  };

  test("fails its call where the loss used to end the process, and only there", async () => {
    const { db, table, cut } = await connectSql(SQL_DRIVERS.pg);
    expect(await errorOf(save(db, table, cut))).toContain("not confirmed");
    db.on("error", () => {});
    expect(await errorOf(save(db, table, cut))).toBeUndefined();
  });

  test("does so on a pool's borrowed client, but not for pool.query", async () => {
    const { proxy, table } = await connectSql(SQL_DRIVERS.pg);
    const pool = reconnecting(() => new pg.Pool({ connectionString: postgres.url(proxy.port) }));
    const cut = () => void proxy.cutAfter("INSERT");
    const client = await pool.connect();
    expect(await errorOf(save(client, table, cut))).toContain("not confirmed");
    client.release();
    expect(await errorOf(save(pool, table, cut))).toBeUndefined();
  });
});

test("MySQL's last id is not read from another connection", async () => {
  const { table, run, cut, count } = await connectSql(SQL_DRIVERS.mysql2);
  const useId = `INSERT INTO ${table} VALUES (LAST_INSERT_ID())`;
  await cut();
  expect(await run(`UPDATE ${table} SET id = 2`)).toBeUndefined();
  expect(await run(useId)).toContain("last insert's id");
  expect(await count()).toBe(1);
  await run(`INSERT INTO ${table} VALUES (3)`);
  await cut();
  expect([await run(`INSERT INTO ${table} VALUES (4)`), await run(useId)]).toEqual([undefined, undefined]);
});

test("a LISTEN with restore is back with no request, also after an outage", async () => {
  const restore = vi.fn((client) => client.query("LISTEN prices"));
  const { db, proxy } = await connectSql(SQL_DRIVERS.pg, { restore });
  const other = await connectSql(SQL_DRIVERS.pg);
  await db.query("LISTEN prices");
  await proxy.refuse();
  await expect.poll(() => proxy.opened).toBeGreaterThan(2);
  proxy.restore();
  await expect.poll(() => restore.mock.settledResults[0]?.type).toBe("fulfilled");
  const [{ payload }] = await Promise.all([next(db, "notification"), other.db.query("NOTIFY prices, '99'")]);
  expect(payload).toBe("99");
});

describe.each([
  ["pg.Pool", postgres, (url, max) => new pg.Pool({ connectionString: url, max }), (pool) => pool.connect()],
  [
    "mysql2 pool",
    mysqlServer,
    (uri, connectionLimit) => mysql.createPool({ uri, connectionLimit }),
    (pool) => pool.getConnection(),
  ],
])("%s", (_, database, make, checkOut) => {
  async function connect(size) {
    const proxy = await useProxy(database);
    const pool = reconnecting(() => make(database.url(proxy.port), size));
    const query = async () => void (await pool.query("SELECT 1"));
    await Promise.all(Array.from({ length: size }, query));
    return { pool, proxy, query };
  }

  test("grows past stuck connections, to twice its size at most", async () => {
    const { proxy, query } = await connect(2);
    proxy.blackHole();
    for (let call = 0; call < 2; call++) await cancelDuring(query);
    await Promise.all([inCall(query), inCall(query), inCall(query)]);
    proxy.blackHole();
    for (let call = 0; call < 4; call++) await cancelDuring(query);
    expect([proxy.opened, proxy.open]).toEqual([4, 4]);
  });

  test("of one does not grow past an open transaction", async () => {
    const { pool, proxy, query } = await connect(1);
    await inCall(() => pool.query("BEGIN"));
    await cancelDuring(() => pool.query(`SELECT ${database === postgres ? "pg_sleep" : "sleep"}(0.3)`));
    await inCall(query);
    await inCall(() => pool.query("ROLLBACK"));
    expect(proxy.opened).toBe(1);
  });

  test("a lost answer is a failed connection, whatever words the handler gives it", async () => {
    const { pool, proxy } = await connect(1);
    const inOwnWords = (work) => errorOf(() => work().catch(() => Promise.reject(new Error("No luck"))));
    void proxy.cutAfter("direct");
    expect(await inOwnWords(() => pool.query("SELECT 'direct'"))).toMatch(/No luck[^]*may have been made/);
    void proxy.cutAfter("lent");
    const onLoan = () =>
      checkOut(pool).then((client) => client.query("SELECT 'lent'").finally(() => client.release()));
    expect(await inOwnWords(onLoan)).toMatch(/No luck[^]*may have been made/);
    expect(await inOwnWords(() => pool.query("SELECT nmae"))).not.toContain("may have");
  });

  test("a success that hides a failed checkout gets a note", async () => {
    const { pool, proxy } = await connect(0);
    await proxy.close();
    const { isError, content } = await replyTo(() => pool.query("SELECT 1").catch(() => []));
    expect([isError, content.length, content[0].text]).toEqual([undefined, 2, "[[]]"]);
  });
});

describe.each([
  ["node-redis", (url) => createClient({ url }), (cache, words) => cache.sendCommand(words)],
  ["ioredis", (url) => new Redis(url, { lazyConnect: true }), (cache, words) => cache.call(...words)],
])("%s", (name, make, send) => {
  async function connect() {
    const proxy = await useProxy(redis);
    const cache = reconnecting(() => make(redis.url(proxy.port)));
    await cache.connect();
    onTestFinished(() => cache.disconnect());
    await cache.set(name, "kept");
    const run = (...words) => errorOf(() => send(cache, words));
    return { cache, proxy, run, cut: () => Promise.all([next(cache, "ready"), proxy.cut()]) };
  }

  test.each([
    ["SELECT", "5"],
    ["WATCH", "a"],
  ])("the loss of %s is told before anything runs", async (...words) => {
    const { cache, run, cut } = await connect();
    await run(...words);
    await cut();
    expect(await run("FLUSHDB")).toContain("is gone");
    await inCall(() => cache.select(0));
    expect(await inCall(() => cache.get(name))).toBe("kept");
  });

  test("a lost MULTI refuses everything until DISCARD", async () => {
    const { cache, run, cut } = await connect();
    await run("MULTI");
    await cut();
    for (const words of [["DEL", name], ["EXEC"]]) expect(await run(...words)).toContain("rolled back");
    await run("DISCARD");
    expect(await inCall(() => cache.get(name))).toBe("kept");
  });

  test("one that healed by itself still holds its commands through an outage, and stays subscribed", async () => {
    const [{ cache, proxy }, { cache: news, cut }] = [await connect(), await connect()];
    const heard = [];
    news.on("error", () => {}).on("message", (_, message) => heard.push(message));
    await (name === "ioredis"
      ? news.subscribe("news")
      : news.subscribe("news", (message) => heard.push(message)));
    await cut();
    cache.on("error", () => {});
    await Promise.all([next(cache, "reconnecting"), proxy.refuse()]);
    const waiting = [cache.set("timer", "1"), inCall(() => cache.publish("news", "back"))];
    await next(cache, "reconnecting");
    proxy.restore();
    expect(await Promise.all(waiting)).toEqual(["OK", 1]);
    await expect.poll(() => heard).toEqual(["back"]);
  });
});
