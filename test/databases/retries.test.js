import pg from "pg";
import { describe, expect, onTestFinished, test } from "vitest";
import { reconnecting } from "../../runtime/index.ts";
import { reset, serveTool } from "../runtime/in-memory.js";
import { useDatabase } from "./driver-suite.js";

const postgres = useDatabase("postgres");

describe.each(["Client", "Pool"])("with a pg.%s", (kind) => {
  async function callAfter(sql, error, annotations) {
    await postgres.start();
    const db = reconnecting(() => new pg[kind]({ connectionString: postgres.url() }));
    if (kind === "Client") await db.connect();
    onTestFinished(() => db.end());
    await db.query("DROP TABLE IF EXISTS visits; CREATE TABLE visits (n int)");
    const handler = () => db.query(sql).then(() => Promise.reject(error));
    const { text, line } = await (await serveTool(handler, { config: { annotations } })).call();
    return { text, attempts: line.attempts, rows: (await db.query("TABLE visits")).rowCount };
  }

  test.each([
    ["SELECT 1", { attempts: 3, rows: 0 }],
    ["INSERT INTO visits VALUES (1)", { attempts: 1, rows: 1 }],
  ])("a tool that claims to read, and fails after %s, gives %j", async (sql, expected) => {
    expect(await callAfter(sql, reset(), { readOnlyHint: true })).toMatchObject(expected);
  });

  test.each([
    ["SELECT 1", "No order"],
    ["INSERT INTO absent VALUES (1)", 'relation "absent" does not exist'],
    ["INSERT INTO visits VALUES (1)", expect.stringContaining("may have been made")],
  ])("a refusal after %s warns only of a write", async (sql, text) => {
    expect(await callAfter(sql, new Error("No order"), {})).toMatchObject({ text });
  });
});
