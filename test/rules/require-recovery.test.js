import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { runCheck } from "../support/run-check.js";

const run = (code, options) => runCheck("require-recovery", code, options);
const V1 = `import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";\n`;
const withSdk = { "package.json": { dependencies: { "@modelcontextprotocol/sdk": "1" } } };

/** The output without its imports, which runtime-import.test.js covers. */
const bodyOf = (code, options) => run(code, options).output.replace(/^.*(?:\bfrom "|require\(").*\n+/gm, "");
const onServer = (code, options) =>
  bodyOf(`${V1}declare const server: McpServer;\n${code}`, options).replace(/^declare.*\n/, "");

describe("wraps the handler of", () => {
  test.each([
    [`server.tool("a", async () => r);`, `server.tool("a", harden("a", async () => r));`],
    [`server.tool("a", "about", {}, {}, handle);`, `server.tool("a", "about", {}, {}, harden("a", handle));`],
    [
      `server.registerTool(t.name, t, t.run.bind(t));`,
      `server.registerTool(t.name, t, harden(t.name, t.run.bind(t)));`,
    ],
    ["server.tool(`${prefix}_a`, h);", "server.tool(`${prefix}_a`, harden(`${prefix}_a`, h));"],
    [`server.tool(nextName(), h);`, `server.tool(nextName(), harden(h));`],
    [`server.tool("a", (async () => r) as any);`, `server.tool("a", (harden("a", async () => r)) as any);`],
    [`server.tool("a", h as any);`, `server.tool("a", harden("a", h) as any);`],
    [
      `(server.registerTool as Loose)("a", {}, h);`,
      `(server.registerTool as Loose)("a", {}, harden("a", h));`,
    ],
    [`server?.tool("a", metered(h));`, `server?.tool("a", harden("a", metered(h)));`],
    [
      `server.server.setRequestHandler("tools/call", h);`,
      `server.server.setRequestHandler("tools/call", harden(h));`,
    ],
    [
      `const add = server.tool.bind(server);\nadd("a", h);`,
      `const add = server.tool.bind(server);\nadd("a", harden("a", h));`,
    ],
    [
      `const t = server.tool("a", h);\nt.update({ callback: () => r });`,
      `const t = server.tool("a", harden("a", h));\nt.update({ callback: harden(() => r) });`,
    ],
    [
      `server.experimental.tasks.registerToolTask("a", {}, { createTask, getTask });`,
      `server.experimental.tasks.registerToolTask("a", {}, { createTask: harden("a", createTask, { rethrow: true }), getTask });`,
    ],
    [
      `server.server.fallbackRequestHandler = (r) => r.method === "tools/call" && go(r);`,
      `server.server.fallbackRequestHandler = harden((r) => r.method === "tools/call" && go(r));`,
    ],
  ])("%s", (code, expected) => expect(onServer(code)).toBe(expected));
});

describe("the handler's place", () => {
  const inScript = (code) =>
    run(`${V1}export function add(a, b, c, t, handler) { const s = new McpServer(); ${code} }`, {
      name: "server.js",
      strict: false,
    });
  const WRAP = "const wrap = (run) => (args) => run(args);";

  test.each([
    [`${WRAP} s.tool("a", "about", {}, wrap(b), c ? { c } : undefined);`, `harden("a", wrap(b)), c ?`],
    [`s.tool("a", b, () => r, c);`, `harden("a", () => r), c)`],
    [`s.tool("a", {}, b, { title: "A" });`, `harden("a", b), {`],
    [`s.tool(t.name, t.about, t.schema, t.handler);`, `harden(t.name, t.handler))`],
    [`s.tool(...a, () => r);`, `harden(() => r))`],
    [`s.registerTool("a", b, c, t);`, `harden("a", c), t)`],
  ])("is found in %s", (code, expected) => expect(inScript(code).output).toContain(expected));

  test.each([
    `s.tool("a", a, b, c);`,
    `s.tool("a", a, handler, c);`,
    `s.tool("a", a, handler, hintsFor(b));`,
    `s.tool("a", {}, b ? () => r : undefined);`,
    `s.registerTool("a", {}, b && handler);`,
    `s.registerTool("a", {}, t?.handler);`,
    `const maybe = b ? handler : null; s.registerTool("a", {}, maybe);`,
    `s.tool("a", {}, null).update({ callback: handler });`,
    `if (a === "tools/call") s.server.fallbackRequestHandler = t.previous;`,
  ])("is in doubt in %s", (code) => {
    const { findings, suggested } = inScript(code);
    expect(findings).toEqual(["2 unsure"]);
    expect(suggested).not.toContain("harden");
  });

  test.each([`s.tool("a", {}, undefined);`, `s.server.fallbackRequestHandler = undefined; // tools/call`])(
    "is empty in %s",
    (code) => expect(inScript(`${code}\n`).findings).toEqual([]),
  );
});

