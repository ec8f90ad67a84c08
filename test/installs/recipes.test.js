import { symlinkSync } from "node:fs";
import path from "node:path";
import { beforeAll, expect, test } from "vitest";
import plugin from "../../eslint-plugin/index.ts";
import { BARE_SERVER, MODULE_PACKAGE } from "../support/bare-server.js";
import { commitAll, installTools, isolatedProject, packBuilt, run, succeed } from "../support/installs.js";
import { blocksUnder } from "../support/markdown.js";
import { readFile, ROOT } from "../support/project.js";
import { expectHookToGuard, recipe } from "../support/commits.js";

let modules;
beforeAll(async () => {
  modules = await installTools(
    await packBuilt(),
    "husky@9.1.7",
    "lint-staged@16.4.0",
    "lefthook@2.3.3",
    "oxlint@1.100.0",
    "eslint@10.9.1",
  );
});

function projectWith(files) {
  const project = isolatedProject({
    "package.json": MODULE_PACKAGE,
    ".gitignore": "node_modules\n",
    ...files,
  });
  symlinkSync(modules, path.join(project, "node_modules"), "junction");
  return project;
}

test.each([
  ["husky", ["husky"], { ".husky/pre-commit": recipe("husky") }],
  [
    "husky with lint-staged",
    ["husky"],
    { ".husky/pre-commit": "lint-staged\n", ".lintstagedrc.json": recipe("husky with lint-staged") },
  ],
  ["lefthook", ["lefthook", "install"], { "lefthook.yml": recipe("lefthook") }],
])("%s blocks a bad commit and passes the fixed one", async (_, [program, ...args], files) => {
  const project = await commitAll(projectWith(files));
  await succeed(project, [path.join(modules, ".bin", program), ...args]);
  await expectHookToGuard(project);
});

test("the oxlint config names every rule, and checks sources but not tests", async () => {
  const config = JSON.parse(recipe("oxlint"));
  const [{ rules }] = config.overrides;
  expect(Object.keys(rules).sort()).toEqual(Object.keys(plugin.configs.strict.rules).sort());
  const project = projectWith({
    ".oxlintrc.json": recipe("oxlint"),
    "src/index.ts": BARE_SERVER,
    "test/a.ts": BARE_SERVER,
  });
  const { stdout } = await run(project, [path.join(modules, ".bin/oxlint"), "--format", "json"]);
  expect(JSON.parse(stdout).diagnostics.map(({ filename, code }) => `${filename} ${code}`)).toEqual(
    Array(2).fill("src/index.ts mcp-harden(require-recovery)"),
  );
});

test.each([
  ...blocksUnder(readFile(ROOT, "docs/ci.md"), "ESLint").map(({ code }) => ["eslint.config.mjs", code]),
  ["eslint.config.cjs", 'module.exports = [require("mcp-harden/eslint-plugin").configs.recommended];'],
])("%s checks TypeScript in a project that has no TypeScript", async (name, code) => {
  const project = projectWith({ [name]: code, "index.ts": `${BARE_SERVER}let id: string;\n` });
  const { status, stdout } = await run(project, [path.join(modules, ".bin/eslint")]);
  expect([status, stdout]).toEqual([1, expect.stringMatching(/5:8 .* mcp-harden\/require-recovery/)]);
});

test("the GitHub Actions step fails with an annotation", async () => {
  const step = /run: (.*mcp-harden check.*)/.exec(recipe("GitHub Actions"))[1];
  const { status, stdout } = await run(projectWith({ "index.js": BARE_SERVER }), ["sh", "-c", step]);
  expect([status, stdout]).toEqual([1, expect.stringMatching(/^::error .*file=index\.js/)]);
});
