import { spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { build } from "tsdown";
import { expect, onTestFinished, test, vi } from "vitest";
import workerd from "workerd";
import { makeProject, migrate } from "../support/project.js";
import { logLines, textOf } from "../support/stdio-server.js";

const WORKER = `
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";

let failuresLeft = 1;
const handler = createMcpHandler(() => {
  const server = new McpServer({ name: "edge", version: "1.0.0" });
  const config = { inputSchema: z.object({ id: z.number() }), annotations: { readOnlyHint: true } };
  server.registerTool("find", config, async ({ id }) => {
    await new Promise((resolve) => setTimeout(resolve, 1));
    if (id === 2) return id.order.total;
    if (id === 3 && failuresLeft-- > 0) throw new Error("Network connection lost.");
    return { content: [{ type: "text", text: "order " + id }] };
  });
  return server;
});
export default { fetch: (request) => handler.fetch(request) };
`;

const configOf = (flags) => `
using Workerd = import "/workerd/workerd.capnp";
const config :Workerd.Config = (
  services = [(name = "main", worker = (
    modules = [(name = "worker.js", esModule = embed "out/worker.js")],
    compatibilityDate = "2025-10-01",
    compatibilityFlags = ${JSON.stringify(flags)},
  ))],
  sockets = [(name = "http", address = "127.0.0.1:0", http = (), service = "main")],
);`;

test.each([[[]], [["nodejs_compat"]]])(
  "a migrated worker, bundled for no platform, runs with the flags %j",
  async (flags) => {
    const project = migrate(
      makeProject({
        "package.json": { type: "module" },
        "worker.js": WORKER,
        "config.capnp": configOf(flags),
      }),
    );
    await build({
      config: false,
      cwd: project,
      entry: path.join(project, "worker.js"),
      outDir: "out",
      platform: "neutral",
      logLevel: "error",
      deps: { alwaysBundle: /./ },
      inputOptions: { resolve: { conditionNames: ["workerd", "import"] } },
      outputOptions: { codeSplitting: false },
    });

    const child = spawn(workerd, ["serve", "config.capnp", "--control-fd=3"], {
      cwd: project,
      stdio: ["ignore", "pipe", "pipe", "pipe"],
    });
    onTestFinished(() => child.kill());
    let output = "";
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (output += chunk));
    const exited = once(child, "close").then(() => Promise.reject(new Error(output)));
    const { port } = JSON.parse(await Promise.race([once(child.stdio[3], "data"), exited]));

    const client = new Client({ name: "test", version: "1.0.0" });
    await client.connect(new StreamableHTTPClientTransport(new URL(`http://127.0.0.1:${port}/mcp`)));
    onTestFinished(() => client.close());
    const texts = [];
    for (const id of [1, 2, 3, "4"])
      texts.push(textOf(await client.callTool({ name: "find", arguments: { id } })));
    expect(texts).toEqual([
      "order 1",
      expect.stringContaining("internal error"),
      "order 3",
      expect.stringContaining("`id`: expected number"),
    ]);

    await vi.waitUntil(() => logLines(output).length >= texts.length, { timeout: 20_000 });
    expect(logLines(output).map(({ args, outcome }) => [args.id, outcome])).toEqual([
      [1, "succeeded"],
      [2, "failed"],
      [3, "retried"],
      ["<string:1>", "failed"],
    ]);
  },
);
