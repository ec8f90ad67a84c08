// Bun and Deno, from their npm packages. Neither may look for updates, report a crash or fetch a package.
import { globSync } from "tinyglobby";
import { makeProject } from "../support/project.js";
import { toolPath } from "./tools.js";

// npm installs only this machine's package.
const programAt = (pattern) => toolPath(globSync(pattern, { cwd: toolPath("") }).sort()[0]);

export const BUN = {
  name: "Bun",
  command: programAt("@oven/*/bin/bun{,.exe}"),
  args: ["--no-install"],
  env: { DO_NOT_TRACK: "1", BUN_RUNTIME_TRANSPILER_CACHE_PATH: "0" },
};

const DENO_DIR = makeProject();

export const denoWith = (...permissions) => ({
  name: `Deno with ${permissions.join(" ") || "no permission"}`,
  command: programAt("@deno/*/deno{,.exe}"),
  args: ["run", "--cached-only", "--no-lock", "--node-modules-dir=manual", ...permissions],
  env: { DENO_NO_UPDATE_CHECK: "1", NO_COLOR: "1", DENO_DIR },
});
export const DENO = denoWith("-A");
