import { execFile } from "node:child_process";
import { CLI, makeProject, readFile, ROOT } from "../support/project.js";

/** A project with `serve.js`, a tiny server that starts much faster than one on the SDK. */
export function drillProject(files) {
  const serve = readFile(ROOT, "fixtures/drill/serve.js");
  return makeProject({ "package.json": { type: "module" }, "serve.js": serve, ...files });
}

/** Does not block, so that canaries in the test's own process can answer. */
export function runDrill(project, args, env = {}) {
  const options = { cwd: project, env: { ...process.env, FORCE_COLOR: "0", ...env }, maxBuffer: Infinity };
  return new Promise((resolve) => {
    execFile(process.execPath, [CLI, "drill", ...args], options, (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, stdout, stderr }),
    );
  });
}

/** Adds `rows`, each tool's verdicts in one string, and `placeOf`, which gives the text of a blamed line. */
export async function drillJson(project, args = ["--", "node", "server.js"], env = {}) {
  const run = await runDrill(project, ["--format", "json", ...args], env);
  if (!run.stdout) throw new Error(run.stderr);
  const { cells, schemas } = JSON.parse(run.stdout);
  const rows = {};
  for (const { tool, verdict } of cells) {
    rows[tool] = `${rows[tool] ?? ""} ${verdict === "not_reached" ? "-" : verdict}`.trim();
  }
  const placeOf = (tool, fault) => {
    const { file, line } = cells.find((cell) => cell.tool === tool && cell.fault === fault);
    return file && `${file}: ${readFile(project, file).split(/\r?\n/)[line - 1].trim()}`;
  };
  return { ...run, cells, schemas, rows, placeOf };
}

export const faults = (...names) => names.flatMap((name) => ["--fault", name]);
