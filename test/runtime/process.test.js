import { spawn } from "node:child_process";
import { once } from "node:events";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { readFile, runNode, writeFiles } from "../support/project.js";
import { logLines } from "../support/stdio-server.js";
import {
  PATIENCE,
  projectWith,
  requestOf,
  runCalls,
  serverWith,
  startServer,
  STOP_CLOCK,
} from "./processes.js";

describe("fatal at start-up", () => {
  test.each([
    ["a catch block", `try { throw error; } catch (error) { fatal(error); }`],
    ["a catch callback", `await Promise.reject(error).catch(fatal);`],
    ["a listener", `process.on("uncaughtException", (error) => fatal(error)); throw error;`],
    ["a backed-up stderr", `console.error("x".repeat(3e6)); ${STOP_CLOCK}; fatal(error);`],
    ["an uncaught FatalError", `harden("tool", () => {}); throw new FatalError(error.message);`],
  ])("logs the reason, exits 1 and goes no further, from %s", (_case, code) => {
    const project = projectWith(
      `const error = new Error("Bad config: password=hunter2");\n${code}\nconsole.log("carried on");`,
    );
    const { status, stdout, stderr } = runNode(project, ["index.mjs"], { env: { MCP_HARDEN_LOG: "off" } });
    expect([status, stdout]).toEqual([1, ""]);
    expect(logLines(stderr)).toMatchObject([
      { event: "fatal", error: { message: "Bad config: password=[redacted]" } },
    ]);
  });

  test("requireEnv gives a variable, or names it", () => {
    const project = projectWith(`console.log(requireEnv("ORDERS_URL"));`);
    expect(runNode(project, ["index.mjs"], { env: { ORDERS_URL: "here" } })).toMatchObject({
      status: 0,
      stdout: "here\n",
    });
    const { status, stderr } = runNode(project, ["index.mjs"], { env: { ORDERS_URL: "" } });
    expect([status, logLines(stderr)[0].error.message]).toEqual([
      1,
      expect.stringContaining("ORDERS_URL is not set"),
    ]);
  });
});

describe("fatal with calls in flight", () => {
  test.each([
    ["a thrown FatalError", `tool("dies", () => { throw new FatalError("Revoked"); });`],
    [
      "one that a catch block hands over",
      `tool("dies", () => failure(new FatalError("Revoked"), text("Failed")));`,
    ],
    ["a call of fatal", `tool("dies", () => { fatal(new Error("Revoked")); console.error("carried on"); });`],
    [
      "a rejection of no call",
      `let due; setInterval(() => due && Promise.reject(new Error("Revoked")), 5); tool("dies", () => new Promise(() => (due = true)));`,
    ],
    [
      "the author's listener",
      `process.on("uncaughtException", (error) => fatal(error)); tool("dies", () => new Promise(() => setTimeout(() => { throw new Error("Revoked"); })));`,
    ],
  ])("answers and logs each of them after %s", (_case, code) => {
    const { status, texts, events, stderr } = runCalls(serverWith(code), ["hangs", "dies"]);
    expect([status, texts]).toEqual([1, Array(2).fill(expect.stringContaining("The server is stopping"))]);
    expect(events).toMatchObject([
      { tool: "hangs" },
      { tool: "dies" },
      { event: "fatal", error: { message: "Revoked" } },
    ]);
    expect(stderr).not.toContain("carried on");
  });

  test("the author's own exit leaves no call unanswered", () => {
    const { status, texts, events } = runCalls(serverWith(`tool("quits", () => process.exit(3));`), [
      "quits",
    ]);
    expect([status, texts.length, events[0].error.message]).toEqual([3, 1, "The process exited with code 3"]);
  });
});

test("a token that a call stores after an earlier error is hidden in a later one", () => {
  const project = serverWith(`
    hardenServer(server, { stray: "log" });
    tool("refresh", async () => {
      Promise.reject(new Error("Late"));
      await new Promise(setImmediate);
      process.env.ACCESS_TOKEN = "zq8planted0f9c41d7";
      throw new Error(process.env.ACCESS_TOKEN + " was revoked");
    });`);
  const { texts, events } = runCalls(project, ["refresh"]);
  expect(texts).toEqual(["[redacted] was revoked"]);
  expect(events.map(({ error }) => error.message)).toEqual(["Late", "[redacted] was revoked"]);
});

test("a call that outlives its client is logged, and SIGTERM still ends a blocked process", async () => {
  const cwd = serverWith(`
    // Without the call's own timer, no line can come from its passing 30 s.
    const { setTimeout } = globalThis;
    globalThis.setTimeout = (task, ms) => setTimeout(ms < 30_000 ? task : () => {}, ms);
    process.on("SIGUSR2", () => { console.error("blocked"); for (;;); });`);
  const child = spawn(process.execPath, ["index.mjs"], { cwd, env: { MCP_HARDEN_LOG: "stderr" } });
  onTestFinished(() => child.kill("SIGKILL"));
  let stderr = "";
  child.stderr.setEncoding("utf8").on("data", (chunk) => (stderr += chunk));
  child.stdin.end(requestOf("hangs", 1, { id: 7 }));
  await vi.waitUntil(() => logLines(stderr).length > 0, PATIENCE);
  child.kill("SIGUSR2");
  await vi.waitUntil(() => stderr.includes("blocked"), PATIENCE);
  child.kill("SIGTERM");
  expect(await once(child, "close")).toEqual([null, "SIGTERM"]);
  expect(logLines(stderr)).toMatchObject([{ event: "slow_call", tool: "hangs", args: { id: 7 } }]);
});