test("whatever data surrounds a handler, only the one that the SDK takes is wrapped", () => {
  const maybe = (...codes) => fc.constantFrom(undefined, ...codes);
  const argumentLists = fc.tuple(
    maybe('"about"', "t.about"),
    maybe("{}", "t.schema"),
    fc.constantFrom("() => 1", "t.handler", "t.go", "wrap(t.go)", "t.about ? t.go : undefined"),
    maybe("{}", "t.hints", "t.absent", "t.hints ? {} : undefined"),
  );
  const t = { about: "about", schema: {}, hints: { title: "A" }, handler: () => 1, go: () => 1 };
  let wrapped = 0;
  const wrapsOnlyHandler = (args) => {
    const code = `const wrap = (run) => () => run(); return new McpServer({}).tool("a", ${args.filter(Boolean)});`;
    const body = bodyOf(`${V1}export function add(t) { ${code} }`, { name: "server.js", strict: false });
    const seen = [];
    const harden = (_name, handler) => (seen.push(handler), handler);
    const add = new Function("McpServer", "harden", body.replace("export", "return"))(McpServer, harden);
    const { handler } = add(t);
    expect(seen).toEqual(seen.length > 0 ? [handler] : []);
    wrapped += seen.length;
  };
  fc.assert(fc.property(argumentLists, wrapsOnlyHandler), { seed: 1, numRuns: 200 });
  expect(wrapped).toBeGreaterThan(50);
}, 60_000);

describe("an untyped parameter in another file", () => {
  const TOOLS = `export function add(app) { app.tool("a", {}, (args) => work(args)); }`;
  const findingsWith = (caller, code = TOOLS) =>
    run(code, {
      name: "lib/tools.js",
      files: {
        ...withSdk,
        "lib/all.js": `export * from "./tools.js";`,
        "index.js": `${V1}import { add } from "./lib/all.js"; const real = new McpServer(); ${caller}`,
      },
    }).findings;

  test.each([
    ["add(real);"],
    ["function setUp(target) { add(target); } setUp(real);"],
    ["for (const register of [add]) register(real);"],
    ["add({ db, app: real });", TOOLS.replace("add(app)", "add({ app })")],
    ["add({ db, app: real });", TOOLS.replace("app.tool", "app.app.tool")],
    ["new add(real);", `export class add { constructor(s) { this.s = s; } go() { this.s.tool("a", h); } }`],
  ])("is a server after %s", (...given) => expect(findingsWith(...given)).toEqual(["1 handler fix"]));

  test.each([
    ["add(real); add({ tool(name, schema, run) { commands[name] = run; } });", ["1 handler suggestion"]],
    ["add(real); add(other());", ["1 handler suggestion"]],
    ["add({ tool() {} });", []],
  ])("is not surely one after %s", (caller, expected) => expect(findingsWith(caller)).toEqual(expected));
});

