// Times `check` and the migration beside their peers: `npm run build && node bench/check.js [folder]`.
// A folder is only read. Without one it generates projects, and also shows how the cost grows with their size.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { globSync } from "tinyglobby";
import { writeProject, writeServerOfTools } from "./generated-project.js";
import { scratchFolder, timeProcess } from "./measure.js";

const ROOT = path.resolve(import.meta.dirname, "..");
const CLI = path.join(ROOT, "dist/cli.js");
const ROUNDS = Number(process.env.ROUNDS ?? 3);
const tool = (name) => path.join(ROOT, "node_modules/.bin", name);
const scratch = scratchFolder();
const inScratch = (name) => path.join(scratch, name);

const measure = (cwd, args) => timeProcess([process.execPath, ...args], cwd);

/** Runs two commands in turn, and prints each one's median. */
function compare(title, ours, peer, rounds = ROUNDS) {
  const runs = Array.from({ length: rounds }, () => [ours(), peer()]);
  const [a, b] = [0, 1].map(
    (side) => runs.map((run) => run[side]).sort((x, y) => x.seconds - y.seconds)[rounds >> 1],
  );
  const shown = ({ seconds, megabytes }) => `${seconds.toFixed(2)} s, ${megabytes.toFixed(0)} MB`;
  const ratio = Math.max(a.seconds / b.seconds, b.seconds / a.seconds).toFixed(1);
  console.log(
    `${title}: ${shown(a)} and ${shown(b)}, ${ratio} times ${a.seconds < b.seconds ? "less" : "more"}`,
  );
  return [a, b];
}

const check = (cwd, ...args) => measure(cwd, [CLI, "check", "--strict", "--format", "json", ...args]);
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

function besideEslint(project, files) {
  const config = inScratch("eslint.config.mjs");
  const url = (file) => JSON.stringify(pathToFileURL(path.join(ROOT, file)).href);
  fs.writeFileSync(
    config,
    `import parser from ${url("node_modules/@typescript-eslint/parser/dist/index.js")};
    import harden from ${url("dist/eslint-plugin.js")};
    export default [{ files: ["**/*.{js,mjs,cjs,jsx,ts,mts,cts,tsx}"], languageOptions: { parser } }, harden.configs.strict];`,
  );
  const [ours, eslint] = compare(
    `check of ${files.length} files, and ESLint with the same rules`,
    () => check(project, ...files),
    () => measure(project, [tool("eslint"), "--config", config, "--format", "json", ...files]),
  );
  assert.equal(findingsIn(ours).length, findingsIn(eslint).length);
}

function besideJscodeshift(project, files) {
  const peer = [
    "-t",
    path.join(import.meta.dirname, "wrap-transform.cjs"),
    "--parser=tsx",
    "--no-babel",
    "--run-in-band",
  ];
  compare(
    "dry migration of them, and a jscodeshift transform that only wraps",
    () => measure(project, [CLI, "--dry-run", ...files]),
    () => measure(project, [tool("jscodeshift"), ...peer, "--dry", ...files]),
  );
}

function growth() {
  const [small, large, few, many] = [
    writeProject(inScratch("small"), 1000),
    writeProject(inScratch("large"), 10_000),
    writeServerOfTools(inScratch("few"), 100),
    writeServerOfTools(inScratch("many"), 1000),
  ];
  const one = writeServerOfTools(inScratch("one"), 10);
  compare(
    "check of one file, and node -e 0",
    () => check(one, "index.ts"),
    () => measure(one, ["-e", "0"]),
    15,
  );
  compare(
    "check of 10,000 files, and of 1,000",
    () => check(large),
    () => check(small),
  );
  const dryRun = (cwd) => () => measure(cwd, [CLI, "--dry-run"]);
  compare("dry migration of 10,000 files, and of 1,000", dryRun(large), dryRun(small));
  compare("dry migration of 1,000 handlers in one file, and of 100", dryRun(many), dryRun(few));
}

const project = process.argv[2] ? fs.realpathSync(process.argv[2]) : writeProject(inScratch("1000"), 1000);
const files = sourceFilesOf(project);
besideEslint(project, files);
besideJscodeshift(project, files);

if (!process.argv[2]) growth();
