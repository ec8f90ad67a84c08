/** The smallest server that a migration changes. It is valid JavaScript and TypeScript. */
export const BARE_SERVER = `import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";

const server = new McpServer({ name: "bare", version: "1.0.0" });
server.registerTool("ping", {}, async () => ({ content: [{ type: "text", text: "pong" }] }));
void server.connect(new StdioServerTransport());
`;

export const BARE_COMMONJS_SERVER = BARE_SERVER.replace(/import (.*) from (.*);/g, "const $1 = require($2);");

export const MODULE_PACKAGE = { name: "bare", version: "1.0.0", type: "module" };