test.each([
  ["uncaughtException", `setTimeout(() => { throw new Error("Late"); });`],
  ["unhandledRejection", `Promise.reject(new Error("Late"));`],
])("the author's %s listener takes precedence", (event, code) => {
  const project = serverWith(
    `process.on("${event}", () => console.error("heard")); tool("late", () => { ${code} return text("ok"); });`,
  );
  expect(runCalls(project, ["late"])).toMatchObject({
    status: 0,
    texts: ["ok"],
    stderr: expect.stringContaining("heard"),
  });
});

test("a process with no stdio server keeps its stdout and its crashes", () => {
  const project = projectWith(
    `await harden("tool", () => { console.log("out"); Promise.reject(new Error("Late")); })({});`,
  );
  const { status, stdout, stderr } = runNode(project, ["index.mjs"]);
  expect([status, stdout, logLines(stderr).map(({ event }) => event)]).toEqual([1, "out\n", ["tool_call"]]);
});

test("under stdio, the console goes to stderr and a hand-written message does not", () => {
  const message = JSON.stringify({ jsonrpc: "2.0", id: 9, result: { content: [{ text: "by hand" }] } });
  const project = serverWith(
    `tool("talks", () => { console.log("one"); console.table([2]); console.log('${message}'); return text("ok"); });`,
  );
  expect(runCalls(project, ["talks"])).toMatchObject({
    texts: ["ok", "by hand"],
    stderr: expect.stringMatching(/^one\n┌/),
  });
});

test("a hand-written message may be bytes, and its newline may follow", () => {
  const message = JSON.stringify({ jsonrpc: "2.0", id: 9, result: { content: [{ text: "by hand" }] } });
  const project = serverWith(
    `tool("talks", () => { process.stdout.write(new TextEncoder().encode('${message}')); process.stdout.write("\\n"); return text("ok"); });`,
  );
  expect(runCalls(project, ["talks"]).texts).toEqual(["ok", "by hand"]);
});

test("with harden alone, a hung call does not keep the process alive after its client", () => {
  const project = projectWith(`harden("tool", () => new Promise(() => {}))({}, new AbortController());`);
  const { status, stderr } = runNode(project, ["index.mjs"], { env: { MCP_HARDEN_TIMEOUT_MS: "20000" } });
  expect([status, logLines(stderr)[0].error.message]).toEqual([0, "The process exited with code 0"]);
});

test("a CommonJS copy and an ES module copy act as one", () => {
  const project = serverWith(`
    const other = (await import("./mcp-harden.cjs")).default;
    let runs = 0;
    const read = other.harden("read", () => (runs++ ? text("read") : failure(new Error("read ECONNRESET"), text("Failed"))), { retry: true });
    server.registerTool("read", {}, read);
    other.hardenServer(server);
    tool("dies", async () => { await new Promise((resolve) => setInterval(() => runs > 1 && resolve(), 5)); throw new other.FatalError("Revoked"); });`);
  const { status, events } = runCalls(project, ["read", "dies"]);
  expect([status, events]).toMatchObject([
    1,
    [{ server: "s", outcome: "retried" }, { tool: "dies" }, { event: "fatal" }],
  ]);
});

describe("a write queue that is rejected", () => {
  const QUEUE = `
    const { appendFile } = await import("node:fs/promises");
    let queue = Promise.resolve();
    tool("save", () => ((queue = queue.then(() => appendFile("absent/notes.txt", "note"))), text("Saved")));`;

  test("ends the server, with a line that names the tool", () => {
    expect(runCalls(serverWith(QUEUE), ["save"])).toMatchObject({
      status: 1,
      events: [{ outcome: "succeeded" }, { event: "fatal", tool: "save", error: { code: "ENOENT" } }],
    });
  });

  test("before the handler can take its next step", () => {
    const project = serverWith(`
      tool("replace", async () => {
        Promise.reject(new Error("The backup failed"));
        await new Promise(setImmediate);
        console.error("carried on");
      });`);
    const { status, texts, stderr } = runCalls(project, ["replace"]);
    expect([status, texts.length, stderr.includes("carried on")]).toEqual([1, 1, false]);
  });

  test('does not with stray: "log"', () => {
    expect(runCalls(serverWith(`hardenServer(server, { stray: "log" }); ${QUEUE}`), ["save"])).toMatchObject({
      status: 0,
      events: [{ outcome: "succeeded" }, { event: "stray_error", tool: "save" }],
    });
  });
});

