// What the plugin adds to a run of typescript-eslint's recommended rules: `node bench/eslint-share.js [folder]`.
// A folder is only read. Without one it generates a migrated project of 1,000 files.
import { execFile, execFileSync } from "node:child_process";
import path from "node:path";
import { promisify } from "node:util";
import { writeProject } from "./generated-project.js";
import { median, ratioTable, scratchFolder } from "./measure.js";

const [folder, role] = process.argv.slice(2);

/** One whole run in this process, "with" or "without" the plugin, or "timed" rule by rule, which slows it. */
async function lint() {
  const withPlugin = role !== "without";
  const { ESLint } = await import("eslint");
  const { default: tseslint } = await import("typescript-eslint");
  const config = [...tseslint.configs.recommended];
  const loadStart = performance.now();
  if (withPlugin) config.push((await import("../dist/eslint-plugin.js")).default.configs.strict);
  const loadMs = performance.now() - loadStart;

  const eslint = new ESLint({
    cwd: folder,
    overrideConfigFile: true,
    overrideConfig: config,
    stats: role === "timed",
  });
  const ruleMs = (await eslint.lintFiles("."))
    .flatMap(({ stats }) => stats?.times.passes.flatMap(({ rules = {} }) => Object.entries(rules)) ?? [])
    .reduce((sum, [name, { total }]) => sum + (name.startsWith("mcp-harden/") ? total : 0), 0);
  const { user, system } = process.cpuUsage();
  return { cpu: (user + system) / 1e6, inside: (loadMs + ruleMs) / 1e3, clock: performance.now() / 1e3 };
}

async function compare(project) {
  const sample = async (name) =>
    JSON.parse((await promisify(execFile)(process.execPath, [import.meta.filename, project, name])).stdout);
  const rounds = [];
  for (let round = 0; round < Number(process.env.ROUNDS ?? 3); round++) {
    // At the same time, since a machine's speed drifts by more than the goal from one run to the next.
    const [withPlugin, without] = await Promise.all(["with", "without"].map(sample));
    rounds.push({ with: withPlugin, without, timed: await sample("timed") });
  }
  const row = (what, added, base) => {
    const [ours, theirs] = [added, base].map((pick) => median(rounds.map(pick)));
    return {
      what,
      beside: "ESLint without it",
      ours: `${ours.toFixed(2)} s`,
      theirs: `${theirs.toFixed(2)} s`,
      ratio: ours / theirs,
      goal: 0.05,
    };
  };
  console.log(
    ratioTable([
      row(
        "time in the plugin, loading included",
        (run) => run.timed.inside,
        (run) => run.without.clock,
      ),
      row(
        "CPU added to the process",
        (run) => run.with.cpu - run.without.cpu,
        (run) => run.without.cpu,
      ),
    ]),
  );
}

if (role) console.log(JSON.stringify(await lint()));
else if (folder) await compare(path.resolve(folder));
else {
  const scratch = scratchFolder();
  const project = writeProject(path.join(scratch, "project"), 1000);
  execFileSync(process.execPath, [path.join(import.meta.dirname, "../dist/cli.js")], { cwd: project });
  await compare(project);
}
