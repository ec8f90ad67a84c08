import fs from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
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
const run = (code) => runCheck("no-fragile-entry-check", code, { name: "server.js" });

describe("on real launches", () => {
  /** Whether the server starts when it is run as npm links it, from a folder with a space, or imported. */
  function launches(code) {
    const project = makeProject({ "a b/server.mjs": code, "importer.mjs": 'import "./a b/server.mjs";' });
    fs.symlinkSync(path.join(project, "a b/server.mjs"), path.join(project, "bin"));
    const starts = (script) => {
      const { status, stderr } = runNode(project, [script]);
      expect(status).toBe(0);
      return stderr.includes("started");
    };
    return { link: starts("bin"), direct: starts("a b/server.mjs"), imported: starts("importer.mjs") };
  }

  test.each([
    ["import.meta.url === `file://${process.argv[1]}`", "link", false],
    ["process.argv[1] === fileURLToPath(import.meta.url)", "link", true],
    ["import.meta.url === `file://${fs.realpathSync(process.argv[1])}`", "escapes", false],
  ])("%s", (condition, messageId, direct) => {
    const { findings, output, suggested } = run(server(condition));
    expect(findings).toEqual([`7 ${messageId} suggestion`]);
    expect(launches(output)).toEqual({ link: false, direct, imported: false });
    expect(launches(suggested)).toEqual({ link: true, direct: true, imported: false });
    expect(run(suggested).findings).toEqual([]);
  });

  test("the suggestion lets a process with no script import the module", () => {
    const { suggested } = run(server("process.argv[1] === fileURLToPath(import.meta.url)"));
    const project = makeProject({ "server.mjs": suggested });
    expect(runNode(project, ["-e", 'import("./server.mjs")'])).toMatchObject({ status: 0, stderr: "" });
  });
});

test.each([
  ["process.argv[1] && import.meta.url === pathToFileURL(process.argv[1]).href", ""],
  ["import.meta.url === 'file://' + process.argv[1]", ""],
  ["import.meta.filename === path.resolve(process.argv.at(1))", ""],
  ["path.basename(self) === path.basename(process.argv[1])", "const self = fileURLToPath(import.meta.url);"],
  ["self === script", "const self = fileURLToPath(import.meta.url); const [, script] = process.argv;"],
  ["import.meta.url === url", "const script = process.argv[1]; const url = `file://${script}`;"],
  ["process.argv[1] === import.meta.filename || process.argv[1].endsWith('server.js')", ""],
])("reports and mends %s", (condition, setUp) => {
  const { findings, suggested } = run(server(condition, setUp));
  expect(findings).toEqual(["7 link suggestion"]);
  expect(run(suggested).findings).toEqual([]);
});

test("reports a suffix test, with no edit", () => {
  expect(run(server("import.meta.url.endsWith(process.argv[1])")).findings).toEqual(["7 link"]);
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
