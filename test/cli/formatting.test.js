import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { BARE_SERVER, MODULE_PACKAGE } from "../support/bare-server.js";
import {
  makeProject,
  migrate,
  readFile,
  readFiles,
  runCli,
  runTool,
  writeFiles,
} from "../support/project.js";
import { applyPatch } from "./git.js";

const TOOLS = {
  prettier: {
    settings: { ".prettierrc": { semi: false, printWidth: 70 } },
    write: ["--write"],
    check: ["--check"],
  },
  biome: {
    settings: { "biome.json": { formatter: { lineWidth: 70 } } },
    write: ["check", "--write"],
    check: ["check"],
  },
  oxfmt: {
    settings: { ".oxfmtrc.json": { singleQuote: true, printWidth: 70 } },
    write: [],
    check: ["--check"],
  },
};

/** A project whose `src` passes one formatter's check. */
function formattedWith(tool, others = {}) {
  const { settings, write } = TOOLS[tool];
  const project = makeProject({
    "package.json": MODULE_PACKAGE,
    "src/index.js": BARE_SERVER,
    ...settings,
    ...others,
  });
  expect(runTool(project, tool, ...write, "src").status).toBe(0);
  return project;
}

/** A project with a stand-in for Prettier, to count its runs or make it fail. */
function withFakePrettier(script, sources = { "index.js": BARE_SERVER }) {
  return makeProject({
    "package.json": { ...MODULE_PACKAGE, devDependencies: { prettier: "*" } },
    "node_modules/prettier/package.json": { name: "prettier", bin: "bin.cjs" },
    "node_modules/prettier/bin.cjs": `const fs = require("fs"), files = process.argv.slice(3);\n${script}`,
    ...sources,
  });
}

const UNFORMATTED = readFile(
  migrate(makeProject({ "package.json": MODULE_PACKAGE, "index.js": BARE_SERVER })),
  "index.js",
);

test.each(Object.keys(TOOLS))("edits pass %s's check, and a second run changes nothing", (tool) => {
  const project = formattedWith(tool, { "src/[a b]/-route.js": BARE_SERVER });
  expect(runCli(project).stdout).toMatch(new RegExp(`formatted with the project's ${tool}`, "i"));
  expect(runTool(project, tool, ...TOOLS[tool].check, "src").status).toBe(0);
  const migrated = readFiles(project);
  expect(runCli(project).stdout).toContain("Already hardened");
  expect(readFiles(project)).toEqual(migrated);
});

test.each([
  ["prettier", "// eslint-disable-next-line no-unused-vars"],
  ["oxfmt", "// @ts-expect-error"],
  ["biome", "// biome-ignore lint/correctness/noUnusedFunctionParameters: for the signature"],
])("%s does not split the line under %s", (tool, directive) => {
  const registration =
    'server.tool("a-long-name-for-a-tool", async (unused) => {\n  return { content: [] };\n});\n';
  const project = migrate(
    formattedWith(tool, { "src/index.js": `${BARE_SERVER}${directive}\n${registration}` }),
  );
  const lines = readFile(project, "src/index.js").split("\n");
  expect(lines[lines.indexOf(directive) + 1]).toMatch(/harden.*\(unused\)/);
  expect(runTool(project, tool, ...TOOLS[tool].check, "src").status).toBe(0);
});

test("of two formatters, takes the one that leaves the original as it is", () => {
  const manifest = { ...MODULE_PACKAGE, scripts: { docs: "prettier --check docs" }, prettier: {} };
  const project = formattedWith("biome", { "package.json": manifest });
  expect(runCli(project).stdout).not.toContain("project's Prettier");
  expect(runTool(project, "biome", "format", "src/index.js").status).toBe(0);
});

test("Prettier formats where Biome only lints", () => {
  const project = migrate(formattedWith("prettier", { "biome.json": { formatter: { enabled: false } } }));
  expect(runTool(project, "prettier", "--check", "src/index.js").status).toBe(0);
});

test("leaves imports in their order where Biome has only formatted them", () => {
  const project = formattedWith("biome");
  const source = readFile(project, "src/index.js");
  writeFiles(project, { "src/index.js": `import { z } from "zod";\n${source}` });
  expect(readFile(migrate(project), "src/index.js")).toMatch(/^import \{ z \}/);
  expect(runTool(project, "biome", "format", "src/index.js").status).toBe(0);
});

