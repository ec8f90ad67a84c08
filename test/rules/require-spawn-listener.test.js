import { expect, test } from "vitest";
import { unknownChange } from "../support/oracle.js";
import { makeProject } from "../support/project.js";
import { runCheck } from "../support/run-check.js";
import { connect, textOf } from "../support/stdio-server.js";

const HEAD = `import { spawn } from "node:child_process";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
const server = new McpServer({ name: "a", version: "1" });
`;
const inTool = (body) => `${HEAD}server.tool("build", async () => {\n  ${body}\n});\n`;
const run = (code, options) => runCheck("require-spawn-listener", code, { name: "server.js", ...options });
const verdicts = (code, options) => run(code, options).findings.map((text) => text.replace(/^\d+ /, ""));
const WAIT = `new Promise((done) => spawn("make").on("close", done))`;

test.each([
  [
    `const c = spawn("make"); await new Promise(done => c.once("exit", done));`,
    `new Promise((done, reject) => c.once("exit", done).on("error", reject));`,
  ],
  [
    `return new Promise((ok, fail) => {\n    const c = spawn("make");\n    c.on("close", (code) => (code ? fail(code) : ok()));\n  });`,
    `ok()));\n    c.on("error", fail);\n  });`,
  ],
  [`await Promise.all(targets.map(() => ${WAIT}));`, "reject"],
  [`await Promise.race([${WAIT}, limit]);`, `.on("close", done).on("error", reject))`],
  [
    `try { await ${WAIT}; } catch (e) { return { content: [{ type: "text", text: e.message }], isError: true }; }`,
    "reject",
  ],
])("fixes %s", (body, expected) => {
  const { output } = run(inTool(body));
  expect(output).toContain(expected);
  expect(unknownChange("server.js", inTool(body), output)).toBeUndefined();
});

test.each([
  `try { await ${WAIT}; } catch (e) { log(e); } return saved;`,
  `try { await ${WAIT}; } catch (e) { log(e); return []; }`,
  `await ${WAIT}.catch(() => {}); return saved;`,
  `const build = () => ${WAIT}; try { await build(); } catch {} return saved;`,
  `${WAIT}; return started;`,
  `await Promise.allSettled(targets.map(() => ${WAIT})); return saved;`,
  `await ready.then(() => ${WAIT}).catch(log); return saved;`,
  `process.on("uncaughtException", log); return (await ${WAIT}) === 0 ? installed : missing;`,
])("only suggests a rejection that may be swallowed: %s", (body) =>
  expect(verdicts(inTool(body))).toEqual(["unheard suggestion"]),
);

test.each([
  `spawn("open", [url]).unref();`,
  `const c = spawn("make"); c.stdout.on("error", log);`,
  `const c = spawn("make"); await save(); await new Promise((done) => c.on("exit", done));`,
  `const c = spawn("make"); if (wait) await new Promise((done) => c.on("exit", done));`,
  `await new Promise((done) => { const c = spawn("make"); c.on("exit", log); done(); });`,
  `const c = spawn("make"); jobs.set(c.pid, { process: c });`,
  `const start = () => spawn("make"); start().unref();`,
  `class Job { start() { this.child = spawn("make"); } stop() { this.child?.kill(); } }`,
  `spawn(process.execPath, ["job.js"], { cwd: folder });`,
])("reports, with no edit, %s", (body) => expect(verdicts(inTool(body))).toEqual(["unheard"]));

test.each([
  `spawn("make").on("exit", log).once("error", log);`,
  `const c = spawn("make"); await once(c, "exit");`,
  `const c = spawn("make"); for (const event of events) c.on(event, log);`,
  `const start = () => spawn("make"); start().on("error", log);`,
  `class Job { start() { this.child = spawn("make"); this.watch(); } watch() { this.child.on("error", log); } }`,
  `spawn(process.execPath, ["job.js"], { cwd: process.cwd() });`,
  `spawn("make all", { shell: true });`,
  `const { spawn } = pty; spawn("sh");`,
])("accepts %s", (body) => expect(verdicts(inTool(body))).toEqual([]));

test("looks at the modules that a server loads, and not at scripts", () => {
  const code = `import cp from "child_process"; export const build = () => ${WAIT.replace("spawn", "cp.spawn")};`;
  const withIndex = (text) => verdicts(code, { name: "build.js", files: { "index.js": text } });
  const IMPORT = `import { build } from "./build.js";`;
  expect(withIndex(IMPORT + inTool("await build();"))).toEqual(["unheard fix"]);
  expect(withIndex(IMPORT + inTool("try { await build(); } catch {}"))).toEqual(["unheard suggestion"]);
  expect(withIndex(HEAD)).toEqual([]);
});

test("once fixed, a call of a missing program fails by name, and the server lives", async () => {
  const body = `const c = spawn("./no-such-program"); c.stdin.end("input"); await new Promise((done) => c.on("exit", done));`;
  const { output } = run(`${inTool(body)}await server.connect(new StdioServerTransport());`);
  const { call } = await connect(makeProject({ "server.mjs": output }), ["server.mjs"]);
  for (const reply of [await call("build"), await call("build")]) {
    expect(reply.isError).toBe(true);
    expect(textOf(reply)).toContain("no-such-program");
  }
}, 60_000);
