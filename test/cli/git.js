import { execFileSync } from "node:child_process";
import { vi } from "vitest";
import { GIT_SETTINGS } from "../support/installs.js";

// For the CLI's own calls to git too. A developer's settings may sign commits or convert line endings, and a
// hook that runs the tests points GIT_DIR and GIT_INDEX_FILE at this repository.
for (const name of Object.keys(process.env)) if (name.startsWith("GIT_")) vi.stubEnv(name, undefined);
for (const [name, value] of Object.entries(GIT_SETTINGS)) vi.stubEnv(name, value);
vi.stubEnv("GIT_CONFIG_NOSYSTEM", "1");

export function git(project, ...args) {
  return execFileSync("git", args, { cwd: project, encoding: "utf8", stdio: "pipe" });
}

export function applyPatch(project, patch) {
  execFileSync("git", ["apply"], { cwd: project, input: patch, stdio: "pipe" });
}
