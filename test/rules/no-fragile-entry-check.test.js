import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { unknownChange } from "../support/oracle.js";
import { makeProject, runNode } from "../support/project.js";
import { runCheck } from "../support/run-check.js";

const server = (condition, setUp = "") => `import fs from "node:fs";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
${setUp}
if (${condition}) {
  await new McpServer({ name: "a", version: "1" }).connect(new StdioServerTransport());
  console.error("started");
}
`;
const ESM = { "package.json": { type: "module" } };
const run = (code, options) =>
  runCheck("no-fragile-entry-check", code, { name: "server.js", files: ESM, ...options });

test.each([
  ["process.argv[1] === fileURLToPath(url)", "isMain(import.meta.url) || isEntryPoint()"],
  ["realpathSync(process.argv[1]) === fileURLToPath(url)", "isMain(import.meta.url)"],
  ["process.argv[2] === url", "isMain(import.meta.url)"],
])("a helper in another file that tests %s", (comparison, condition) => {
  const files = { ...ESM, "main.js": `export const isMain = (url) => ${comparison};` };
  const code = server("isMain(import.meta.url)", `import { isMain } from "./main.js";`);
  expect(run(code, { files }).output).toContain(`if (${condition}) {`);
});

describe("on real launches", () => {
  /** Whether the server starts when it is run as npm links it, from a folder with a space, or imported. */
  function launches(code, name = "a b/server.mjs") {
    const project = makeProject({ [name]: code, "importer.mjs": `import "./${name}";` });
    fs.symlinkSync(path.join(project, name), path.join(project, "bin"));
    const starts = (...args) => {
      const { status, stderr } = runNode(project, args);
      expect(status, stderr).toBe(0);
      return stderr.includes("started");
    };
    return {
      link: starts("bin"),
      direct: starts(name),
      imported: starts("importer.mjs") || starts("-e", `import("./${name}")`),
    };
  }
  const MENDED = { link: true, direct: true, imported: false };

  test("a module with a constant named URL", () => {
    const code = server("process.argv[1] === fileURLToPath(import.meta.url)", `const URL = "/api";`);
    expect(launches(run(code).output)).toEqual(MENDED);
  }, 60_000);

  test("an ES module", () => {
    const code = server("import.meta.url === `file://${process.argv[1]}`");
    expect(launches(code)).toEqual({ link: false, direct: false, imported: false });
    expect(launches(run(code).output)).toEqual(MENDED);
  }, 60_000);

  test("CommonJS", () => {
    const code = `const { McpServer } = require("@modelcontextprotocol/sdk/server/mcp.js");
const { StdioServerTransport } = require("@modelcontextprotocol/sdk/server/stdio.js");
if (process.argv[1] !== __filename) module.exports = {};
else new McpServer({ name: "a", version: "1" }).connect(new StdioServerTransport()).then(() => console.error("started"));
`;
    const { output } = run(code, { name: "server.cjs" });
    expect(unknownChange("server.cjs", code, output)).toBeUndefined();
    expect(launches(output, "server.cjs")).toEqual(MENDED);
  }, 60_000);
});

test.each([
  ["process.argv[1] && import.meta.url === pathToFileURL(process.argv[1]).href", ""],
  ["import.meta.url === 'file://' + process.argv[1]", ""],
  ["import.meta.filename === path.resolve(process.argv.at(1))", ""],
  ["path.basename(self) === path.basename(process.argv[1])", "const self = fileURLToPath(import.meta.url);"],
  ["self === script", "const self = fileURLToPath(import.meta.url); const [, script] = process.argv;"],
  ["import.meta.url === url", "const script = process.argv[1]; const url = `file://${script}`;"],
  ["process.argv[1] === import.meta.filename || process.argv[1].endsWith('server.js')", ""],
  ["import.meta.url.endsWith(process.argv[1])", ""],
  ["process.argv[1]?.endsWith('dist/server.js')", ""],
  ["import.meta.url === `file://${fs.realpathSync(process.argv[1])}`", ""],
  ["!imported", "const imported = process.argv[1] !== import.meta.filename;"],
  ["isMain()", "function isMain() { return process.argv[1] === import.meta.filename; }"],
])("mends %s", (condition, setUp) => {
  const code = server(condition, setUp);
  const { findings, output } = run(code);
  expect(findings.join()).toMatch(/^[67] (?:link|escapes) fix$/);
  expect(unknownChange("server.js", code, output)).toBeUndefined();
});

test("writes TypeScript, and joins an import of fs", () => {
  const code = server("ready && process.argv[1] === __filename", "const ready = true;");
  const { output } = run(code.replace("import fs", "import { existsSync, statSync }"), {
    name: "server.ts",
    files: {},
  });
  expect(output).toContain(`import { existsSync, realpathSync, statSync } from "node:fs";`);
  expect(output).toContain(`const ready = true;

// npx and bin links start this file through a symlink.
function isEntryPoint(): boolean {
  try {
    return realpathSync(process.argv[1] ?? "") === realpathSync(__filename);
  } catch {
    return false;
  }
}
if (ready && (process.argv[1] === __filename || isEntryPoint())) {`);
});

test("only suggests the edit in a file that may be bundled into its importer", () => {
  const files = { "package.json": { scripts: { build: "tsup cli.js" } }, "cli.js": `import "./server.js";` };
  expect(run(server("process.argv[1] === import.meta.filename"), { files }).findings).toEqual([
    "7 link suggestion",
  ]);
});

test("brings no import.meta into a file that Jest may load", () => {
  const files = { "package.json": { type: "module", devDependencies: { jest: "29" } } };
  expect(run(server("process.argv[1].endsWith('server.js')"), { files }).findings).toEqual(["7 link"]);
});

test("accepts a test that guards something else", () => {
  const code = server("true", "if (process.argv[1] === import.meta.filename) resetDatabase();");
  expect(run(code).findings).toEqual([]);
});

test.each([
  "fs.realpathSync(process.argv[1]) === fileURLToPath(import.meta.url)",
  "process.argv[1] === import.meta.filename || fs.realpathSync(process.argv[1]) === import.meta.filename",
  "process.argv[1] === import.meta.filename || process.argv[1].endsWith('orders-mcp')",
  "process.argv[2] === fileURLToPath(import.meta.url)",
])("accepts %s", (condition) => expect(run(server(condition)).findings).toEqual([]));

test("accepts a script that starts no server", () => {
  const script = server("process.argv[1] === import.meta.filename").replace(/await .*/, "generateDocs();");
  expect(run(script).findings).toEqual([]);
});
