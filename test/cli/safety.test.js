import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { writeChange } from "../../codemods/changes.ts";
import { BARE_SERVER, MODULE_PACKAGE } from "../support/bare-server.js";
import { CLI, makeProject, migrate, readFile, readFiles, runCli } from "../support/project.js";

const bare = (others) => makeProject({ "package.json": MODULE_PACKAGE, "index.js": BARE_SERVER, ...others });

const COMMONJS_SERVER = `const { McpServer } = require("@modelcontextprotocol/sdk/server/mcp.js");
new McpServer({}).tool("a", () => go());
`;
const elseIfChain = (branches) => Array(branches).fill("if (a) { b(); }").join(" else ");

/** Migrates as if the disk had room for no file over this many blocks. */
function migrateWithFileLimit(project, blocks) {
  const script = `ulimit -f ${blocks} && exec "$0" "$1"`;
  return spawnSync("sh", ["-c", script, process.execPath, CLI], { cwd: project, encoding: "utf8" });
}

test.each([
  ["does not parse", `${BARE_SERVER}\nconst = 1;\n`, /^bad\.js:8:7 .*Cannot parse/],
  [
    "is CommonJS with a later error",
    `${COMMONJS_SERVER}return;\nconst = 1;\n`,
    /^bad\.js:4:7 .*Cannot parse/,
  ],
  ["nests too deeply", BARE_SERVER + elseIfChain(300), /^bad\.js:\d+:\d+ .*limit of about 250 levels/],
  ["is Latin-1", Buffer.from(`// Grüße\n${BARE_SERVER}`, "latin1"), /^bad\.js:1:1 .*not UTF-8/],
  ["is UTF-16", Buffer.from(`\uFEFF${BARE_SERVER}`, "utf16le"), /^bad\.js:1:1 .*not UTF-8/],
  ["is too large", BARE_SERVER + "run();\n".repeat(400_000), /^bad\.js:1:1 .*limit of 2 MB/],
  [
    "has its server past the size limit",
    BARE_SERVER.replace("const server", `${"run();\n".repeat(400_000)}const server`).replace(
      /.*stdio\.js.*\n/,
      "",
    ),
    /^bad\.js:1:1 .*limit of 2 MB/,
  ],
])("a file that %s is named and left as it is, and the others are migrated", (_, content, message) => {
  const project = bare({ "bad.js": content });
  const { status, stderr } = runCli(project);
  expect(status).toBe(2);
  expect(stderr).toMatch(message);
  expect(fs.readFileSync(path.join(project, "bad.js")).equals(Buffer.from(content))).toBe(true);
  expect(readFile(project, "index.js")).toContain("hardenServer");
});

test.each([
  ["a top-level return", `${COMMONJS_SERVER}if (done) return;\n`],
  ["240 branches of else if", BARE_SERVER + elseIfChain(240)],
  ["a sum of 20,000 terms", `${BARE_SERVER}x = ${Array(20_000).fill("a").join(" + ")};`],
])("a file with %s is migrated", (_, content) => {
  expect(readFile(migrate(makeProject({ "package.json": "{}", "a.js": content })), "a.js")).toContain(
    "hardenServer(",
  );
});

test("such files are no obstacle where they have nothing to do with MCP", () => {
  const files = { "a.js": "const = 1;", "b.js": Buffer.from("// ü", "latin1"), "c.js": "1;\n".repeat(1e6) };
  expect(runCli(bare(files))).toMatchObject({ status: 0, stderr: "" });
});

test("keeps a file's mode, and a link that was named", () => {
  const project = bare();
  fs.chmodSync(path.join(project, "index.js"), 0o775);
  fs.symlinkSync("index.js", path.join(project, "link.js"));
  migrate(project, "link.js");
  expect(fs.statSync(path.join(project, "index.js")).mode & 0o777).toBe(0o775);
  expect(fs.readlinkSync(path.join(project, "link.js"))).toBe("index.js");
  expect(readFile(project, "index.js")).toContain("hardenServer");
});

test("a read-only file is named and left as it is, whoever runs the migration", () => {
  const project = bare({ "locked.js": BARE_SERVER });
  fs.chmodSync(path.join(project, "locked.js"), 0o444);
  expect(runCli(project)).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/^locked\.js:1:1 .*is read-only/),
  });
  expect(readFile(project, "locked.js")).toBe(BARE_SERVER);
  expect(readFile(project, "index.js")).toContain("hardenServer");
});

test("no runtime is written for a read-only file", () => {
  const project = bare();
  fs.chmodSync(path.join(project, "index.js"), 0o444);
  const before = readFiles(project);
  expect(runCli(project)).toMatchObject({ status: 2, stderr: expect.stringContaining("is read-only") });
  expect(readFiles(project)).toEqual(before);
});

test("touches no source when the runtime cannot be written", () => {
  const project = bare();
  const before = readFiles(project);
  const { status, stderr } = migrateWithFileLimit(project, 8);
  expect(status).toBe(2);
  expect(stderr).toMatch(/^mcp-harden\.mjs:1:1 .*Cannot write/);
  expect(readFiles(project)).toEqual(before);
});

test("leaves a file whole when its write fails halfway, and a second run finishes the job", () => {
  const files = { "large.js": BARE_SERVER + "// padding\n".repeat(100_000) };
  const project = bare(files);
  const finished = readFiles(migrate(bare(files)));
  expect(migrateWithFileLimit(project, 800).status).toBe(2);
  expect(readFiles(project)).toEqual({ ...finished, ...files });
  expect(readFiles(migrate(project))).toEqual(finished);
});

test("a report that cannot be written is an error, and not a finding", () => {
  const script = 'ulimit -f 0 && exec "$0" "$1" check --format sarif > report.sarif';
  expect(
    spawnSync("sh", ["-c", script, process.execPath, CLI], { cwd: bare(), encoding: "utf8" }),
  ).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/^mcp-harden: Cannot write the output: EFBIG.*\n$/),
  });
});

test("does not overwrite a file that was saved while the migration ran", () => {
  const project = makeProject({ "a.js": "saved" });
  const change = { path: path.join(project, "a.js"), before: "read", after: "migrated" };
  expect(() => writeChange(change)).toThrow("changed while the migration ran");
  expect(readFile(project, "a.js")).toBe("saved");
});

test("does not overwrite the user's own module of the runtime's name", () => {
  const project = bare({ "mcp-harden.mjs": "export const mine = 1;\n" });
  const before = readFiles(project);
  expect(runCli(project)).toMatchObject({ status: 2, stderr: expect.stringContaining("name is taken") });
  expect(readFiles(project)).toEqual(before);
});
