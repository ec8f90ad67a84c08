// Times the drill, formatting, `logs` and a server's start, on small and large input:
// `npm run build && node bench/features.js`.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { format } from "prettier";
import { writeLog } from "./generated-log.js";
import { writeServerOfTools, writeStdioServer } from "./generated-project.js";
import { compare, ratioTable, scratchFolder, timeProcess } from "./measure.js";

const ROOT = path.resolve(import.meta.dirname, "..");
const CLI = [process.execPath, path.join(ROOT, "dist/cli.js")];
/** About 10 MB, at which the runtime starts a new file. */
const LINES_IN_FULL_LOG = 48_000;

const scratch = scratchFolder();
const inScratch = (...names) => path.join(scratch, ...names);
// The servers below must not log to the folder of whoever runs this.
process.env.XDG_STATE_HOME = inScratch("state");

function withDependencies(project) {
  fs.symlinkSync(path.join(ROOT, "node_modules"), path.join(project, "node_modules"));
  return project;
}

function drill(tools) {
  const project = withDependencies(writeStdioServer(inScratch(`drill-${tools}`), tools));
  // The generated tools hide their failures, so the drill exits 1.
  const run = timeProcess([...CLI, "drill", "--format", "json", "--", "node", "index.js"], project, [1]);
  const silent = JSON.parse(run.stdout).cells.filter(({ verdict }) => verdict === "silent");
  assert.equal(new Set(silent.map(({ tool }) => tool)).size, tools);
  return run;
}

async function formatting(files) {
  const project = withDependencies(writeServerOfTools(inScratch(`format-${files}`), 2));
  fs.writeFileSync(path.join(project, ".prettierrc"), "{}\n");
  // A file is formatted only if Prettier leaves its original as it is.
  const entry = path.join(project, "index.ts");
  const text = await format(fs.readFileSync(entry, "utf8"), { filepath: entry });
  for (let index = 0; index < files; index++)
    fs.writeFileSync(path.join(project, `index${index || ""}.ts`), text);
  const run = timeProcess([...CLI, "--dry-run"], project);
  assert.match(run.stdout, /formatted with the project.s Prettier/);
  return run;
}

/** Each server has a full file, and the full one before it. */
function logs(servers) {
  const state = inScratch(`logs-${servers}`);
  fs.mkdirSync(path.join(state, "mcp-harden"), { recursive: true });
  const text = fs.readFileSync(writeLog(path.join(state, "model.log"), LINES_IN_FULL_LOG), "utf8");
  for (let index = 0; index < servers; index++) {
    const own = text.replaceAll('"shop"', `"shop${index}"`);
    for (const ending of ["log", "log.1"])
      fs.writeFileSync(path.join(state, `mcp-harden/mcp-shop${index}.${ending}`), own);
  }
  const run = timeProcess(["env", `XDG_STATE_HOME=${state}`, ...CLI, "logs", "--json"]);
  assert.equal(JSON.parse(run.stdout).calls, servers * 2 * LINES_IN_FULL_LOG);
  return run;
}

/** Each size beside the one before it. Ten times the input may cost twelve times as much, so one run will do. */
async function growth(what, measure, sizes) {
  const runs = [];
  for (const size of sizes) runs.push(await measure(size));
  return Promise.all(
    sizes.slice(1).map((size, before) =>
      compare(
        { what: what(size), beside: String(sizes[before]), goal: (1.2 * size) / sizes[before] },
        () => runs[before + 1],
        () => runs[before],
      ),
    ),
  );
}

/** With nothing on its input, a server starts, connects and exits. */
function start() {
  const [hardened, bare] = ["hardened", "bare"].map((name) =>
    withDependencies(writeStdioServer(inScratch(name), 50)),
  );
  timeProcess([...CLI, "--no-format"], hardened);
  assert.ok(fs.existsSync(path.join(hardened, "mcp-harden.mjs")));
  return compare(
    { what: "start of a migrated server of 50 tools", beside: "the same, unmigrated", rounds: 9 },
    () => timeProcess([process.execPath, "index.js"], hardened),
    () => timeProcess([process.execPath, "index.js"], bare),
  );
}

console.log(
  ratioTable([
    ...(await growth((tools) => `drill of ${tools} tools`, drill, [5, 50, 500])),
    ...(await growth((files) => `dry migration of ${files} files, with Prettier`, formatting, [1, 50, 500])),
    ...(await growth((servers) => `logs of ${servers} servers, 20 MB each`, logs, [1, 10])),
    await start(),
  ]),
);
