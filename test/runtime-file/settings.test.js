import { expect, test } from "vitest";
import { git } from "../cli/git.js";
import { BARE_SERVER, MODULE_PACKAGE } from "../support/bare-server.js";
import { isolatedProject } from "../support/installs.js";
import { readFile, readFiles, runCli, writeFiles } from "../support/project.js";
import { migrated } from "./in-process.js";

const projectWith = (files, manifest) =>
  isolatedProject({ "package.json": { ...MODULE_PACKAGE, ...manifest }, "a.js": BARE_SERVER, ...files });
const biome = (version) => ({ devDependencies: { "@biomejs/biome": version } });
const OVERRIDE = '{ "includes": ["**/mcp-harden.mjs"], "formatter": { "enabled": false } }';

// prettier-ignore
test.each([
  ["1.9.4", "{}", '{ "files": { "ignore": ["mcp-harden.mjs"] } }'],
  ["^1.8.0", '{\r\n\t// ours\r\n\t"vcs": {},\r\n}', '{\r\n\t// ours\r\n\t"vcs": {},\r\n\t"files": { "ignore": ["mcp-harden.mjs"] },\r\n}'],
  ["1.9.4", '{ "files": { "ignore": ["dist"] } }', '{ "files": { "ignore": ["dist", "mcp-harden.mjs"] } }'],
  ["catalog:", '{ "$schema": "schemas/1.9.4/schema.json", "files": {} }', '{ "$schema": "schemas/1.9.4/schema.json", "files": { "ignore": ["mcp-harden.mjs"] } }'],
  ["2.4.6", '{ "overrides": [] }', `{ "overrides": [${OVERRIDE}] }`],
  ["2.6.0", "{}", "{}"],
])("for Biome %s, the config %j gains what it needs", (version, before, after) => {
  expect(readFile(migrated(projectWith({ "biome.jsonc": before }, biome(version))), "biome.jsonc")).toBe(after);
});

test.each([
  [{}, false],
  [{ docs: 'prettier --check "**/*.{md,json}"' }, false],
  [{ format: "prettier --check src" }, true],
  [{ format: 'prettier --check "**/*.{md,ts}"' }, true],
])("beside Biome, and with the scripts %j, a .prettierignore is written: %s", (scripts, expected) => {
  const project = migrated(
    projectWith({ "biome.json": {} }, { scripts, devDependencies: { prettier: "*" } }),
  );
  expect(".prettierignore" in readFiles(project)).toBe(expected);
});

test("git marks the file as generated, with one line for all of its copies", () => {
  const project = projectWith({
    ".gitattributes": "* text=auto",
    "b/package.json": MODULE_PACKAGE,
    "b/a.js": BARE_SERVER,
  });
  git(project, "init");
  expect(readFile(migrated(project), ".gitattributes")).toBe(
    "* text=auto\nmcp-harden.mjs linguist-generated=true\n",
  );
  expect(git(project, "check-attr", "linguist-generated", "b/mcp-harden.mjs")).toContain(": true");
});

test.each([
  [".gitignore", "dist\nmcp-*\n", true],
  [".git/info/exclude", "dist\n*.mjs\n", true],
  [".gitignore", "mcp-*\n!mcp-harden.mjs\n", false],
])("with %s holding %j, the summary says that git ignores the file: %s", (name, rules, expected) => {
  const project = projectWith();
  git(project, "init");
  writeFiles(project, { [name]: rules });
  const { stdout } = runCli(project);
  expect([stdout.includes(`${name}:2`), stdout.includes("git add --force mcp-harden.mjs")]).toEqual([
    expected,
    expected,
  ]);
});
