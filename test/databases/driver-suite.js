// What every driver must do, through a real server process, a real database and a proxy between them.
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { startDatabase } from "../support/databases.js";
import { ROOT } from "../support/project.js";
import { startProxy } from "../support/tcp-proxy.js";
import { cutAtRandom } from "./random-cuts.js";
import { startServer } from "./server-process.js";

let tables = 0;

/** Starts a database for this file's tests. */
export function useDatabase(kind) {
  const handle = {};
  beforeAll(async () => void Object.assign(handle, await startDatabase(kind)));
  afterAll(() => handle.remove());
  return handle;
}

export async function useProxy(database) {
  await database.start();
  const proxy = await startProxy(database.port);
  onTestFinished(() => proxy.close());
  return proxy;
}

/** Starts the fixture server on one of its drivers, with a table of its own. */
async function startStore(database, driver) {
  const proxy = await useProxy(database);
  const args = ["fixtures/databases/server.js", driver, database.url(proxy.port), `t${++tables}`];
  const server = await startServer(ROOT, args);
  await server.succeeds("read");
  return { proxy, server };
}

/** `connections` is the most that a driver may hold: one, unless it is a pool. */
export function describeDrivers(database, drivers) {
  for (const driver of drivers) describeDriver(database, driver);

  // Side by side, since most of the time goes on the drivers' own pauses between tries.
  test("200 random cuts under load lose no reply, repeat no row and leak no connection", async () => {
    await database.start();
    await Promise.all(
      drivers.map(async (driver) => cutAtRandom(await startStore(database, driver.name), driver)),
    );
  }, 600_000);
}

function describeDriver(database, { name, label, connections = 1, sql = false }) {
  const start = () => startStore(database, name);

  describe(name, () => {
    test.each(["stop", "crash"])("the first call after a %s while idle succeeds", async (end) => {
      const { server, proxy } = await start();
      await database[end]();
      await expect.poll(() => proxy.open).toBe(0);
      await database.start();
      await server.catchUp();
      await server.succeeds("read");
      expect(await server.logged("reconnect")).toMatchObject({ client: label, outcome: "succeeded" });
    });

    // Too short for a driver that polls its server to notice.
    test("the first call after a cut while idle succeeds", async () => {
      const { server, proxy } = await start();
      await server.cutAndWait(proxy);
      await server.succeeds("read");
      expect(await server.logged("reconnect")).toMatchObject({ client: label, outcome: "succeeded" });
    });

    test("calls in an outage fail as such, and the first one after it succeeds", async () => {
      const { server } = await start();
      await database.stop();
      for (let call = 0; call < 3; call++) expect((await server.call("read")).isError).toBe(true);
      await database.start();
      await server.catchUp();
      await server.succeeds("read");
      await expect.poll(() => server.calls().length).toBe(5);
      expect(server.calls().map(({ error }) => error?.kind)).toEqual([
        undefined,
        ...Array(3).fill("connection"),
        undefined,
      ]);
    });

    test(`20 concurrent calls open ${connections === 1 ? "one new connection" : "no more than the pool's size"}`, async () => {
      const { server, proxy } = await start();
      const before = proxy.opened;
      await server.cutAndWait(proxy);
      await Promise.all(Array.from({ length: 20 }, () => server.succeeds("read")));
      expect(proxy.opened - before).toBeGreaterThan(0);
      expect(proxy.opened - before).toBeLessThanOrEqual(connections);
    });

    test("a write whose answer is cut off is reported as uncertain, and not sent again", async () => {
      const { server, proxy } = await start();
      void proxy.cutAfter("once-only");
      expect(await server.fails("write", { value: "once-only" })).toMatch(/may have/);
      expect(await server.json("ids")).toEqual(["once-only"]);
    });

    test("a black hole costs one call, which the client gives up on", async () => {
      const { server, proxy } = await start();
      proxy.blackHole();
      await server.givesUpOn("read");
      await server.succeeds("read");
      // Nothing shows that the silent connection is dead, so it is left open.
      if (connections === 1) expect(proxy.open).toBe(2);
    });

    test("stays closed once its author has closed it", async () => {
      const { server, proxy } = await start();
      await server.succeeds("close");
      await expect.poll(() => proxy.open).toBe(0);
      const before = proxy.opened;
      await server.fails("read");
      expect(proxy.opened).toBe(before);
    });

    if (sql) describeTransactions(start, connections);
  });
}

function describeTransactions(start, connections) {
  test("a transaction is not continued on the connection that another call has opened", async () => {
    const { server, proxy } = await start();
    const pair = server.call("write_pair_with_pause", { value: "x" });
    await server.succeeds("wait_for_pause");
    await server.cutAndWait(proxy);
    await server.succeeds("read");
    await server.succeeds("resume");
    expect((await pair).isError).toBe(true);
    expect(await server.json("ids")).toEqual([]);
  });

  test("bad SQL keeps its message and its connection", async () => {
    const { server, proxy } = await start();
    const before = proxy.opened;
    expect(await server.fails("sql", { value: "SELECT nmae" })).toContain("nmae");
    await server.succeeds("read");
    if (connections === 1) expect(proxy.opened).toBe(before);
  });

  if (connections > 1) return;

  test("a transaction that spans calls is not continued on a new connection", async () => {
    const { server, proxy } = await start();
    await server.succeeds("sql", { value: "BEGIN" });
    await server.succeeds("write", { value: "first" });
    await server.cutAndWait(proxy);
    expect(await server.fails("write", { value: "second" })).toContain("rolled back");
    await server.succeeds("sql", { value: "ROLLBACK" });
    expect(await server.json("ids")).toEqual([]);
  });
}
