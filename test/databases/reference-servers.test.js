// The published servers, migrated by the real command and edited no further.
import { describe, expect, test } from "vitest";
import { copyProject, migrate, readFile } from "../support/project.js";
import { useDatabase, useProxy } from "./driver-suite.js";
import { startServer } from "./server-process.js";

const copyOf = (name) => copyProject(`node_modules/@modelcontextprotocol/${name}`);

async function startMigrated(name, url) {
  const project = migrate(copyOf(name), "dist/index.js");
  expect(readFile(project, "dist/index.js")).toContain("reconnecting(() => ");
  return startServer(project, ["dist/index.js", url]);
}

describe("server-postgres", () => {
  const postgres = useDatabase("postgres");
  const ONE = { sql: "SELECT 1 AS one" };

  test("as published, crashes when its database restarts", async () => {
    const server = await startServer(copyOf("server-postgres"), ["dist/index.js", postgres.url()]);
    await server.succeeds("query", ONE);
    await postgres.stop();
    await expect.poll(server.isRunning).toBe(false);
    await postgres.start();
  });

  test("survives a restart while idle, a crash mid-query and an outage", async () => {
    const proxy = await useProxy(postgres);
    const server = await startMigrated("server-postgres", postgres.url(proxy.port));
    const answer = await server.succeeds("query", ONE);

    await postgres.stop();
    await postgres.start();
    await server.catchUp();
    expect(await server.succeeds("query", ONE)).toBe(answer);

    const sleeping = server.fails("query", { sql: "SELECT pg_sleep(60)" });
    const count = { sql: "SELECT count(*)::int AS n FROM pg_stat_activity WHERE wait_event = 'PgSleep'" };
    await expect.poll(() => server.json("query", count)).toEqual({ n: 1 });
    await postgres.crash();
    expect(await sleeping).toMatch(/connection/i);

    for (let call = 0; call < 30; call++) expect(await server.fails("query", ONE)).toMatch(/connect/i);
    await postgres.start();
    await server.catchUp();
    expect(await server.succeeds("query", ONE)).toBe(answer);
    expect(await server.fails("query", { sql: "SELECT nmae FROM pg_class" })).toContain(
      'column "nmae" does not exist',
    );
  });
});

describe("server-redis", () => {
  const redis = useDatabase("redis");

  test("survives a restart while idle, a cut mid-command and an outage that outlasts its retries", async () => {
    const proxy = await useProxy(redis);
    const server = await startMigrated("server-redis", redis.url(proxy.port));
    await server.succeeds("set", { key: "colour", value: "green" });

    await redis.stop();
    await redis.start();
    await server.catchUp();
    expect(await server.succeeds("get", { key: "colour" })).toBe("green");

    void proxy.cutAfter("colour");
    expect(await server.fails("set", { key: "colour", value: "blue" })).toMatch(/may have/);
    expect(await server.succeeds("get", { key: "colour" })).toBe("blue");

    await redis.crash();
    await proxy.close();
    // Its own strategy gives up after 31 s.
    await expect.poll(server.stderr, { timeout: 90_000 }).toContain("Giving up");
    expect(await server.fails("get", { key: "colour" })).toMatch(/connect/i);
    await redis.start();
    await proxy.listen();
    await server.catchUp();
    expect(await server.succeeds("get", { key: "colour" })).toBe("blue");
  });
});
