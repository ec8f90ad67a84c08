import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { makeProject, readFile, ROOT, runNode } from "../support/project.js";
import { connect, logLines, textOf } from "../support/stdio-server.js";

const PATIENCE = { timeout: 60_000, interval: 10 };
/** An exit then waits for the reader of stderr for as long as a busy machine holds that up. */
const STOP_CLOCK = `performance.now = () => 0`;
const IMPORTS = `import { failure, fatal, FatalError, harden, hardenServer, requireEnv } from "./mcp-harden.mjs";`;

/** A project with both JavaScript forms of the runtime, and `code` as index.mjs. */
function projectWith(code) {
  const template = (form) => readFile(ROOT, `dist/templates/mcp-harden.${form}.txt`);
  return makeProject({
    "mcp-harden.mjs": template("mjs"),
    "mcp-harden.cjs": template("cjs"),
    "index.mjs": `${IMPORTS}\n${code}`,
  });
}

function serverWith(code = "") {
  return projectWith(`
    import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
    import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
    const server = hardenServer(new McpServer({ name: "s", version: "1" }));
    const text = (text) => ({ content: [{ type: "text", text }] });
    const tool = (name, handler) => server.registerTool(name, {}, harden(name, handler));
    tool("ok", () => text("ok"));
    tool("hangs", () => new Promise(() => setInterval(() => {}, 1000)));
    ${code}
    await server.connect(new StdioServerTransport());`);
}

const requestOf = (name, id, args = {}) =>
  `${JSON.stringify({ jsonrpc: "2.0", id, method: "tools/call", params: { name, arguments: args } })}\n`;

/** Sends the calls and closes stdin, for a server that then exits. */
function runCalls(project, names, env) {
  const { status, stdout, stderr } = runNode(project, ["index.mjs"], {
    input: names.map((name, id) => requestOf(name, id)).join(""),
    env: { MCP_HARDEN_LOG: "stderr", ...env },
  });
  const replies = stdout
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line))
    .sort((a, b) => a.id - b.id);
  // Whether a call is still running a second after stdin closed depends on the machine.
  const events = logLines(stderr).filter(({ event }) => event !== "slow_call");
  return { status, stderr, texts: replies.map(({ result }) => textOf(result)), events };
}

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
  const child = spawn(process.execPath, ["index.mjs"], { cwd });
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

describe("stderr", () => {
  const CALLS = 3000;

  async function floodedServer(prepare, code) {
    const child = spawn(process.execPath, ["index.mjs"], { cwd: serverWith(code) });
    onTestFinished(() => child.kill());
    prepare(child.stderr);
    let replies = 0;
    child.stdout.setEncoding("utf8").on("data", (chunk) => (replies += chunk.split("\n").length - 1));
    for (let id = 0; id < CALLS; id++) child.stdin.write(requestOf("ok", id, { padding: "é".repeat(400) }));
    await vi.waitUntil(() => replies === CALLS, PATIENCE);
    return child;
  }

  test("unread, it blocks no call, and every line is later whole or counted", async () => {
    const child = await floodedServer(
      (stderr) => stderr.pause(),
      `process.stdin.on("end", () => ${STOP_CLOCK});`,
    );
    let stderr = "";
    child.stderr
      .setEncoding("utf8")
      .on("data", (chunk) => (stderr += chunk))
      .resume();
    child.stdin.end();
    await once(child, "close");
    const events = logLines(stderr);
    expect(events.at(-1).event).toBe("dropped");
    expect(events.reduce((sum, { count = 1 }) => sum + count, 0)).toBe(CALLS);
  });

  test.each([
    ["by itself", ""],
    [
      "after a child process has shared it",
      `process.stderr.write(""); (await import("node:child_process")).execSync("exit", { stdio: ["ignore", "ignore", "inherit"] });`,
    ],
  ])("never read, it lets the server answer and then exit, %s", async (_case, code) => {
    const child = await floodedServer((stderr) => stderr.pause(), code);
    child.stdin.end();
    expect((await once(child, "exit"))[0]).toBe(0);
  });

  test("never read, it lets a process with no hardened server exit too", async () => {
    const cwd = projectWith(
      `for (let id = 0; id < ${CALLS}; id++) await harden("tool", () => "ok")({ padding: "x".repeat(400) });`,
    );
    const child = spawn(process.execPath, ["index.mjs"], { cwd });
    onTestFinished(() => child.kill());
    child.stderr.pause();
    expect((await once(child, "exit"))[0]).toBe(0);
  });

  test("closed, it fails no call", async () => {
    const child = await floodedServer((stderr) => stderr.destroy());
    child.stdin.end();
    expect((await once(child, "exit"))[0]).toBe(0);
  });
});

describe("the operator's variables", () => {
  test("a log file takes the lines, privately, and is rotated at its cap", () => {
    const project = serverWith();
    const file = path.join(project, "calls.log");
    fs.writeFileSync(file, "\n".repeat(10 * 1024 * 1024));
    expect(runCalls(project, ["ok", "ok"], { MCP_HARDEN_LOG: file }).stderr).toBe("");
    expect(logLines(fs.readFileSync(file, "utf8"))).toHaveLength(2);
    expect([fs.statSync(file).mode & 0o077, fs.statSync(`${file}.1`).size]).toEqual([0, 10 * 1024 * 1024]);
  });

  test("off writes nothing", () => {
    expect(runCalls(serverWith(), ["ok"], { MCP_HARDEN_LOG: "off" })).toMatchObject({
      texts: ["ok"],
      stderr: "",
    });
  });

  test.each([
    ["MCP_HARDEN_LOG", () => "calls.log", "MCP_HARDEN_LOG must be stderr, off or an absolute path"],
    ["MCP_HARDEN_LOG", (project) => path.join(project, "absent/calls.log"), "cannot write to MCP_HARDEN_LOG"],
    [
      "MCP_HARDEN_TIMEOUT_MS",
      () => "30s",
      'MCP_HARDEN_TIMEOUT_MS must be a whole number of milliseconds, not "30s"',
    ],
  ])("a bad %s is named once, and calls go on", async (name, valueIn, message) => {
    const project = serverWith();
    const server = await connect(project, ["index.mjs"], { [name]: valueIn(project) });
    expect([textOf(await server.call("ok")), textOf(await server.call("ok"))]).toEqual(["ok", "ok"]);
    await server.stop();
    expect([server.stderr().split(message).length - 1, server.calls().length]).toEqual([1, 2]);
  });
});

test("a pino logger takes the events, and a sink that fails loses none", () => {
  const withSink = (sink) => runCalls(serverWith(`hardenServer(server, { log: ${sink} });`), ["ok"]);
  const { stderr } = withSink(`(await import("pino")).default(process.stderr)`);
  expect(JSON.parse(stderr)).toMatchObject({
    level: 30,
    time: expect.any(Number),
    event: "tool_call",
    tool: "ok",
  });
  for (const sink of [`() => { throw new Error("Full"); }`, `async () => { throw new Error("Full"); }`]) {
    expect(withSink(sink)).toMatchObject({ status: 0, texts: ["ok"], events: [{ event: "tool_call" }] });
  }
});
