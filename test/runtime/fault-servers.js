// The servers of fixtures/faults, on each SDK and transport, with a real client.
import fs from "node:fs";
import path from "node:path";
import * as v2 from "@modelcontextprotocol/client";
import { StdioClientTransport as V2StdioTransport } from "@modelcontextprotocol/client/stdio";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { startHttpServer } from "../support/http-server.js";
import { copyProject, ROOT } from "../support/project.js";

const INFO = { name: "test", version: "1.0.0" };
const NODE = { command: process.execPath, args: [] };

/** A copy of the fixture. With `alias`, its `@modelcontextprotocol/sdk` is that older release. */
export function faultProject(alias) {
  const project = copyProject("fixtures/faults");
  if (!alias) return project;
  const sdk = path.join(ROOT, "node_modules", alias);
  fs.mkdirSync(path.join(project, "node_modules/@modelcontextprotocol"), { recursive: true });
  fs.symlinkSync(sdk, path.join(project, "node_modules/@modelcontextprotocol/sdk"), "junction");
  fs.symlinkSync(path.join(ROOT, "node_modules/zod3"), path.join(project, "node_modules/zod"), "junction");
  return project;
}

/** `modern` speaks protocol 2026-07-28, with the v2 client. `platform` stands in for Node. */
export async function startFaultServer(project, { entry, mode, modern = false, platform = NODE, env: own }) {
  const { command } = platform;
  const args = [...platform.args, entry, mode];
  const env = { ...platform.env, ...own };
  const client = modern
    ? new v2.Client(INFO, { versionNegotiation: { mode: { pin: "2026-07-28" } } })
    : new Client(INFO);
  let transport, http;
  let stderr = "";
  if (mode === "stdio") {
    const Transport = modern ? V2StdioTransport : StdioClientTransport;
    transport = new Transport({
      command,
      args,
      cwd: project,
      env: { MCP_HARDEN_LOG: "stderr", ...env },
      stderr: "pipe",
    });
    transport.stderr.setEncoding("utf8").on("data", (chunk) => (stderr += chunk));
  } else {
    http = await startHttpServer(project, args, { env, command });
    transport = new (modern ? v2.StreamableHTTPClientTransport : StreamableHTTPClientTransport)(http.url);
  }
  await client.connect(transport);
  return {
    stderr: () => http?.stderr() ?? stderr,
    call: (name, args, options) =>
      modern
        ? client.callTool({ name, arguments: args }, options)
        : client.callTool({ name, arguments: args }, undefined, options),
    stop: () => client.close().then(() => http?.stop()),
  };
}
