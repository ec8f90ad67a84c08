import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { expect, onTestFinished, test } from "vitest";
import { startHttpServer } from "../support/http-server.js";
import { unknownChange } from "../support/oracle.js";
import { makeProject } from "../support/project.js";
import { runCheck } from "../support/run-check.js";
import { textOf } from "../support/stdio-server.js";

const IMPORTS = `import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { z } from "zod";
`;
const SERVER = `const server = new McpServer({ name: "a", version: "1" });\n`;
const OPEN = "const t = new StreamableHTTPServerTransport({}); await server.connect(t);";
const SERVE = `${OPEN} await t.handleRequest(req, res);`;
const route = (body = SERVE) => `app.post("/", async (req, res) => { ${body} });\n`;
const run = (code) => runCheck("no-shared-server", IMPORTS + code, { name: "server.js" });
const verdicts = (code) => run(code).findings.map((text) => text.replace(/^\d+ /, ""));

test("once fixed, two sessions are served, and share the module's state", async () => {
  const code = `import { createServer } from "node:http";
let calls = 0;
${SERVER}// Counts.

server.registerTool("count", { inputSchema: { step: z.number() } }, ({ step }) => ({
  content: [{ type: "text", text: \`total:
\${(calls += step)}\` }],
}));
const sessions = {};
const http = createServer(async (req, res) => {
  const known = sessions[req.headers["mcp-session-id"]];
  if (known) return known.handleRequest(req, res);
  const t = new StreamableHTTPServerTransport({ sessionIdGenerator: () => crypto.randomUUID(), onsessioninitialized: (id) => (sessions[id] = t) });
  await server.connect(t);
  await t.handleRequest(req, res);
}).listen(0, "127.0.0.1", () => console.error(\`listening on http://127.0.0.1:\${http.address().port}/\`));
`;
  const { output } = run(code);
  expect(output).toContain(`function createMcpServer() {\n  ${SERVER}  // Counts.\n\n  server.registerTool(`);
  expect(unknownChange("server.js", IMPORTS + code, output)).toBeUndefined();
  expect(run(code.replaceAll("\n", "\r\n")).output.replaceAll("\r\n", "\n")).toBe(output);

  const { url, stop } = await startHttpServer(makeProject({ "server.mjs": output }), ["server.mjs"]);
  onTestFinished(stop);
  for (const total of [1, 2]) {
    const client = new Client({ name: "test", version: "1" });
    onTestFinished(() => client.close());
    await client.connect(new StreamableHTTPClientTransport(url));
    expect(textOf(await client.callTool({ name: "count", arguments: { step: 1 } }))).toBe(`total:\n${total}`);
  }
}, 60_000);

test.each([
  SERVER + route(`await server.connect(new SSEServerTransport("/m", res));`),
  `${SERVER}async function open() { ${OPEN} return t; }\n${route("(await open()).handleRequest(req, res);")}`,
  `function add(s, db) { s.tool("a", () => db.all()); }\n${SERVER}add(server, db);\n${route()}`,
])("fixes %s", (code) => expect(verdicts(code)).toEqual(["shared fix"]));

test.each([
  `${SERVER}server.tool("a", withLock(save));\n${route()}`,
  `function add(s) { const notes = []; s.tool("a", () => notes); }\n${SERVER}add(server);\n${route()}`,
  `function add(s, notes) { s.tool("a", () => notes); }\n${SERVER}add(server, []);\n${route()}`,
  `function add(s, n) { s.tool("a", () => n++); }\n${SERVER}add(server, 0);\n${route()}`,
  `function add(s) { current = s; }\n${SERVER}add(server);\n${route()}`,
  `${SERVER}addTools(server);\n${route()}`,
  `${SERVER}const notes = [];\nserver.tool("a", list);\n${route()}`,
  `${SERVER}${route()}watch(() => server.sendToolListChanged());`,
  `${SERVER}${route()}export { server };`,
  `export ${SERVER}${route()}`,
  `${SERVER}let t;\n${route(`t = new SSEServerTransport("/m", res); await server.connect(t);`)}`,
  `import { server } from "./made-elsewhere.js";\n${route()}`,
  `export function serve(server) { ${route()} }`,
  `class App { serve() { ${route(SERVE.replace("server", "this.server"))} } }`,
])("reports, with no edit, %s", (code) => expect(verdicts(code)).toEqual(["shared"]));

test.each([
  route(SERVER + SERVE),
  route(SERVE.replace("server", "build()")),
  `let server;\n${route(`server = build(); ${SERVE}`)}`,
  `${SERVER}${OPEN}\n${route("await t.handleRequest(req, res);")}`,
  `${SERVER}async function main() { ${OPEN} ${route("await t.handleRequest(req, res);")} }`,
  SERVER + route(`await server.close(); ${SERVE}`),
  `${SERVER}let t;\n${route(`if (t) return busy(res); t = new SSEServerTransport("/m", res); await server.connect(t);`)}`,
  `async function serve(server, req, res) { ${SERVE} }`,
  `class Session { async serve(req, res) { ${SERVE.replace("server", "this.server")} } }`,
  `const server = { connect: (t) => build().connect(t) };\n${route()}`,
])("accepts %s", (code) => expect(verdicts(code)).toEqual([]));
