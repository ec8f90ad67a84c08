import { once } from "node:events";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ErrorCode } from "@modelcontextprotocol/sdk/types.js";

/** Starts the example server and connects the SDK's client to it over stdio. */
export async function startSession(project, shop, { nodeArgs = [], env = {} } = {}) {
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [...nodeArgs, "index.js"],
    cwd: project,
    env: { SHOP_URL: shop.url, SHOP_API_KEY: "s3cr3t-shop-key", ...env },
    stderr: "pipe",
  });
  let stderr = "";
  transport.stderr.setEncoding("utf8").on("data", (chunk) => (stderr += chunk));
  const ended = once(transport.stderr, "end");
  const client = new Client({ name: "demo", version: "1.0.0" });
  await client.connect(transport);

  return {
    /** What the client saw: a `verdict`, and the reply's `text` if there was one. */
    async call(name, args, timeout) {
      try {
        const result = await client.callTool({ name, arguments: args }, undefined, { timeout });
        return { verdict: result.isError ? "error" : "success", text: result.content[0]?.text ?? "" };
      } catch (error) {
        if (error.code === ErrorCode.RequestTimeout) return { verdict: "silence", text: "no reply came" };
        return { verdict: "error", text: error.message };
      }
    },
    isAlive: () => client.ping().then(Boolean, () => false),
    /** Ends the server, and resolves to all that it wrote to stderr. */
    async stop() {
      await client.close();
      await ended;
      return stderr;
    },
  };
}