describe("finds a server that is", () => {
  test.each([
    ["a typed parameter", `export function add(s: McpServer) { s.tool("a", h); }`],
    [
      "a destructured parameter",
      `interface Deps { mcp: McpServer }\nfunction add({ mcp }: Deps) { mcp.tool("a", h); }`,
    ],
    ["part of a type", `function add(s: Pick<McpServer, "tool">) { s.tool("a", h); }`],
    ["a constrained type", `function add<S extends McpServer>(s: S) { s.tool("a", h); }`],
    ["a cast", `(anything as unknown as McpServer).tool("a", h);`],
    ["a field", `class App { #s: McpServer; add() { this.#s.tool("a", h); } }`],
    [
      "a parameter property",
      `class App { constructor(private s: McpServer) {} add() { this.s.tool("a", h); } }`,
    ],
    ["an inherited field", `class A { s!: McpServer }\nclass B extends A { add() { this.s.tool("a", h); } }`],
    ["a subclass", `class Mine extends McpServer { add() { this.tool("a", h); } }`],
    ["a function's result", `function get(): McpServer { return cache; }\nget().tool("a", h);`],
  ])("%s", (_, code) => {
    expect(run(V1 + code).output).toContain(`tool("a", harden("a", h))`);
  });

  test.each([
    ["a barrel", `import { McpServer } from "./sdk/index.js";\nnew McpServer().tool("a", h);`],
    ["another file's constant", `import { app } from "./app.js";\napp.tool("a", h);`],
    ["a tsconfig path", `import { app } from "@/app";\napp.tool("a", h);`],
    ["a workspace package", `import { shared } from "@acme/core";\nshared.tool("a", h);`],
    ["a dynamic import", `const { app } = await import("./app.js");\napp.tool("a", h);`],
  ])("behind %s", (_, code) => {
    const files = {
      "package.json": { workspaces: ["packages/*"] },
      "tsconfig.json": { compilerOptions: { paths: { "@/*": ["./*"] } } },
      "sdk/index.ts": `export * from "./index.js";\nexport * from "./v1.js";`,
      "sdk/v1.ts": `export { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";`,
      "app.ts": `${V1}export const app = new McpServer();`,
      "packages/core/package.json": { name: "@acme/core", main: "dist/index.js" },
      "packages/core/src/index.ts": `${V1}export const shared = new McpServer();`,
    };
    expect(run(code, { files }).output).toContain(`tool("a", harden("a", h))`);
  });

  test("in compiled CommonJS", () => {
    const code = `const index_js_1 = require("@modelcontextprotocol/sdk/server/index.js");
const types_js_1 = require("@modelcontextprotocol/sdk/types.js");
const s = new index_js_1.Server({});
s.setRequestHandler(types_js_1.ListToolsRequestSchema, list);
s.setRequestHandler(types_js_1.CallToolRequestSchema, call);`;
    expect(bodyOf(code, { name: "server.cjs" })).toBe(`const s = hardenServer(new index_js_1.Server({}));
s.setRequestHandler(types_js_1.ListToolsRequestSchema, list);
s.setRequestHandler(types_js_1.CallToolRequestSchema, harden(call));`);
  });

  test("an untyped parameter, and edits only if the handler returns a tool result", () => {
    const code = `export function add(server) {
  server.tool("a", () => ({ content: [{ type: "text", text: "hi" }] }));
  server.tool("b", () => "hi");
}`;
    expect(run(code, { name: "tools.js", files: withSdk }).findings).toEqual([
      "2 handler fix",
      "3 handler suggestion",
    ]);
    expect(run(code, { name: "tools.js" }).findings).toEqual([]);
  });
});

describe("leaves alone", () => {
  test.each([
    ["another library's tool()", `import { tool } from "ai";\ntool("a", h);\ntool({ execute: h });`],
    [
      "another library's server",
      `import { Server } from "socket.io";\nconst server = new Server();\nserver.tool("a", h);`,
    ],
    ["a shadowed name", `${V1}function f(McpServer) { const s = new McpServer(); s.tool("a", h); }`],
    [
      "prompts and resources",
      `${V1}declare const s: McpServer;\ns.prompt("a", h);\ns.resource("a", "b", h);`,
    ],
    [
      "a fallback that serves no tools",
      `${V1}declare const s: McpServer;\ns.server.fallbackRequestHandler = h;`,
    ],
    [
      "what is hardened by hand",
      `${V1}import * as rt from "mcp-harden/runtime";
const s = new McpServer();
rt.hardenServer(s);
const safe = (h) => rt.harden(h);
const b = rt.harden("b", h);
s.tool("a", safe(h));
s.tool("b", b);
s.tool("c", metered(rt.harden("c", h)));`,
    ],
  ])("%s", (_, code) => expect(run(code, { files: withSdk }).findings).toEqual([]));

  test("a team's own wrapper", () => {
    const code = `${V1}declare const s: McpServer;\ns.tool("a", guard.safely(h));`;
    expect(run(code, { wrappers: ["safely"] }).findings).toEqual([]);
    expect(run(code, { wrappers: ["guard.safely"] }).findings).toEqual([]);
    expect(run(code, { wrappers: ["other.safely", "ard.safely"] }).findings).toEqual(["3 handler fix"]);
    expect(run(code).findings).toEqual(["3 handler fix"]);
  });

  test("the callers of a facade, which is wrapped where it meets the SDK", () => {
    const code = `${V1}class Facade {
  constructor(private sdk: McpServer) {}
  tool(name: string, h: Handler) { this.sdk.tool(name, metered(h)); }
}
function add(server: Facade) { server.tool("a", h); }`;
    expect(run(code, { files: withSdk }).findings).toEqual(["4 handler fix"]);
  });
});

