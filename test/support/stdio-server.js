import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { onTestFinished } from "vitest";

/**
 * Starts `node …args` in a project and connects a real client over stdio, until the current test ends.
 * `stop()` ends it sooner, and resolves once all of its stderr has been read.
 */
export async function connect(project, args, env = {}) {
  const transport = new StdioClientTransport({
    command: process.execPath,
    args,
    cwd: project,
    env: { MCP_HARDEN_LOG: "stderr", ...env },
    stderr: "pipe",
  });
  let stderr = "";
  transport.stderr.setEncoding("utf8").on("data", (chunk) => (stderr += chunk));
  const ended = new Promise((resolve) => transport.stderr.on("end", resolve));
  const client = new Client({ name: "test", version: "1.0.0" });
  onTestFinished(() => client.close());
  await client.connect(transport).catch((error) => {
    throw new Error(`The server did not start:\n${stderr}`, { cause: error });
  });
  return {
    client,
    call: (name, args = {}) => client.callTool({ name, arguments: args }),
    stderr: () => stderr,
    /** The `tool_call` log lines so far. */
    calls: () => logLines(stderr).filter(({ event }) => event === "tool_call"),
    stop: () => client.close().then(() => ended),
  };
}

/** The runtime's whole log lines in a server's stderr. */
export function logLines(stderr) {
  return Array.from(stderr.matchAll(/^\{"time".*(?=\n)/gm), ([line]) => JSON.parse(line));
}

export function textOf(result) {
  return result.content.map(({ text }) => text).join("\n");
}
