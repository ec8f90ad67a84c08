import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { runtimeText, stamped } from "../../project/runtime-file.ts";
import { possibleExports } from "../../project/runtime-template.ts";
import { BARE_SERVER, MODULE_PACKAGE } from "../support/bare-server.js";
import { lintFile } from "../support/eslint.js";
import { makeProject, readFiles, ROOT, runCli, runNode, writeFiles } from "../support/project.js";
import { attempt, checked, exportsIn, migrated } from "./in-process.js";

const RUNTIME = "src/mcp-harden.ts";
const BASE = ["harden", "hardenServer"];
const FROM = '"./mcp-harden.js"';
const SWALLOWS = BARE_SERVER.replace(/void (server\.connect.*);/, "$1.catch(console.error);");

function serverWith(files) {
  const project = migrated(
    makeProject({ "package.json": MODULE_PACKAGE, "tsconfig.json": {}, "src/index.ts": BARE_SERVER }),
  );
  writeFiles(project, files);
  return project;
}

test.each([
  [`import { requireEnv as env } from ${FROM};`, "requireEnv"],
  [`import type { LogEvent } from ${FROM};`, "LogEvent"],
  [`import { type LogEvent, harden } from ${FROM};`, "LogEvent"],
  [`let event: import(${FROM}).LogEvent;`, "LogEvent"],
  [`import * as runtime from ${FROM}; runtime.fatal(1);`, "fatal"],
  [`import * as runtime from ${FROM}; let event: runtime.LogEvent;`, "LogEvent"],
  [`import * as runtime from ${FROM}; const { fatal } = runtime;`, "fatal"],
  [`import runtime = require(${FROM}); runtime["fatal"](1);`, "fatal"],
  [`const { fatal: stop } = require(${FROM});`, "fatal"],
  [`const runtime = require(${FROM}); runtime.fatal(1);`, "fatal"],
  [`require(${FROM}).fatal(1);`, "fatal"],
  [`const { fatal } = await import(${FROM});`, "fatal"],
  [`import(${FROM}).then(({ fatal }) => fatal(1));`, "fatal"],
  [`export { FatalError as Stop } from ${FROM};`, "FatalError"],
  [`export type { LogEvent } from ${FROM};`, "LogEvent"],
])("`check` reports %s, and the next run adds it", (code, name) => {
  const project = serverWith({ "src/own.ts": `\n${code}` });
  expect(checked(project).reports).toMatchObject([
    { line: 2, message: expect.stringContaining(`export ${name} yet`) },
  ]);
  expect(exportsIn(migrated(project)).sort()).toEqual([...BASE, name].sort());
  expect(checked(project)).toMatchObject({ reports: [], runtimes: [] });
  expect(attempt(project).setup).toEqual([]);
});

test("through the CLI, an import by way of an alias fails `check` until the next run", () => {
  const project = serverWith({
    "tsconfig.json": { compilerOptions: { paths: { "@/*": ["./src/*"] } } },
    "src/own.ts": 'import { requireEnv } from "@/mcp-harden";',
  });
  expect(runCli(project, "check")).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("mcp-harden/runtime-file"),
  });
  expect(runCli(project).stdout).toContain("the runtime, with the exports now in use");
  expect(runCli(project, "check")).toMatchObject({ status: 0, stdout: "" });
});

test("`export *` brings every export, and a name that the runtime never had brings none", () => {
  expect(exportsIn(migrated(serverWith({ "src/own.ts": `export * from ${FROM};` }))).sort()).toEqual(
    possibleExports(RUNTIME).sort(),
  );
  const project = serverWith({ "src/own.ts": `import { hardn } from ${FROM};` });
  expect([checked(project).reports, attempt(project).setup]).toEqual([[], []]);
});

test("what only a test imports is added", () => {
  const project = serverWith({ "test/a.test.ts": 'import { FatalError } from "../src/mcp-harden.js";' });
  expect(exportsIn(migrated(project))).toEqual(["FatalError", ...BASE]);
});

test("an export goes when its last import does, and a list that names the file keeps none", () => {
  const project = serverWith({
    [RUNTIME]: runtimeText(RUNTIME),
    "eslint.config.js": 'export default [{ ignores: ["src/mcp-harden.ts"] }];',
  });
  expect(exportsIn(migrated(project))).toEqual(BASE);
});

const FATAL = 'import { fatal } from "../src/mcp-harden.js";';