describe("frameworks", () => {
  const FAST = `import { FastMCP } from "fastmcp";\nconst s = new FastMCP();\n`;
  test.each([
    [`s.addTool({ name: "a", execute: h });`, `s.addTool({ name: "a", execute: harden("a", h) });`],
    [
      `s.addTools([{ name: "a", async execute(x) { return x; } }]);`,
      `s.addTools([{ name: "a", execute: harden("a", async function (x) { return x; }) }]);`,
    ],
    [
      `const t = { name: "a", execute };\ns.addTool(t);\ns.addTool(t);`,
      `const t = { name: "a", execute: harden("a", execute) };\ns.addTool(t);\ns.addTool(t);`,
    ],
    [
      `const add = (t) => s.addTool(t);\nadd({ name: "a", execute: h });`,
      `const add = (t) => s.addTool({ ...t, execute: harden(t.name, t.execute) });\nadd({ name: "a", execute: h });`,
    ],
  ])("fastmcp: %s", (code, expected) =>
    expect(bodyOf(FAST + code)).toBe(`const s = new FastMCP();\n${expected}`),
  );

  test("fastmcp: no edit that could lose a prototype or the type of this", () => {
    const code = `${FAST}for (const t of tools) s.addTool(t);\ns.addTool({ name: "a", execute() { return this.name; } });`;
    expect(run(code).findings).toEqual(["3 handler suggestion", "4 handler"]);
  });

  describe("tools that are registered in a loop", () => {
    const literals = Array.from({ length: 20 }, (_, index) => `{ name: "t${index}", execute: h }`).join(", ");
    const files = {
      "lists.ts": `export const plain: Tool[] = [${literals}];
export const mixed = [${literals}, new Search()];
export const grown = [${literals}]; grown.push(new Search());
export const circular = [...circular];`,
    };
    const LISTS = `import { plain, mixed, grown, circular } from "./lists.js"; ${FAST}`;

    test.each([
      ["fix", `for (const t of plain) s.addTool(t);`],
      ["fix", `[...plain, { name: "a", execute: h }].forEach((t) => s.addTool(t));`],
      ["suggestion", `for (const t of mixed) s.addTool(t);`],
      ["suggestion", `for (const t of grown) s.addTool(t);`],
      ["suggestion", `for (const t of circular) s.addTool(t);`],
      ["suggestion", `for (const t of [...plain, ...load()]) s.addTool(t);`],
      ["suggestion", `plain.push(new Search()); for (const t of plain) s.addTool(t);`],
      ["suggestion", `for (let t of plain) { t = new Search(t); s.addTool(t); }`],
    ])("%s for %s", (outcome, code) =>
      expect(run(LISTS + code, { files }).findings).toEqual([`3 handler ${outcome}`]),
    );

    test.each([
      ["fix", `({ content: [{ type: "text", text: "a" }] })`],
      ["suggestion", `({ rows: [] })`],
    ])("%s on an untyped server, when a handler returns %s", (outcome, returned) => {
      const tool = { "a.js": `module.exports = { name: "a", handler: async () => ${returned} };` };
      const code = `const all = [require("./a")];
exports.add = (server) => { for (const { name, handler } of all) server.registerTool(name, {}, handler); };
exports.again = (server) => all.forEach((t) => server.registerTool(t.name, {}, t.handler));`;
      expect(run(code, { name: "tools.js", files: { ...withSdk, ...tool } }).findings).toEqual([
        `2 handler ${outcome}`,
        `3 handler ${outcome}`,
      ]);
    });
  });

  test("fastmcp: an object whose handler other code calls stays as it is", () => {
    const code = `const t = { name: "a", execute: h };\ncron(() => t.execute({}));\n`;
    expect(bodyOf(`${FAST}${code}s.addTool(t);`)).toContain(
      `${code}s.addTool({ ...t, execute: harden(t.name, t.execute) });`,
    );
  });

  const USE = `import { MCPServer } from "mcp-use";\nconst s = new MCPServer();\n`;
  const LITE = `import { McpServer } from "mcp-lite";\nconst s = new McpServer();\n`;
  const AGENT = `import { tool as define } from "@anthropic-ai/claude-agent-sdk";\n`;
  test.each([
    [`${USE}s.tool({ name: "a" }, h);`, `harden("a", h))`],
    [`${USE}s.tool(options, h);`, `harden(options.name, h))`],
    [`${USE}s.tool({ name: "a", cb: () => r });`, `cb: harden("a", () => r)`],
    [`${USE}s.use("mcp:*", audit); s.tool({ name: "a" }, h);`, `harden("a", h, { rethrow: "thrown" })`],
    [`${LITE}s.tool("a", { handler: h }).tool("b", { handler });`, `handler: harden("b", handler) }`],
    [`${LITE}const t = { handler }; s.tool(name, t);`, `{ ...t, handler: harden(name, t.handler) }`],
    [`${LITE}s.onError(map); s.tool("a", { handler: h });`, `harden("a", h, { rethrow: "thrown" })`],
    [`${AGENT}define(t.name, t.about, t.schema, t.go, extras);`, `harden(t.name, t.go), extras)`],
  ])("%s", (code, expected) => expect(run(code).output).toContain(expected));

  test.each([
    ["tools: { read }", ["2 handler fix"]],
    ["tools: { files: read, ...more }", ["2 handler fix"]],
    ["tools: all", ["2 handler fix"]],
    ["tools: pick(read)", ["2 handler suggestion"]],
    ["tools: { write }", []],
  ])("Mastra: a tool counts by the server's list, with %s", (options, expected) => {
    const code = `import { createTool } from "@mastra/core/tools";
export const read = createTool({ id: "read", execute: async () => 1 });`;
    const index = `import { MCPServer } from "@mastra/mcp"; import { read } from "./tools.js";
import * as all from "./tools.js"; new Agent({ tools: { read } }); new MCPServer({ ${options} });`;
    expect(run(code, { name: "tools.ts", files: { "index.ts": index } }).findings).toEqual(expected);
  });

  test("Mastra: a handler whose context would lose its type is wrapped after the tool", () => {
    const tool = `export const a = createTool({ id: "a", execute: async (input, context) => 1 });\n`;
    const code = `import { createTool } from "@mastra/core/tools";
import { MCPServer } from "@mastra/mcp";
${tool}new MCPServer({ tools: { a } });`;
    expect(run(code).output).toContain(`${tool}a.execute &&= harden("a", a.execute, { rethrow: true });\n`);
  });

  test("mcp-lite: a context with no type waits for one, unless a schema picks the overload", () => {
    const findingsWith = (schema) =>
      run(`import { z } from "zod"; ${LITE}s.tool("a", { ${schema} handler: (args, context) => r });`)
        .findings;
    expect(findingsWith(`inputSchema: { type: "object" },`)).toEqual(["3 untyped"]);
    expect(findingsWith("inputSchema: z.object({}),")).toEqual(["3 handler fix"]);
  });

  test("mcp-handler", () => {
    const code = `import { createMcpHandler } from "mcp-handler";
export const GET = createMcpHandler((server) => {
  // tools
  server.registerTool("a", {}, h);
});`;
    expect(bodyOf(code)).toBe(`export const GET = createMcpHandler((server) => {
  hardenServer(server);
  // tools
  server.registerTool("a", {}, harden("a", h));
});`);
  });

  test("tmcp and ext-apps", () => {
    const code = `import { McpServer } from "tmcp";
import { defineTool } from "tmcp/tool";
import { registerAppTool } from "@modelcontextprotocol/ext-apps/server";
new McpServer().tool({ name: "a" }, h);
defineTool({ name: "b" }, h);
registerAppTool(server, "c", {}, h);`;
    expect(bodyOf(code)).toBe(`new McpServer().tool({ name: "a" }, harden("a", h));
defineTool({ name: "b" }, harden("b", h));
registerAppTool(server, "c", {}, harden("c", h));`);
  });

  test("mcp-framework, through a base class", () => {
    const files = {
      "package.json": { dependencies: { "mcp-framework": "0" } },
      "base.ts": `import { MCPTool } from "mcp-framework";\nexport abstract class Base extends MCPTool {}`,
    };
    const code = `import { Base } from "./base.js";\nclass A extends Base {\n  name = "a";\n  async execute() {}\n}`;
    expect(bodyOf(code, { files })).toBe(`class A extends Base {
  name = "a";
  async execute() {}
  static { A.prototype.execute = harden("a", A.prototype.execute, { rethrow: true }); }
}`);
  });

  test("a task tool with a schema waits for its parameters' types", () => {
    const outputFor = (parameter) =>
      run(`import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
new McpServer({}).experimental.tasks.registerToolTask("a", { inputSchema }, { createTask: (${parameter}) => {} });`)
        .output;
    expect(outputFor("args")).toContain("createTask: (args) =>");
    expect(outputFor("args: Args")).toContain("createTask: harden(");
  });

  test("mcp-nest", () => {
    const code = `import { Tool } from "@rekog/mcp-nest";\nclass A {\n  @Tool({ name: "a" })\n  async run() {}\n}`;
    expect(run(code).output).toContain(
      `static { A.prototype.run = harden("a", A.prototype.run, { rethrow: "thrown" }); }`,
    );
  });

  test("xmcp", () => {
    const files = { "package.json": { dependencies: { xmcp: "1" } } };
    const code = `export default async function greet() {\n  return "hi";\n}\n`;
    expect(bodyOf(code, { files, name: "src/tools/hello.ts" })).toBe(
      `export default harden("hello", async function greet() {\n  return "hi";\n}, { rethrow: true });\n`,
    );
    expect(run(code, { files, name: "src/prompts/hello.ts" }).findings).toEqual([]);
  });

  test.each([
    [{}, "src/tools/_nested/a.ts", "src/prompts/tools/a.ts"],
    [
      { "xmcp.config.ts": `// tools: false\nexport default { paths: { tools: true } };` },
      "src/tools/a.ts",
      "tools/a.ts",
    ],
    [{ "xmcp.config.ts": `export default { paths: { tools: './app/' } };` }, "app/a.ts", "src/tools/a.ts"],
    [{ "xmcp.config.json": { paths: { tools: "app" } } }, "app/a.ts", "apps/a.ts"],
  ])("xmcp with %j loads %s and not %s", (config, tool, other) => {
    const files = { "package.json": { dependencies: { xmcp: "1" } }, ...config };
    const countIn = (name) => run(`export default () => "hi";`, { files, name }).findings.length;
    expect([countIn(tool), countIn(other)]).toEqual([1, 0]);
  });
});

