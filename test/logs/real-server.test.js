import { once } from "node:events";
import http from "node:http";
import { expect, onTestFinished, test, vi } from "vitest";
import { plainSuccessIn } from "../../logs/plain-success.ts";
import { seeded } from "../support/call-logs.js";
import { CLI, makeProject, migrate, readFiles, runNode } from "../support/project.js";
import { connect, textOf } from "../support/stdio-server.js";

const SERVER = `
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

const server = new McpServer({ name: "lab", version: "1.0.0" });
const inputSchema = { act: z.string(), count: z.number().optional() };
const reset = () => Object.assign(new Error("read ECONNRESET"), { code: "ECONNRESET" });
let flips = 0;

async function run({ act }) {
  if (act === "refuse") throw new Error("No such order");
  if (act === "bug") undefined.length;
  if (act === "drop" || (act === "flake" && flips++ % 2 === 0)) throw reset();
  if (act === "ask" && !(await fetch(process.env.UPSTREAM)).ok) throw new Error("Not now");
  if (act === "shrug") await fetch(process.env.UPSTREAM);
  if (act === "dump") return { content: [{ type: "text", text: "x".repeat(150_000) }] };
  if (act === "hang") await new Promise(() => console.error("hanging"));
  return { content: [{ type: "text", text: "done" }] };
}

server.registerTool("read", { inputSchema, annotations: { readOnlyHint: true } }, run);
server.registerTool("write", { inputSchema }, run);
await server.connect(new StdioServerTransport());
`;

/** Calls that fail, by the kind they should be counted as. */
const FAULTS = {
  rejected: { act: "refuse" },
  internal: { act: "bug" },
  connection: { act: "drop" },
  invalid_argument: { act: "work", count: "ten" },
};

test("on a migrated server's stderr, the counts are what the client saw", async () => {
  const project = migrate(makeProject({ "package.json": { type: "module" }, "index.js": SERVER }));
  const session = await connect(project, ["index.js"]);
  const random = seeded(1);
  const write = { tool: "write", calls: 200, succeeded: 0, failed: 0, failedByKind: {} };
  let lastBugReply;
  for (let sent = 0; sent < write.calls; sent++) {
    const kind = Object.keys(FAULTS)[Math.floor(random() * 10)];
    const result = await session.call("write", FAULTS[kind] ?? { act: "work" });
    write[result.isError ? "failed" : "succeeded"]++;
    if (result.isError) write.failedByKind[kind] = (write.failedByKind[kind] ?? 0) + 1;
    if (kind === "internal") lastBugReply = textOf(result);
  }
  expect((await session.call("read", { act: "flake" })).isError).toBeFalsy();
  const controller = new AbortController();
  const hanging = session.client.callTool(
    { name: "read", arguments: { act: "hang" } },
    undefined,
    controller,
  );
  await vi.waitFor(() => expect(session.stderr()).toContain("hanging"), 60_000);
  controller.abort();
  await expect(hanging).rejects.toThrow();
  await session.client.ping();
  await session.stop();

  const logs = (...args) =>
    JSON.parse(runNode(project, [CLI, "logs", ...args], { input: session.stderr() }).stdout);
  const report = logs("--json");
  expect(report.tools).toMatchObject([write, { tool: "read", calls: 2, retried: 1, cancelled: 1 }]);
  expect(report.skipped).toMatchObject({ unrelated: 1, damaged: 0 });
  expect(report.findings).toMatchObject([
    { type: "internal_error", count: write.failedByKind.internal },
    { type: "parameter", parameter: "count", count: write.failedByKind.invalid_argument },
  ]);

  const [, id] = /\bid (\w+)/.exec(lastBugReply);
  expect(logs("--id", id)).toMatchObject({
    args: { act: "<string:3>" },
    error: { stack: expect.stringContaining("index.js") },
  });
  // Were the runtime to reorder its fields, the command would still be right, at half the speed.
  expect(session.stderr().split("\n").filter(plainSuccessIn)).toHaveLength(write.succeeded);
});

test("with no settings and no arguments, it finds a server's log and what its requests did", async () => {
  let status = 200;
  const upstream = http.createServer((_, response) => response.writeHead(status).end());
  await once(upstream.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => upstream.close());
  const host = "127.0.0.1";
  const project = migrate(makeProject({ "package.json": { type: "module" }, "index.js": SERVER }));
  const home = makeProject();
  const env = { HOME: home, USERPROFILE: home, XDG_STATE_HOME: home, LOCALAPPDATA: home };
  const session = await connect(project, ["index.js"], {
    ...env,
    MCP_HARDEN_LOG: undefined,
    UPSTREAM: `http://${host}:${upstream.address().port}`,
  });
  const send = async (times, tool, args) => {
    for (let sent = 0; sent < times; sent++) await session.call(tool, args);
  };
  await send(5, "write", { act: "ask" });
  status = 401;
  await send(4, "write", { act: "ask" });
  await send(1, "read", { act: "shrug" });
  status = 200;
  await send(5, "write", { act: "ask" });
  await send(1, "read", { act: "dump" });
  await send(4, "read", { act: "work", cuont: 1 });
  await session.stop();

  const logs = (...args) => JSON.parse(runNode(project, [CLI, "logs", ...args], { env }).stdout);
  const { findings } = logs("--server", "lab", "--json");
  expect(findings).toMatchObject([
    { type: "failing_host", host, tools: ["read", "write"], count: 5, calls: 15, answer: "401" },
    { type: "outage", tool: "write", count: 4, kind: "auth" },
    { type: "hidden_failures", tool: "read", count: 1, host },
    { type: "parameter", parameter: "cuont", suggestion: "count" },
    { type: "large_result", tool: "read", count: 1 },
  ]);
  expect(logs("--id", findings[1].id)).toMatchObject({
    upstream: { failed: 1, last: { host, status: 401 } },
  });
  const lines = Object.values(readFiles(home)).join("").split("\n");
  expect(lines.filter(plainSuccessIn)).toHaveLength(11);
});
