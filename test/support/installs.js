import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import { makeProject, ROOT } from "./project.js";

/** In place of the developer's own. */
export const GIT_SETTINGS = {
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_AUTHOR_NAME: "Test",
  GIT_AUTHOR_EMAIL: "test@example.invalid",
  GIT_COMMITTER_NAME: "Test",
  GIT_COMMITTER_EMAIL: "test@example.invalid",
};

/** A user's shell: none of what `npm test`, a git hook or the developer's git settings add to it. */
const ENV = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) =>
        !/^(?:npm_(?!config_(?!local_prefix))|GIT_|NODE_(?:ENV|PATH)$|FORCE_COLOR$|HUSKY$)/.test(name),
    ),
  ),
  PATH: process.env.PATH.split(path.delimiter)
    .filter((folder) => !/node_modules[\\/]\.bin$/.test(folder))
    .join(path.delimiter),
  ...GIT_SETTINGS,
  npm_config_audit: "false",
  npm_config_fund: "false",
  // What npm thinks of the machine's own settings is not output of the program under test.
  npm_config_loglevel: "error",
  npm_config_prefer_offline: "true",
  npm_config_update_notifier: "false",
};

/** Runs a program to its end. `output` is both of its streams. */
export function run(cwd, [program, ...args], env = {}) {
  return new Promise((resolve) => {
    const options = { cwd, env: { ...ENV, ...env }, maxBuffer: Infinity };
    execFile(program, args, options, (error, stdout, stderr) =>
      resolve({ status: error ? error.code : 0, stdout, output: stdout + stderr }),
    );
  });
}

/** Runs a program that must succeed, and resolves to its standard output. */
export async function succeed(cwd, command, env) {
  const { status, stdout, output } = await run(cwd, command, env);
  expect(status, `${command.join(" ")}\n${output}`).toBe(0);
  return stdout;
}

/** A temporary project that cannot see this repository's dependencies. */
export function isolatedProject(files) {
  const project = makeProject(files);
  fs.unlinkSync(path.join(project, "../node_modules"));
  return project;
}

/**
 * Installs programs from the registry, and resolves to their `node_modules`. As development dependencies
 * they would slow every install from git.
 */
export async function installTools(...specs) {
  const project = isolatedProject({ "package.json": {} });
  await succeed(project, ["npm", "install", ...specs]);
  return path.join(project, "node_modules");
}

/** Packs what is built already. `npm pack` in the checkout would rebuild `dist` under the other tests. */
export async function packBuilt() {
  const manifest = JSON.parse(fs.readFileSync(path.join(ROOT, "package.json"), "utf8"));
  const folder = isolatedProject({ "package.json": { ...manifest, scripts: {} } });
  for (const name of manifest.files)
    fs.cpSync(path.join(ROOT, name), path.join(folder, name), { recursive: true });
  return path.join(folder, (await succeed(folder, ["npm", "pack", "--silent"])).trim());
}

export async function commitAll(project) {
  for (const args of [["init"], ["add", "."], ["commit", "--message", "Start"]])
    await succeed(project, ["git", ...args]);
  return project;
}

/** What a fresh clone would hold if the working tree were committed: no `dist` and no `node_modules`. */
export function freshClone() {
  const clone = isolatedProject();
  const untracked = [".git", "dist", "coverage"].map((name) => path.join(ROOT, name));
  const filter = (file) => !untracked.includes(file) && path.basename(file) !== "node_modules";
  fs.cpSync(ROOT, clone, { recursive: true, filter });
  return commitAll(clone);
}
