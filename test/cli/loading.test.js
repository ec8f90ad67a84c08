import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { BARE_SERVER, MODULE_PACKAGE } from "../support/bare-server.js";
import { CLI, makeProject, readFile, runNode } from "../support/project.js";

const SERVER = { "package.json": MODULE_PACKAGE, "index.js": `import "shared";\n${BARE_SERVER}` };

/** The scripts that a command runs, as Node's coverage lists them. */
function loadedBy(files, args, status) {
  const [project, coverage] = [makeProject(files), makeProject()];
  expect(runNode(project, [CLI, ...args], { env: { NODE_V8_COVERAGE: coverage } }).status).toBe(status);
  const { result } = JSON.parse(readFile(coverage, fs.readdirSync(coverage)[0]));
  return result.map(({ url }) => url).filter((url) => url.startsWith("file:"));
}

const lateLibrariesIn = (urls) =>
  urls.map((url) => path.basename(url)).filter((name) => /^(?:yaml|tinyglobby)\.cjs$/.test(name));

test("a check loads YAML and globs only in a workspace", () => {
  expect(lateLibrariesIn(loadedBy(SERVER, ["check"], 1))).toEqual([]);
  const workspace = { ...SERVER, "pnpm-workspace.yaml": "packages: [packages/*]\n" };
  expect(lateLibrariesIn(loadedBy(workspace, ["check"], 1)).sort()).toEqual(["tinyglobby.cjs", "yaml.cjs"]);
});

test("logs does not load the parser", () => {
  const hasParser = (urls) => urls.some((url) => url.includes("/yuku/"));
  expect(hasParser(loadedBy(SERVER, ["check"], 1))).toBe(true);
  expect(hasParser(loadedBy(SERVER, ["logs", "--help"], 0))).toBe(false);
});