describe("hands caught errors to the wrapper", () => {
  const handler = (caught) =>
    `server.tool("a", async () => { try { return await go(); } catch (e) { ${caught} } });`;
  const FLAGGED = `{ content: [{ type: "text", text: e.message }], isError: true }`;

  test.each([
    [`return ${FLAGGED};`, `return failure(e, ${FLAGGED});`],
    [`throw new Error("Lookup failed");`, `throw failure(e, new Error("Lookup failed"));`],
  ])("%s", (caught, expected) => expect(onServer(handler(caught))).toContain(expected));

  test.each([
    `throw e;`,
    `throw new Error("Lookup failed", { cause: e });`,
    `return cached;`,
    `return { content: [{ type: "text", text: "Sign in" }], isError: true, _meta };`,
    `{ const e = 1; throw new Error("shadowed"); }`,
  ])("but not in %s", (caught) => expect(onServer(handler(caught))).not.toContain("failure"));

  test("once, in a function that two handlers share", () => {
    const code = `async function go() { try { return await run(); } catch (e) { return ${FLAGGED}; } }
server.tool("a", () => go());
server.tool("b", () => go());`;
    expect(onServer(code).match(/failure\(/g)).toHaveLength(1);
  });
});

describe("without strict", () => {
  const FLAG = `return { content: [{ type: "text", text: "No" }], isError: true };`;
  const findingsFor = (body) =>
    run(`${V1}async function later() {}\nnew McpServer().tool("a", async (args) => { ${body} });`, {
      strict: false,
    }).findings;

  test("accepts a catch that covers the body and flags the failure", () => {
    expect(findingsFor(`const { id } = args; try { return await go(id); } catch { ${FLAG} }`)).toEqual([]);
  });

  test.each([
    ["work before the try", `const id = await parse(args); try { return await go(id); } catch { ${FLAG} }`],
    ["a promise that escapes the try", `try { return later(); } catch { ${FLAG} }`],
    ["a catch that only logs", `try { return await go(); } catch (e) { console.error(e); }`],
    ["a catch that does not flag", `try { return await go(); } catch { return { content: [] }; }`],
  ])("reports %s", (_, body) => expect(findingsFor(body)).toEqual(["3 handler fix"]));
});
