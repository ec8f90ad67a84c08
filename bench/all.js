// Runs every comparison in turn: `npm run bench`, or `npm run bench -- <folder>` for a real project.
import { spawnSync } from "node:child_process";
import path from "node:path";

const [folder] = process.argv.slice(2);
const onFiles = ["check.js", "eslint-share.js"];
const benchmarks = folder
  ? onFiles
  : ["runtime.js", "upstream.js", ...onFiles, "features.js", "logs.js", "reconnecting.js"];
// npm starts a script in the package's folder, and keeps the caller's in INIT_CWD.
const args = folder ? [path.resolve(process.env.INIT_CWD ?? ".", folder)] : [];

for (const name of benchmarks) {
  console.log(`\n## bench/${name}\n`);
  const { status } = spawnSync(process.execPath, [path.join(import.meta.dirname, name), ...args], {
    stdio: "inherit",
  });
  if (status !== 0) process.exitCode = 1;
}
