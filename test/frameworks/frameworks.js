// The servers in fixtures/frameworks, and what is particular to each.
const same = (...names) => Object.fromEntries(names.map((name) => [name, name]));

const NEST = same("@nestjs/common", "@nestjs/core", "reflect-metadata", "zod");
const SDK_1 = same("@modelcontextprotocol/sdk", "zod");
const SDK_2 = same("@modelcontextprotocol/server", "zod");
const HTTP = same("@modelcontextprotocol/node");

const REFUSED = /^The shop refused the token \[redacted\]$/i;
const EXPIRED = /^Sign in again: \[redacted\] has expired$/i;
const THROWN = { thrown: REFUSED, bug: /^The tool failed with an internal error\./ };
const FAILURES = { ...THROWN, caught: /^Lookup failed: The shop refused the token \[redacted\]$/i };

const newerTools = (body) => ({
  "src/newer.ts": `import type { FastMCP } from "fastmcp";\nexport function addNewerTools(server: FastMCP) {${body}}\n`,
});
const FASTMCP = {
  fixture: "fastmcp",
  healthy: ["string", "empty", "item", "result"],
  failures: { ...FAILURES, own_class: EXPIRED },
};

/**
 * `healthy` and `signals` name the tools whose replies must not change. `failures` has the text that each
 * other tool must answer with. With `refusesIn`, a failure is a JSON-RPC error whose message has that prefix.
 * With `inJson`, the text is the `message` of an error that the framework sends as JSON.
 */
export const FRAMEWORKS = {
  "fastmcp 1": { ...FASTMCP, packages: { fastmcp: "fastmcp-1", zod: "zod3" }, files: newerTools("") },
  "fastmcp 3": {
    ...FASTMCP,
    packages: { fastmcp: "fastmcp-3", zod: "zod" },
    files: newerTools(`server.addTool({ name: "void", execute: async () => {} });`),
    healthy: [...FASTMCP.healthy, "void"],
  },
  "fastmcp 4": {
    ...FASTMCP,
    packages: same("fastmcp", "zod"),
    healthy: [...FASTMCP.healthy, "void", "data"],
    failures: { ...FASTMCP.failures, thrown_with_schema: REFUSED },
  },
  "fastmcp on the edge": {
    fixture: "fastmcp-edge",
    packages: { ...same("fastmcp", "zod"), ...HTTP },
    healthy: ["string", "result"],
    failures: FAILURES,
    refusesIn: "MCP error -32603: Tool execution failed: ",
  },
  "mcp-handler": {
    fixture: "mcp-handler",
    packages: { ...same("mcp-handler"), ...SDK_2, ...HTTP },
    healthy: ["string", "data"],
    failures: FAILURES,
  },
  "ext-apps": {
    fixture: "ext-apps",
    packages: { ...same("@modelcontextprotocol/ext-apps"), ...SDK_2 },
    healthy: ["string", "data"],
    failures: FAILURES,
  },
  tmcp: {
    fixture: "tmcp",
    packages: same("tmcp", "@tmcp/adapter-zod", "@tmcp/transport-stdio", "zod"),
    healthy: ["string", "data"],
    failures: FAILURES,
    asks: "ask",
  },
  "mcp-framework": {
    fixture: "mcp-framework",
    packages: { ...same("mcp-framework"), zod: "mcp-framework/node_modules/zod" },
    healthy: ["string", "number", "data", "item"],
    failures: FAILURES,
  },
  xmcp: {
    fixture: "xmcp",
    packages: same("xmcp", "@xmcp-dev/compiler", "zod"),
    bundled: "dist/stdio.js",
    healthy: ["string", "number", "data"],
    failures: FAILURES,
    untouched: ["xmcp.config.ts", "src/tools/greeting.ts"],
  },
  "mcp-nest 1": {
    fixture: "mcp-nest-1",
    packages: { ...NEST, ...SDK_1, "@rekog/mcp-nest": "mcp-nest-1" },
    healthy: ["string", "data", "result"],
    signals: ["signal"],
    failures: { ...FAILURES, flagged: /^No such order$/, own_class: EXPIRED },
  },
  "mcp-nest 2": {
    fixture: "mcp-nest-2",
    packages: { ...NEST, ...same("@rekog/mcp-nest", "@nestjs/microservices") },
    healthy: ["string", "data", "result", "guarded", "context_first"],
    failures: {
      ...FAILURES,
      // Nest hides any error but an RpcException, unless the author adds a filter.
      thrown: /^Internal server error$/,
      bug: /^Internal server error$/,
      flagged: /^No such order$/,
      own_class: EXPIRED,
    },
  },
  "mcp-use": {
    fixture: "mcp-use",
    packages: { ...same("mcp-use", "zod"), ...HTTP },
    healthy: ["string", "data", "slow"],
    failures: { ...FAILURES, flagged: /^No such order$/ },
  },
  "mcp-lite": {
    fixture: "mcp-lite",
    packages: { ...same("mcp-lite", "zod"), ...HTTP },
    healthy: ["string", "data", "typed", "slow"],
    failures: FAILURES,
  },
  Mastra: {
    fixture: "mastra",
    packages: same("@mastra/core", "@mastra/mcp", "zod"),
    healthy: ["string", "data", "slow"],
    failures: FAILURES,
    inJson: true,
    newestProtocol: true,
    untouched: ["src/agent-tools.ts"],
  },
  "the Claude Agent SDK": {
    fixture: "claude-agent-sdk",
    packages: { ...same("@anthropic-ai/claude-agent-sdk"), ...SDK_1 },
    healthy: ["string", "data"],
    failures: FAILURES,
  },
  "task tools": {
    fixture: "tasks",
    packages: SDK_1,
    healthy: ["string"],
    failures: {
      ...THROWN,
      thrown: /^The shop refused the token \[redacted\]\nThis call had no arguments\. The tool takes `id`\.$/,
    },
    task: "string",
  },
  fallbackRequestHandler: {
    fixture: "fallback",
    packages: SDK_1,
    healthy: ["string"],
    signals: ["signal"],
    failures: FAILURES,
  },
};
