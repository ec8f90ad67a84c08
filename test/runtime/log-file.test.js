import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { describe, expect, test, vi } from "vitest";
import { logFileName, logFolder } from "../../runtime/log/folder.ts";
import { runNode } from "../support/project.js";
import { connect, logLines, textOf } from "../support/stdio-server.js";
import { PATIENCE, projectWith, requestOf, runCalls, serverWith, startServer } from "./processes.js";

const FULL = 10 * 1024 * 1024;
const linesIn = (file) => logLines(fs.readFileSync(file, "utf8"));

describe("by default", () => {
  const FAILS = `tool("fails", () => Promise.reject(new Error("No order")));`;
  const defaults = (project) => ({ MCP_HARDEN_LOG: undefined, XDG_STATE_HOME: path.join(project, "state") });
  const folderIn = (project) => path.join(project, "state/mcp-harden");

  test("a stdio server logs to a private file, and to stderr all but its successes", () => {
    const project = serverWith(FAILS);
    expect(runCalls(project, ["ok", "fails"], defaults(project)).events).toMatchObject([{ tool: "fails" }]);
    const file = path.join(folderIn(project), "mcp-s.log");
    expect(linesIn(file)).toMatchObject([{ tool: "ok" }, { tool: "fails" }]);
    expect([fs.statSync(file).mode & 0o777, fs.statSync(folderIn(project)).mode & 0o777]).toEqual([
      0o600, 0o700,
    ]);
  });

  test.each(["inner", "#inner"])("so does one whose transport is the field %s of a wrapper", (field) => {
    const project = projectWith(`
      import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
      import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
      class Traced {
        ${field} = new StdioServerTransport();
        start = () => ((this.${field}.onmessage = (message) => this.onmessage(message)), this.${field}.start());
        send = async (message) => (await null, this.${field}.send(message));
      }
      const server = hardenServer(new McpServer({ name: "s", version: "1" }));
      const noise = "${field}" === "inner" ? "noise" : "";
      server.registerTool("ok", {}, harden("ok", () => (process.stdout.write(noise), { content: [{ type: "text", text: "ok" }] })));
      await server.connect(new Traced());`);
    expect(runCalls(project, ["ok"], defaults(project))).toMatchObject({ texts: ["ok"], events: [] });
    expect(linesIn(path.join(folderIn(project), "mcp-s.log"))).toMatchObject([{ tool: "ok" }]);
  });

  test("so does one that a framework serves", () => {
    const project = projectWith(
      `process.stdin.on("data", () => harden("tool", () => ({ content: [] }))({}, new AbortController()));`,
    );
    expect(runNode(project, ["index.mjs"], { input: "{}", env: defaults(project) }).stderr).toBe("");
    expect(linesIn(path.join(folderIn(project), "mcp-unnamed.log"))).toMatchObject([{ tool: "tool" }]);
  });

  test("where the folder cannot be made, every line goes to stderr", () => {
    const project = serverWith(FAILS);
    fs.writeFileSync(path.join(project, "state"), "");
    expect(runCalls(project, ["ok", "fails"], defaults(project)).events).toHaveLength(2);
  });

  test("any number of processes leave two files", () => {
    const project = serverWith();
    for (let run = 0; run < 3; run++) {
      runCalls(project, ["ok"], defaults(project));
      fs.truncateSync(path.join(folderIn(project), "mcp-s.log"), FULL);
    }
    expect(fs.readdirSync(folderIn(project))).toEqual(["mcp-s.log", "mcp-s.log.1"]);
  });

  test.each(["../../x", "/etc/x", "..\\x", "..", "nul", "a\0b", "名前", "x".repeat(999)])(
    "the name %j stays in the folder",
    (name) => expect(logFileName(name)).toMatch(/^mcp-[\w.-]{1,100}\.log$/),
  );

  test.each([
    ["linux", {}, "/home/ann", "/home/ann/.local/state/mcp-harden"],
    ["linux", { XDG_STATE_HOME: "/state" }, "/home/ann", "/state/mcp-harden"],
    ["linux", { XDG_STATE_HOME: "state" }, "/home/ann", "/home/ann/.local/state/mcp-harden"],
    ["linux", {}, "", undefined],
    ["darwin", {}, "/Users/ann", "/Users/ann/Library/Logs/mcp-harden"],
    ["win32", { LOCALAPPDATA: "C:\\Local" }, "C:\\ann", "C:\\Local/mcp-harden"],
  ])("on %s with %j and the home %j, the folder is %s", (platform, variables, home, folder) => {
    expect(logFolder(platform, variables, home)).toBe(folder);
  });
});

test("processes that share a file lose no line as it rotates", async () => {
  const [PROCESSES, ROUNDS, CALLS] = [3, 5, 500];
  const project = serverWith();
  const file = path.join(project, "calls.log");
  const servers = Array.from({ length: PROCESSES }, () => startServer(project, { MCP_HARDEN_LOG: file }));
  const requests = Array.from({ length: CALLS }, (_, id) => requestOf("ok", id)).join("");
  const filler = `${" ".repeat(FULL - 20_000)}\n`;
  for (let round = 1; round <= ROUNDS; round++) {
    // In place, since a process may still hold either file open.
    fs.writeFileSync(`${file}.1`, "");
    fs.writeFileSync(file, filler);
    for (const { child } of servers) child.stdin.write(requests);
    await vi.waitUntil(() => servers.every(({ replies }) => replies() === round * CALLS), PATIENCE);
    expect(fs.statSync(`${file}.1`).size).toBeGreaterThanOrEqual(FULL);
    expect(linesIn(file).length + linesIn(`${file}.1`).length).toBe(PROCESSES * CALLS);
  }
  await Promise.all(servers.map(({ child }) => (child.stdin.end(), once(child, "exit"))));
});

test("a link stays a link, and a lock that a killed process left is removed", () => {
  const project = serverWith();
  const [link, target] = ["link.log", "target.log"].map((name) => path.join(project, name));
  fs.writeFileSync(target, "\n".repeat(FULL));
  fs.symlinkSync(target, link);
  fs.mkdirSync(`${target}.lock`);
  fs.utimesSync(`${target}.lock`, 0, 0);
  runCalls(project, ["ok", "ok"], { MCP_HARDEN_LOG: link });
  expect([fs.lstatSync(link).isSymbolicLink(), linesIn(target).length]).toEqual([true, 2]);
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
    const server = await connect(project, ["index.mjs"], {
      [name]: valueIn(project),
      XDG_STATE_HOME: path.join(project, "index.mjs"),
    });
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