test.each([
  [
    "a notification to a session that has closed",
    `server.sendLoggingMessage({ level: "info", data: "done" })`,
    0,
  ],
  ["another client that is not connected", `new Client(INFO).callTool({ name: "write" })`, 1],
])("a rejection from %s ends in exit %i", (_case, late, status) => {
  const project = projectWith(`
    import { Client } from "@modelcontextprotocol/sdk/client/index.js";
    import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
    import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
    const INFO = { name: "s", version: "1" };
    const server = hardenServer(new McpServer(INFO, { capabilities: { logging: {} } }));
    const [client, [near, far]] = [new Client(INFO), InMemoryTransport.createLinkedPair()];
    server.registerTool("render", {}, harden("render", async () => { await client.close(); ${late}; }));
    await server.connect(far);
    await client.connect(near);
    await client.callTool({ name: "render" }).catch(() => {});`);
  const run = runNode(project, ["index.mjs"]);
  expect([run.status, logLines(run.stderr).at(-1).event]).toEqual([status, status ? "fatal" : "stray_error"]);
});

test.each([
  `ctx.mcpReq.notify({ method: "notifications/progress", params: { progressToken: 1, progress: 1 } })`,
  `ctx.mcpReq.log("info", "done")`,
  `server.sendLoggingMessage({ level: "info", data: "done" })`,
])("on SDK v2, the server outlives %s in a session that has closed", (late) => {
  const project = projectWith(`
    import { Client } from "@modelcontextprotocol/client";
    import { InMemoryTransport, McpServer } from "@modelcontextprotocol/server";
    const INFO = { name: "s", version: "1" };
    const server = hardenServer(new McpServer(INFO, { capabilities: { logging: {} } }));
    const [client, [near, far]] = [new Client(INFO), InMemoryTransport.createLinkedPair()];
    server.registerTool("render", {}, harden("render", async (ctx) => { await client.close(); ${late}; }));
    await server.connect(far);
    await client.connect(near);
    await client.callTool({ name: "render" }).catch(() => {});`);
  const run = runNode(project, ["index.mjs"]);
  expect([run.status, logLines(run.stderr).at(-1).event]).toEqual([0, "stray_error"]);
});

test.each([0, "", 5])("at the deadline, the signal of request %j aborts, and there is one reply", (id) => {
  const project = serverWith(`
    tool("waits", ({ signal }) => new Promise((resolve) => {
      const timer = setInterval(() => {}, 1000);
      signal.addEventListener("abort", () => (clearInterval(timer), resolve(text("late"))));
    }));`);
  const env = { MCP_HARDEN_TIMEOUT_MS: "50", MCP_HARDEN_LOG: "off" };
  const { status, stdout } = runNode(project, ["index.mjs"], { input: requestOf("waits", id), env });
  expect([status, JSON.parse(stdout)]).toMatchObject([0, { id, result: { isError: true } }]);
});

test.each([
  [undefined, 11e6, true],
  [0, 11e6, undefined],
  [1000, 2000, true],
])("with maxResultBytes %s, a result of %d bytes has isError %s", (maxResultBytes, size, isError) => {
  const project = serverWith(`
    hardenServer(server, { maxResultBytes: ${maxResultBytes} });
    tool("read", () => text("x".repeat(${size})));`);
  const { texts, events } = runCalls(project, ["read"]);
  expect([texts[0].length === size, events[0].outcome]).toEqual([!isError, isError ? "failed" : "succeeded"]);
  expect(events[0].resultBytes).toBe(JSON.stringify({ content: [{ type: "text", text: "" }] }).length + size);
});

describe("a server whose host has gone", () => {
  const env = { MCP_HARDEN_TIMEOUT_MS: "300" };
  const TIMER = `const { writeFileSync } = await import("node:fs"); setInterval(() => writeFileSync("flushed", "yes"), 100);`;

  test("sends itself SIGTERM, after its timers have had their turn", async () => {
    const project = serverWith(TIMER);
    writeFiles(project, { flushed: "no" });
    const { child, stderr } = startServer(project, env);
    child.stdin.end(requestOf("ok", 1));
    expect(await once(child, "close")).toEqual([null, "SIGTERM"]);
    expect([readFile(project, "flushed"), logLines(stderr()).at(-1).event]).toEqual(["yes", "orphaned"]);
  });

  // The program's own timer is due after the runtime's, so it runs second on any machine.
  const LATER = `process.stdin.on("end", () => setTimeout(() => setTimeout(() => process.exit(7), 1200), 1100));`;
  test.each([
    [
      "listens on a port",
      `(await import("node:net")).createServer().listen(0, "127.0.0.1");`,
      requestOf("ok", 1),
    ],
    [
      "listens on a socket",
      `(await import("node:net")).createServer().listen("s.sock");`,
      requestOf("ok", 1),
    ],
    ["never had a client", "", ""],
  ])("stays if it %s", async (_case, code, input) => {
    const { child } = startServer(serverWith(LATER + code), env);
    child.stdin.end(input);
    expect(await once(child, "close")).toEqual([7, null]);
  });
});
