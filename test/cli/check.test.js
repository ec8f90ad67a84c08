import { createRequire } from "node:module";
import path from "node:path";
import { expect, test } from "vitest";
import { BARE_SERVER, MODULE_PACKAGE } from "../support/bare-server.js";
import { makeProject, migrate, readFiles, runCli } from "../support/project.js";

const bare = (others) => makeProject({ "package.json": MODULE_PACKAGE, "index.js": BARE_SERVER, ...others });
const ODD = {
  "a, b: 100%/ü#.js": BARE_SERVER.replace('"ping"', '"50%\\n::error::\\u009b"'),
  "bad.js": `${BARE_SERVER}(`,
};

test("exits 1 with findings and writes nothing, and 0 after a migration", () => {
  const project = bare();
  const before = readFiles(project);
  const { status, stdout } = runCli(project, "check");
  expect(status).toBe(1);
  expect(stdout).toMatch(
    /^index\.js\n {2}5:\d+ +error .*"ping".*mcp-harden\/require-recovery\n\n1 finding in 1 file\. `mcp-harden` fixes it\.\n$/,
  );
  expect(runCli(project, "check", "--strict").stdout).toContain("2 findings");
  expect(readFiles(project)).toEqual(before);
  expect(runCli(migrate(project), "check", "--strict")).toEqual({ status: 0, stdout: "", stderr: "" });
});

test("a project with no server is an error, but a named path with none is clean", () => {
  const project = bare({ "index.js": "export {};" });
  expect(runCli(project, "check", "--format", "json")).toMatchObject({ status: 2, stdout: "[]\n" });
  expect(runCli(project, "check", "index.js", "package.json")).toEqual({ status: 0, stdout: "", stderr: "" });
});

test("--force-ignore skips named files that a search would skip", () => {
  const others = {
    "test/a.js": BARE_SERVER,
    "dist/a.js": BARE_SERVER,
    "all.js": `// node_modules/a.js\n${BARE_SERVER}`,
  };
  const args = ["check", "index.js", ...Object.keys(others)];
  expect(runCli(bare(others), ...args).stdout).toContain("in 4 files");
  expect(runCli(bare(others), ...args, "--force-ignore").stdout).toContain("in 1 file");
});

test.each([
  ["a BOM and CRLF", `\uFEFF${BARE_SERVER.replaceAll("\n", "\r\n")}`],
  ["UTF-16", Buffer.from(`\uFEFF${BARE_SERVER}`, "utf16le")],
  ["Latin-1", Buffer.from(`${BARE_SERVER}// Grüße`, "latin1")],
])("finds the same in a file with %s", (_, content) => {
  expect(runCli(bare({ "index.js": content }), "check")).toEqual(runCli(bare(), "check"));
});

test("follows an import into a file saved as UTF-16", () => {
  const helper =
    'import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";\nexport const app = new McpServer({});';
  const project = bare({
    "index.js": 'import { app } from "./app.js";\napp.registerTool("ping", {}, () => ping());',
    "app.js": Buffer.from(`\uFEFF${helper}`, "utf16le"),
  });
  expect(runCli(project, "check", "index.js").stdout).toContain('The handler of "ping"');
});

test("json has ESLint's shape", () => {
  const project = bare({ "bad.js": ODD["bad.js"] });
  const { status, stdout } = runCli(project, "check", "--format", "json");
  expect(status).toBe(2);
  expect(JSON.parse(stdout)).toMatchObject([
    {
      filePath: path.join(project, "index.js"),
      messages: [
        { ruleId: "mcp-harden/require-recovery", severity: 2, line: 5, endLine: 5, messageId: "handler" },
      ],
      errorCount: 1,
      fixableErrorCount: 1,
      warningCount: 0,
    },
    { messages: [{ ruleId: null, fatal: true, severity: 2, line: 7 }], errorCount: 1, fatalErrorCount: 1 },
  ]);
});

test("github writes one command a finding, with paths from the top of the repository and the user's text escaped", () => {
  const project = bare({ ...ODD, ".git/HEAD": "" });
  const { stdout } = runCli(path.join(project, "a, b: 100%"), "check", "--format", "github");
  expect(stdout).toMatch(
    /^::error file=a%2C b%3A 100%25\/ü#\.js,line=5,endLine=5,col=\d+,endColumn=\d+,title=mcp-harden\/require-recovery::The handler of "50%25\\n::error::" .*\n$/,
  );
});

test.each(["stylish", "json", "github", "sarif"])(
  "%s passes no control character to the terminal",
  (format) => {
    const text = "a\x1b[2J\x9b\u202eb";
    const project = bare({ [`${text}.js`]: BARE_SERVER.replace("ping", text) });
    const { status, stdout } = runCli(project, "check", "--format", format, `${text}.js`);
    expect(status).toBe(1);
    expect(stdout.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
    if (format === "json") expect(JSON.parse(stdout)[0].filePath).toBe(path.join(project, `${text}.js`));
  },
);

test("sarif is valid by its schema", () => {
  const require = createRequire(createRequire(import.meta.url).resolve("@microsoft/jest-sarif"));
  const Ajv = require("ajv");
  const ajv = new Ajv({ schemaId: "auto", format: "full" });
  ajv.addMetaSchema(require("ajv/lib/refs/json-schema-draft-04.json"));
  const validate = ajv.compile(require("./schemas/sarif-2.1.0-rtm.5.json"));

  const log = JSON.parse(runCli(bare(ODD), "check", "--format", "sarif").stdout);
  validate(log);
  expect(validate.errors).toBeNull();
  expect(validate({ ...log, runs: [{ ...log.runs[0], results: [{}] }] })).toBe(false);

  const [{ results, invocations, tool }] = log.runs;
  const uris = results.map(({ locations }) => locations[0].physicalLocation.artifactLocation.uri);
  expect(uris).toEqual(["a%2C%20b%3A%20100%25/%C3%BC%23.js", "index.js"]);
  expect(tool.driver.rules.map(({ id }) => id)).toContain(results[0].ruleId);
  expect(invocations).toMatchObject([
    { executionSuccessful: false, toolExecutionNotifications: [{ level: "error" }] },
  ]);
});

test("a file's name never opens a line as a CI runner's command", () => {
  const project = bare({ "::error::a.js": BARE_SERVER, "::error::b.js": `${BARE_SERVER}(` });
  for (const args of [["check"], []]) {
    const { stdout, stderr } = runCli(project, ...args);
    expect(stdout).toContain("./::error::a.js");
    expect(stdout + stderr).not.toMatch(/^\s*::/m);
  }
});
