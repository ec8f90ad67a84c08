// The server under measurement: `server.js <wrapper> stdio|http`. It answers each IPC message with its use
// of CPU and, when run with --expose-gc, of the heap.
import { createServer } from "node:http";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { z } from "zod";
import { WRAPPERS } from "./wrappers.js";

const [wrapperName, mode] = process.argv.slice(2);
const wrapper = await WRAPPERS[wrapperName]();
const text = (text) => ({ content: [{ type: "text", text }] });
const MEGABYTE = "A line of a large file.\n".repeat(43_691);

const FAULTS = [
  (id) => Promise.reject(new Error(`No order ${id}`)),
  () => Promise.reject(null),
  () => undefined,
  () => ({ ...text("counted"), _meta: { count: 1n } }),
  () => Promise.reject(Object.assign(new Error("read ECONNRESET"), { code: "ECONNRESET" })),
];

const TOOLS = {
  find: async ({ id }) => text(`order ${id}`),
  fail: async ({ id }) => {
    throw new Error(`No order ${id}`);
  },
  crash: async ({ order }) => text(order.name),
  read: async () => text(MEGABYTE),
  spin: async ({ id }) => {
    for (let step = 0; step < 1000; step++) await step;
    return text(`order ${id}`);
  },
  fault: async ({ id }) => FAULTS[id % FAULTS.length](id),
  wait: (_args, { signal }) => new Promise((_resolve, reject) => signal.addEventListener("abort", reject)),
};

function buildServer(tools) {
  const server = wrapper.server(new McpServer({ name: "orders", version: "1.0.0" }));
  for (const [name, handler] of tools) {
    server.registerTool(name, { inputSchema }, wrapper.handler(name, handler));
  }
  return server;
}

// Shared, so that the bare server's time is not padded with building schemas.
const inputSchema = z.object({ id: z.number(), query: z.string().optional() });

process.on("message", () => {
  globalThis.gc?.();
  const { user, system } = process.cpuUsage();
  process.send({ cpu: user + system, heap: process.memoryUsage().heapUsed });
});

if (mode === "stdio") {
  await buildServer(Object.entries(TOOLS)).connect(new StdioServerTransport());
  process.send({});
} else {
  const tools = Array.from({ length: 50 }, (_, index) => [index ? `tool_${index}` : "find", TOOLS.find]);
  const http = createServer(async (request, response) => {
    const transport = new StreamableHTTPServerTransport({ enableJsonResponse: true });
    response.on("close", () => transport.close());
    await buildServer(tools).connect(transport);
    await transport.handleRequest(request, response);
  });
  http.listen(0, "127.0.0.1", () => process.send({ port: http.address().port }));
}
