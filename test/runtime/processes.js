// Small hardened servers in processes of their own, spoken to by hand.
import { spawn } from "node:child_process";
import { onTestFinished } from "vitest";
import { makeProject, readFile, ROOT, runNode } from "../support/project.js";
import { logLines, textOf } from "../support/stdio-server.js";

export const PATIENCE = { timeout: 60_000, interval: 10 };
/** An exit then waits for the reader of stderr for as long as a busy machine holds that up. */
export const STOP_CLOCK = `performance.now = () => 0`;
const IMPORTS = `import { failure, fatal, FatalError, harden, hardenServer, requireEnv } from "./mcp-harden.mjs";`;

/** A project with both JavaScript forms of the runtime, and `code` as index.mjs. */
export function projectWith(code) {
  const template = (form) => readFile(ROOT, `dist/templates/mcp-harden.${form}.txt`);
  return makeProject({
    "mcp-harden.mjs": template("mjs"),
    "mcp-harden.cjs": template("cjs"),
    "index.mjs": `${IMPORTS}\n${code}`,
  });
}

export function serverWith(code = "") {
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

export const requestOf = (name, id, args = {}) =>
  `${JSON.stringify({ jsonrpc: "2.0", id, method: "tools/call", params: { name, arguments: args } })}\n`;

/** Sends the calls and closes stdin, for a server that then exits. */
export function runCalls(project, names, env) {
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

/** Starts index.mjs, with the whole log on stderr unless `env` says otherwise. */
export function startServer(cwd, env = {}) {
  const child = spawn(process.execPath, ["index.mjs"], { cwd, env: { MCP_HARDEN_LOG: "stderr", ...env } });
  onTestFinished(() => child.kill("SIGKILL"));
  let [replies, stderr] = [0, ""];
  child.stdout.setEncoding("utf8").on("data", (chunk) => (replies += chunk.split("\n").length - 1));
  child.stderr.setEncoding("utf8").on("data", (chunk) => (stderr += chunk));
  return { child, replies: () => replies, stderr: () => stderr };
}
