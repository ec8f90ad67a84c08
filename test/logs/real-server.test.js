import { expect, test, vi } from "vitest";
import { plainSuccessIn } from "../../logs/plain-success.ts";
import { seeded } from "../support/call-logs.js";
import { CLI, makeProject, migrate, runNode } from "../support/project.js";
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
    args: FAULTS.internal,
    error: { stack: expect.stringContaining("index.js") },
  });
  // Were the runtime to reorder its fields, the command would still be right, at half the speed.
  expect(session.stderr().split("\n").filter(plainSuccessIn)).toHaveLength(write.succeeded);
});
