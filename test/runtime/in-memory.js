// Hardened servers in this process, behind a real client.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { beforeEach, onTestFinished, vi } from "vitest";
import { harden, hardenServer } from "../../runtime/index.ts";
import { logLines, textOf } from "../support/stdio-server.js";

export const INFO = { name: "test", version: "1.0.0" };
// Retries are budgeted by the server's name, so each test has a name of its own.
let tests = 0;
beforeEach(() => void (INFO.name = `test-${++tests}`));

export const text = (text) => ({ content: [{ type: "text", text }] });
export const reset = () => Object.assign(new Error("read ECONNRESET"), { code: "ECONNRESET" });
export const throwing = (error) => () => Promise.reject(error);

/** Hardens and connects `server`. `call` resolves to the reply, its text and the call's log line. */
export async function serve(server, { stateless = false, ...options } = {}) {
  const events = [];
  hardenServer(server, { log: (event) => events.push(event), ...options });
  const [near, far] = InMemoryTransport.createLinkedPair();
  // A client that has a session skips `initialize`, so the server sees what one built per request does.
  if (stateless) near.sessionId = "resumed";
  const client = new Client(INFO, { capabilities: { elicitation: {} } });
  await server.connect(far);
  await client.connect(near);
  onTestFinished(() => client.close());

  const lines = () => events.filter(({ event }) => event === "tool_call");
  const call = async (args = {}, { name = "tool", ...options } = {}) => {
    const reply = await client.callTool({ name, arguments: args }, undefined, options);
    // The line follows once the transport has reported the reply as sent.
    await new Promise((resolve) => process.nextTick(resolve));
    return { reply, text: textOf(reply), line: lines().at(-1) };
  };
  return { client, events, lines, call, server };
}

/** An `McpServer` with one tool, named `tool`. */
export function serveTool(handler, { config = { inputSchema: {} }, options, serverOptions } = {}) {
  const server = new McpServer(INFO);
  server.registerTool("tool", config, harden("tool", handler, options));
  return serve(server, serverOptions);
}

/** A low-level `Server`, whose `handler` gets the arguments and the tool's name. */
export function serveDispatcher(tools, handler, serverOptions = undefined) {
  const server = new Server(INFO, { capabilities: { tools: { listChanged: true } } });
  server.setRequestHandler(ListToolsRequestSchema, typeof tools === "function" ? tools : () => ({ tools }));
  server.setRequestHandler(
    CallToolRequestSchema,
    harden(({ params }) => handler(params.arguments, params.name)),
  );
  return serve(server, serverOptions);
}

/** For `harden` alone, which logs to stderr. Returns a function that gives the events so far. */
export function captureLog() {
  const write = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  onTestFinished(() => write.mockRestore());
  return () => logLines(write.mock.calls.map(([chunk]) => chunk).join(""));
}
