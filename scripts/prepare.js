// Builds the package for `npm pack` and for an install from git, first fetching the build tools if a fresh clone lacks them.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

// Standard output is npm's, which prints the tarball's name or JSON there.
const run = (command) => execSync(command, { stdio: ["ignore", 2, 2] });

// The flags undo settings that a script inherits from `npm pack --dry-run` or `npm install --global`.
if (!existsSync("node_modules/tsdown"))
  run("npm ci --ignore-scripts --include=dev --no-dry-run --no-global --no-audit");
run("npm run build");