test("follows the settings that a script names, and those in other folders", () => {
  const project = makeProject({
    "package.json": {
      ...MODULE_PACKAGE,
      scripts: { fmt: "prettier . --config tools/style.json" },
      devDependencies: { prettier: "*" },
    },
    "tools/style.json": { useTabs: true, printWidth: 60 },
    "index.js": BARE_SERVER,
  });
  const prettier = (mode) => runTool(project, "prettier", mode, "--config", "tools/style.json", "index.js");
  prettier("--write");
  migrate(project);
  expect(prettier("--check").status).toBe(0);
  expect(readFile(project, "tools/style.json")).toContain("useTabs");
});

test("a file that was not formatted gets the edits alone", () => {
  const project = makeProject({
    "package.json": MODULE_PACKAGE,
    ".prettierrc": { semi: false },
    "index.js": BARE_SERVER,
  });
  expect(readFile(migrate(project), "index.js")).toBe(UNFORMATTED);
});

test("a checkout with CRLF and a BOM is formatted alike, and keeps them", () => {
  const [plain, windows] = [formattedWith("prettier"), formattedWith("prettier")];
  const saved = (project) => `\uFEFF${readFile(project, "src/index.js").replaceAll("\n", "\r\n")}`;
  writeFiles(windows, { "src/index.js": saved(plain) });
  expect(readFile(migrate(windows), "src/index.js")).toBe(saved(migrate(plain)));
});

test("--dry-run shows the formatted diff, and what is left has its formatted line", () => {
  const guard =
    'server.tool("b", ({ id }) => { if (!id) return { content: [{ type: "error", text: "No id" }] }; });';
  const make = () => formattedWith("prettier", { "src/index.js": BARE_SERVER + guard });
  const project = make();
  const before = readFiles(project);
  const { stdout } = runCli(project, "--dry-run");
  expect(readFiles(project)).toEqual(before);
  applyPatch(project, stdout);
  const text = readFile(project, "src/index.js");
  expect(text).toBe(readFile(migrate(make()), "src/index.js"));
  const [, line] = /index\.js:(\d+) {2}"No id"/.exec(stdout);
  expect(text.split("\n")[line - 1]).toContain("No id");
});

test("starts the formatter twice for 200 files, and never under --no-format", () => {
  const sources = Object.fromEntries(
    Array.from({ length: 200 }, (_, n) => [`src/${n % 7}/${n}.js`, BARE_SERVER]),
  );
  const project = withFakePrettier("fs.appendFileSync(`${__dirname}/runs`, `${files.length}\\n`);", sources);
  migrate(project, "--no-format", "--dry-run");
  expect(fs.existsSync(path.join(project, "node_modules/prettier/runs"))).toBe(false);
  expect(readFile(migrate(project), "node_modules/prettier/runs")).toBe("200\n200\n");
});

const onEdited = (change) =>
  `for (const file of files) { const text = fs.readFileSync(file, "utf8"); if (text.includes("harden")) fs.writeFileSync(file, ${change}); }`;

test.each([
  ["crashes", 'throw new Error("no such plugin");', /Prettier failed.*: Error: no such plugin/],
  ["breaks the code", onEdited('text + "("'), /^Hardened/],
  ["empties the file", onEdited('""'), /^Hardened/],
  ["undoes an edit", onEdited('text.replace("hardenServer(", "(")'), /^Hardened/],
])("a formatter that %s costs only the formatting", (_, script, said) => {
  const project = withFakePrettier(script);
  expect(runCli(project)).toMatchObject({ status: 0, stderr: "", stdout: expect.stringMatching(said) });
  expect(readFile(project, "index.js")).toBe(UNFORMATTED);
});

test("leaves Prettier's cache alone", () => {
  const cache = "node_modules/.cache/prettier/.prettier-cache";
  const project = formattedWith("prettier");
  writeFiles(project, { [cache]: "{}" });
  expect(runCli(project, "--dry-run").stdout).toContain("formatted with the project's Prettier");
  expect(readFile(project, cache)).toBe("{}");
});

test("finds a Prettier plugin among the project's packages", () => {
  const project = formattedWith("prettier", {
    ".prettierrc": { plugins: ["@team/style"], printWidth: 70 },
    "node_modules/@team/style/index.js": "module.exports = {};",
    "node_modules/@team/style/package.json": { main: "index.js" },
  });
  expect(runTool(migrate(project), "prettier", "--check", "src").status).toBe(0);
});

test("says when the formatter is not installed", () => {
  const project = formattedWith("prettier");
  fs.unlinkSync(path.join(project, "../node_modules"));
  expect(runCli(project).stdout).toContain("Prettier is not installed");
});
