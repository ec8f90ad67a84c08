import { readFileSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { BARE_SERVER, MODULE_PACKAGE } from "../support/bare-server.js";
import { copyProject, makeProject, migrate, readFile, readFiles, ROOT, runTool } from "../support/project.js";

const TRANSFORM = path.join(ROOT, "dist/codemod.js");
const jscodeshift = (project, ...args) =>
  runTool(
    project,
    "jscodeshift",
    "-t",
    TRANSFORM,
    "--no-babel",
    "--fail-on-error",
    "--extensions=js,ts",
    ".",
    ...args,
  );
const bare = (source) => makeProject({ "package.json": MODULE_PACKAGE, "index.js": source });

test.each(["commonjs", "windows"])("writes what the CLI writes for %s, the runtime included", (name) => {
  const [project, expected] = [1, 2].map(() => copyProject(`fixtures/projects/${name}/before`));
  expect(jscodeshift(project).status).toBe(0);
  expect(readFiles(project)).toEqual(readFiles(migrate(expected)));
});

test("writes nothing on a dry run", () => {
  const project = bare(BARE_SERVER);
  const before = readFiles(project);
  expect(jscodeshift(project, "--dry", "--print").stdout).toContain("hardenServer(new McpServer(");
  expect(readFiles(project)).toEqual(before);
});

test("takes --runtime", () => {
  const project = bare(BARE_SERVER);
  jscodeshift(project, "--runtime=package");
  expect(readFile(project, "index.js")).toContain('from "mcp-harden/runtime"');
});

test.each([
  ["does not parse", Buffer.from(`${BARE_SERVER}const = 1;`), "line 7: Cannot parse"],
  ["is not UTF-8", Buffer.from(`${BARE_SERVER}// Grüße`, "latin1"), "not UTF-8"],
])("fails on a file that %s, and leaves it as it is", (_, bytes, message) => {
  const project = bare(bytes);
  expect(jscodeshift(project)).toMatchObject({ status: 1, stdout: expect.stringContaining(message) });
  expect(readFileSync(path.join(project, "index.js"))).toEqual(bytes);
});
