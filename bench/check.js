// Times `check` and the migration beside their peers: `npm run build && node bench/check.js [folder]`.
// A folder is only read. Without one it generates projects, and also shows how the cost grows with their size.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { globSync } from "tinyglobby";
import { writeProject, writeServerOfTools } from "./generated-project.js";
import { compare, ratioTable, scratchFolder, timeProcess, timeShortProcess } from "./measure.js";

const ROOT = path.resolve(import.meta.dirname, "..");
const CLI = path.join(ROOT, "dist/cli.js");
const tool = (name) => path.join(ROOT, "node_modules/.bin", name);
const scratch = scratchFolder();
const inScratch = (name) => path.join(scratch, name);

const measure = (cwd, args, status) => timeProcess([process.execPath, ...args], cwd, status);
const FINDINGS_OR_NONE = [0, 1];

const check = (cwd, ...args) =>
  measure(cwd, [CLI, "check", "--strict", "--format", "json", ...args], FINDINGS_OR_NONE);
const dryRun = (cwd, ...files) => measure(cwd, [CLI, "--dry-run", "--no-format", ...files]);
const findingsIn = ({ stdout }) =>
  JSON.parse(stdout).flatMap(({ messages }) =>
    messages.filter(({ ruleId }) => ruleId?.startsWith("mcp-harden/require")),
  );

/** Every tool is handed the same files, by name. */
function sourceFilesOf(project) {
  const ignore = [
    "**/{node_modules,dist,build,vendor,third_party,fixtures,e2e,*test,*tests,__*__}/**",
    "**/*.{test,spec,d,min}.*",
  ];
  return globSync("**/*.{js,mjs,cjs,jsx,ts,tsx}", { cwd: project, ignore });
}

async function besideEslint(project, files) {
  const config = inScratch("eslint.config.mjs");
  const url = (file) => JSON.stringify(pathToFileURL(path.join(ROOT, file)).href);
  fs.writeFileSync(
    config,
    `import parser from ${url("node_modules/@typescript-eslint/parser/dist/index.js")};
    import harden from ${url("dist/eslint-plugin.js")};
    export default [{ files: ["**/*.{js,mjs,cjs,jsx,ts,mts,cts,tsx}"], languageOptions: { parser } }, harden.configs.strict];`,
  );
  const row = await compare(
    { what: `check of ${files.length} files`, beside: "ESLint with the same rules", goal: 1 / 20 },
    () => check(project, ...files),
    () =>
      measure(project, [tool("eslint"), "--config", config, "--format", "json", ...files], FINDINGS_OR_NONE),
  );
  assert.equal(findingsIn(row.last.ours).length, findingsIn(row.last.peer).length);
  return row;
}

function besideJscodeshift(project, files) {
  const peer = [
    "-t",
    path.join(import.meta.dirname, "wrap-transform.cjs"),
    "--parser=tsx",
    "--no-babel",
    "--run-in-band",
  ];
  return compare(
    {
      what: "their dry migration, unformatted",
      beside: "a jscodeshift transform that only wraps",
      goal: 1 / 6,
    },
    () => dryRun(project, ...files),
    () => measure(project, [tool("jscodeshift"), ...peer, "--dry", ...files]),
  );
}

async function growth() {
  const one = writeServerOfTools(inScratch("one"), 10);
  const projects = [10_000, 1000].map((files) => writeProject(inScratch(`files-${files}`), files));
  const servers = [1000, 100].map((tools) => writeServerOfTools(inScratch(`tools-${tools}`), tools));
  const tenfold = (what, run, [large, small]) =>
    compare(
      { what, beside: "a tenth of them", goal: 12 },
      () => run(large),
      () => run(small),
    );
  return [
    await compare(
      { what: "check of one file", beside: "node -e 0", goal: 2 },
      () => timeShortProcess([process.execPath, CLI, "check", "--strict", "index.ts"], one, [1]),
      () => timeShortProcess([process.execPath, "-e", "0"], one),
    ),
    await tenfold("check of 10,000 files", check, projects),
    await tenfold("their dry migration", dryRun, projects),
    await tenfold("dry migration of 1,000 handlers in one file", dryRun, servers),
  ];
}

const [folder] = process.argv.slice(2);
const project = folder ? fs.realpathSync(folder) : writeProject(inScratch("1000"), 1000);
const files = sourceFilesOf(project);
const rows = [await besideEslint(project, files), await besideJscodeshift(project, files)];
console.log(ratioTable(folder ? rows : [...rows, ...(await growth())]));
