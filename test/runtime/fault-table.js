// What a migrated server does under each fault, on any SDK, transport and platform.
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { migrate } from "../support/project.js";
import { logLines, textOf } from "../support/stdio-server.js";
import { faultProject, startFaultServer } from "./fault-servers.js";

const INTERNAL = /internal error.*may have been made.*under the id \w{6}\.$/;
const FAILURES = [
  ["throws_error", "rejected", /^No such order in postgres:\/\/app:\[redacted\]@db\.internal\/orders$/],
  ["throws_null", "internal", INTERNAL],
  ["throws_object", "internal", INTERNAL],
  ["throws_empty", "internal", INTERNAL],
  ["throws_aggregate", "connection", /ECONNREFUSED \[address\]\n.*may have been made/],
  ["has_bug", "internal", /^The tool failed with an internal error/],
  ["returns_nothing", "internal", INTERNAL],
  ["returns_string", "internal", INTERNAL],
  ["returns_no_text", "internal", INTERNAL],
  ["returns_rows", "internal", INTERNAL],
  ["returns_bigint", "internal", /cannot be sent/],
  ["returns_cycle", "internal", /cannot be sent/],
  ["cut_write", "connection", /ECONNRESET.*may have been made/],
];
const BAD_ARGUMENTS = [
  [{}, "`id`: expected number, got nothing."],
  [{ id: "seven" }, '`id`: expected number, got string "seven".'],
  [{ id: 7, limt: 1 }, "Did you mean `limit`?"],
];
const PATIENCE = { timeout: 60_000, interval: 5 };

const projects = new Map();
function migratedProject(alias) {
  if (!projects.has(alias)) projects.set(alias, migrate(faultProject(alias)));
  return projects.get(alias);
}

/** Declares the table's tests for one server. `cell` is as for `startFaultServer`. */
export function faultTable({ alias, ...cell }) {
  let server;
  let callCount = 0;
  const events = (name) => logLines(server.stderr()).filter(({ event }) => event === name);

  beforeAll(async () => {
    server = await startFaultServer(migratedProject(alias), cell);
  });
  afterAll(() => server.stop());

  /** The reply, or the client's error, and the one line that the call added to the log. */
  async function call(tool, args = { id: 7 }, options = undefined) {
    const reply = await server.call(tool, args, options).catch((error) => error);
    callCount++;
    await vi.waitUntil(() => events("tool_call").length >= callCount, PATIENCE);
    expect(events("tool_call")).toHaveLength(callCount);
    const line = events("tool_call").at(-1);
    expect(line).toMatchObject({ server: "faults", tool });
    expect(Object.keys(line.args)).toEqual(Object.keys(args));
    expect(server.stderr() + JSON.stringify(reply)).not.toContain("hunter2pass");
    return { reply, line };
  }

  test("a healthy call is unchanged", async () => {
    const { reply, line } = await call("healthy", { id: 7, limit: 2, trace: "on" });
    expect(reply.content).toEqual([{ type: "text", text: "order 7, limit 2" }]);
    expect(reply.isError).toBeUndefined();
    expect(line).toMatchObject({ outcome: "succeeded", attempts: 1, unknownArgs: ["trace"] });
  });

  test.each(FAILURES)("%s is a failure of kind %s", async (tool, kind, text) => {
    const { reply, line } = await call(tool);
    expect([reply.isError, textOf(reply)]).toEqual([true, expect.stringMatching(text)]);
    expect(line).toMatchObject({ outcome: "failed", attempts: 1, error: { kind } });
  });

  test.each(BAD_ARGUMENTS)("the arguments %j are explained", async (args, text) => {
    const { reply, line } = await call("healthy", args);
    expect(reply.isError).toBe(true);
    expect(textOf(reply)).toContain(text);
    expect(line.error).toMatchObject({ kind: "invalid_argument", params: [expect.anything()] });
  });

  test("a hang ends at the deadline, which aborts the signal", async () => {
    const hasty = await startFaultServer(migratedProject(alias), {
      ...cell,
      env: { MCP_HARDEN_TIMEOUT_MS: "300" },
    });
    onTestFinished(hasty.stop);
    expect(textOf(await hasty.call("waits", { id: 7 }))).toMatch(/timed out/);
    await vi.waitUntil(() => hasty.stderr().includes("aborted"), PATIENCE);
    await vi.waitUntil(() => logLines(hasty.stderr()).length > 0, PATIENCE);
    expect(logLines(hasty.stderr())).toMatchObject([{ outcome: "failed", error: { kind: "timeout" } }]);
  });

  test("an empty success says so", async () => {
    const { reply, line } = await call("returns_empty");
    expect([reply.isError, textOf(reply), line.outcome]).toEqual([
      undefined,
      expect.stringContaining("empty"),
      "succeeded",
    ]);
  });

  test("a read is retried", async () => {
    const { reply, line } = await call("flaky_read");
    expect(textOf(reply)).toBe("read");
    expect(line).toMatchObject({ outcome: "retried", attempts: 2, error: { code: "ECONNRESET" } });
  });

  test("an unknown tool is refused in the SDK's or the author's words", async () => {
    const { reply, line } = await call("absent");
    expect(reply.message ?? textOf(reply)).toMatch(/Tool absent not found|Unknown tool: absent/);
    expect(line.outcome).toBe("failed");
  });

  // Before 2026-07-28, a stateless server never learns of a cancellation.
  if (cell.mode !== "stateless" || cell.modern) {
    test("a cancelled call is logged as such", async () => {
      const controller = new AbortController();
      const calling = call("waits", { id: 7 }, { signal: controller.signal });
      await vi.waitUntil(() => server.stderr().includes("waiting"), PATIENCE);
      controller.abort("stop");
      expect((await calling).line.outcome).toBe("cancelled");
    });
  }

  test("a rejection that a read leaves behind is logged against its call", async () => {
    const { line } = await call("leaves_rejection");
    await vi.waitUntil(() => events("stray_error").length > 0, PATIENCE);
    expect(events("stray_error")).toMatchObject([
      { id: line.id, tool: line.tool, error: { message: "Audit failed" } },
    ]);
  });

  test("one that any other tool leaves behind is fatal, and names the tool", async () => {
    const doomed = await startFaultServer(migratedProject(alias), cell);
    onTestFinished(doomed.stop);
    doomed.call("loses_write", { id: 7 }).catch(() => {});
    const fatal = await vi.waitUntil(
      () => logLines(doomed.stderr()).find(({ event }) => event === "fatal"),
      PATIENCE,
    );
    expect(fatal).toMatchObject({ tool: "loses_write", error: { message: "The disk is full" } });
  });

  if (cell.mode !== "stdio") return;

  test("a result that would disconnect the client is a failure", async () => {
    expect(textOf((await call("returns_huge")).reply)).toContain("too large");
  });

  test("output to stdout goes to stderr", async () => {
    expect(textOf((await call("prints")).reply)).toBe("printed");
    expect(server.stderr()).toContain("50%");
  });

  test("any other uncaught error answers the call and is fatal", async () => {
    expect(textOf((await call("crashes")).reply)).toContain("The server is stopping");
    await vi.waitUntil(() => events("fatal").length > 0, PATIENCE);
    expect(events("fatal")).toMatchObject([{ error: { kind: "fatal", message: "Timer broke" } }]);
  });
}