test.each([
  ["a file outside the run", { "app/other/a.ts": FATAL }],
  ["a folder that git ignores", { "app/.gitignore": "local\n", "app/local/a.ts": FATAL }],
  ["a hidden folder", { "app/.tools/a.ts": FATAL }],
  ["another package", { "b/package.json": {}, "b/a.ts": FATAL.replace("../", "../app/") }],
  ["a test of the built files", { "app/test/a.js": FATAL.replace("src", "dist") }],
  ["an alias that only a bundler knows", { "app/other/a.ts": FATAL.replace("../src", "~") }],
  [
    "an alias of the file itself",
    { "app/package.json": { ...MODULE_PACKAGE, imports: { "#safe": "./src/mcp-harden.ts" } } },
  ],
  ["a file that does not parse", { "app/other/a.ts": `${FATAL} const = 1;` }],
  ["a component", { "app/other/a.vue": `<script>${FATAL}</script>` }],
  ["a namespace that is handed on", { "app/src/a.ts": `import * as runtime from ${FROM}; use(runtime);` }],
  ["a loader with another name", { "app/src/a.ts": `const { fatal } = load(${FROM});` }],
])("a run keeps an export for %s", (_, files) => {
  const project = makeProject({
    "package.json": { workspaces: ["*"] },
    "app/package.json": MODULE_PACKAGE,
    "app/src/index.ts": BARE_SERVER,
    [`app/${RUNTIME}`]: runtimeText(RUNTIME, ["fatal"]),
    ...files,
  });
  expect(exportsIn(migrated(project, "app/src/index.ts"), `app/${RUNTIME}`)).toEqual(["fatal", ...BASE]);
});

test("a deleted file is written again with what the whole package imports", () => {
  const project = serverWith({ "src/own.ts": `export { fatal } from ${FROM};` });
  fs.rmSync(path.join(project, RUNTIME));
  expect(exportsIn(migrated(project, "src/own.ts"))).toEqual(["fatal", ...BASE]);
});

test.each([
  ["edited", (text) => `${text}// ours\n`, "It was edited"],
  [
    "from a later release",
    (text) => stamped(text.split("\n").slice(2).join("\n"), "10.0.0"),
    "later release",
  ],
])("where the file is %s, no edit imports what it lacks", (_, change, reason) => {
  const project = serverWith({ [RUNTIME]: change(runtimeText(RUNTIME, BASE)), "src/second.ts": SWALLOWS });
  const before = readFiles(project);
  expect(attempt(project).problems).toMatchObject([
    { message: expect.stringMatching(`need fatal.*${reason}`) },
  ]);
  expect(readFiles(project)).toEqual(before);
});

test("eslint --fix makes the fixes that the file has exports for, and says how to get the others", async () => {
  const project = serverWith({ "src/second.ts": SWALLOWS });
  const { output, messages } = await lintFile(project, "src/second.ts", { fix: true });
  expect(output).toContain(`import { harden, hardenServer } from ${FROM};`);
  expect(messages).toMatchObject([
    { message: expect.stringContaining("needs fatal, which the runtime file lacks") },
  ]);
});

test("jscodeshift's workers each add their names, and drop none", () => {
  const names = possibleExports(RUNTIME);
  const sources = names.map((name, index) => [`src/${index}.ts`, `export { ${name} } from ${FROM};\n`]);
  const project = makeProject({ "package.json": MODULE_PACKAGE, ...Object.fromEntries(sources) });
  // jscodeshift starts no more workers than there are cores, so the processes are started here.
  const start = `import { fork } from "node:child_process";
    import { readFileSync } from "node:fs";
    import transform from ${JSON.stringify(pathToFileURL(path.join(ROOT, "dist/codemod.js")))};
    const [, script, file] = process.argv;
    if (file) {
      process.once("message", () => (transform({ path: file, source: readFileSync(file, "utf8") }), process.disconnect()));
      process.send("ready");
    } else {
      const workers = ${JSON.stringify(sources.slice(0, 6).map(([name]) => name))}.map((name) => fork(script, [name]));
      await Promise.all(workers.map((worker) => new Promise((resolve) => worker.once("message", resolve))));
      for (const worker of workers) worker.send("go");
    }`;
  writeFiles(project, { "start.mjs": start });
  expect(runNode(project, ["start.mjs"])).toMatchObject({ status: 0, stderr: "" });
  expect(exportsIn(project).sort()).toEqual(names.slice(0, 6).sort());
  expect(fs.readdirSync(project).sort()).toEqual(["package.json", "src", "start.mjs"]);
});
