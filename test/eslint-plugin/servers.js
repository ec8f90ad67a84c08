export const HEAD = `import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";

const server = new McpServer({ name: "orders", version: "1.0.0" });
`;

export const tool = (name) => `server.tool("${name}", async (): Promise<any> => ({ content: [] }));\n`;

/**
 * A server that needs all five runtime names. Each handler is declared far from its registration, so that
 * every fix overlaps every other, and all of them share a helper with a catch of its own.
 */
export function tangledServer(count) {
  const names = Array.from({ length: count }, (_, index) => `tool${index}`);
  const handler = (name) => `async function ${name}({ id }: any) {
  if (!id) return { content: [{ type: "text", text: "Error: id is required" }] };
  try {
    return await lookUp(id);
  } catch (error) {
    return { content: [{ type: "text", text: \`Error: \${error}\` }] };
  }
}
`;
  return `import pg from "pg";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
${HEAD}const db = new pg.Client();

async function lookUp(id: string) {
  try {
    return { content: [{ type: "text", text: String(await db.query("select $1", [id])) }] };
  } catch (error) {
    return { content: [{ type: "text", text: "Lookup failed" }], isError: true };
  }
}
${names.map(handler).join("")}
${names.map((name) => `server.tool("${name}", ${name});\n`).join("")}
async function main() {
  await db.connect();
  await server.connect(new StdioServerTransport());
}
main().catch(console.error);
`;
}
