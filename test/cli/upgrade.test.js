import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { stamped } from "../../project/runtime-file.ts";
import { BARE_COMMONJS_SERVER, BARE_SERVER, MODULE_PACKAGE } from "../support/bare-server.js";
import { makeProject, migrate, readFile, ROOT, runCli, writeFiles } from "../support/project.js";
import { connect, textOf } from "../support/stdio-server.js";

const RUNTIME = "mcp-harden.mjs";
// Spelt out, because every later release must still recognise it.
const OLD =
  "/* eslint-disable */\n// mcp-harden runtime 0.0.1 sha256:3e8a08847a12a997\nexport function hardenServer() {}\n";
const crlf = (text) => text.replaceAll("\n", "\r\n");

function migratedWith(runtime) {
  const project = migrate(makeProject({ "package.json": MODULE_PACKAGE, "index.js": BARE_SERVER }));
  const current = readFile(project, RUNTIME);
  writeFiles(project, { [RUNTIME]: runtime(current) });
  return { project, current };
}

test.each([
  ["LF", (text) => text],
  ["CRLF", crlf],
])("an older runtime with %s is reported, then upgraded", (_, convert) => {
  const { project, current } = migratedWith(() => convert(OLD));
  expect(runCli(project, "check")).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("out of date"),
  });
  expect(runCli(project).stdout).toContain("the runtime, upgraded");
  expect(readFile(project, RUNTIME)).toBe(convert(current));
  expect(runCli(project, "check").stdout).toBe("");
});

test("an edited older runtime is reported, and never overwritten", () => {
  const { project } = migratedWith(() => `${OLD}// ours\n`);
  expect(runCli(project, "check").stdout).toContain("was edited");
  expect(runCli(project).stdout).toMatch(/Left for you.*\n {2}mcp-harden\.mjs:1 .*was edited/);
  expect(readFile(project, RUNTIME)).toBe(`${OLD}// ours\n`);
});

test.each([
  ["was edited", (current) => `${current}// ours\n`],
  ["got a licence header", (current) => `// Copyright us\n${current}`],
  ["was checked out with CRLF", crlf],
  ["comes from a later release", () => stamped("export {};\n", "10.0.0")],
])("a current runtime that %s stays, without a word", (_, change) => {
  const { project, current } = migratedWith(change);
  expect(runCli(project).stdout).toBe("Already hardened: nothing to change.\n");
  expect(runCli(project, "check").stdout).toBe("");
  expect(readFile(project, RUNTIME)).toBe(change(current));
});

test("a deleted runtime is reported, then written again", () => {
  const { project, current } = migratedWith(String);
  fs.rmSync(path.join(project, RUNTIME));
  expect(runCli(project, "check")).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("is missing"),
  });
  expect(readFile(migrate(project), RUNTIME)).toBe(current);
});

test.each([
  ["index.mjs", BARE_SERVER],
  ["index.cjs", BARE_COMMONJS_SERVER],
])("--runtime package writes no file, and %s runs on the package", async (name, source) => {
  const project = makeProject({ "package.json": MODULE_PACKAGE, [name]: source });
  expect(runCli(project, "--runtime", "package").stdout).toContain('Add mcp-harden to "dependencies"');
  expect(fs.readdirSync(project).sort()).toEqual([name, "package.json"]);

  fs.mkdirSync(path.join(project, "node_modules"));
  fs.symlinkSync(ROOT, path.join(project, "node_modules/mcp-harden"));
  const server = await connect(project, [name]);
  expect(textOf(await server.call("ping"))).toBe("pong");
  await server.stop();
  expect(server.calls()).toMatchObject([{ tool: "ping", outcome: "succeeded" }]);
});
