import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { afterAll, expect } from "vitest";

export const ROOT = path.resolve(import.meta.dirname, "../..");
export const CLI = path.join(ROOT, "dist/cli.js");

const folders = [];
afterAll(() => folders.forEach((folder) => fs.rmSync(folder, { recursive: true, force: true })));

/**
 * A temporary project, removed after the test file. It resolves this repository's dependencies from the
 * folder above it. A file's content is a string, a Buffer, or an object to write as JSON.
 */
export function makeProject(files = {}) {
  const parent = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "mcp-harden-")));
  folders.push(parent);
  fs.symlinkSync(path.join(ROOT, "node_modules"), path.join(parent, "node_modules"), "junction");
  const project = path.join(parent, "project");
  fs.mkdirSync(project);
  writeFiles(project, files);
  return project;
}

/** A temporary copy of a folder, given relative to the repository. Its own `node_modules` is linked. */
export function copyProject(folder) {
  const source = path.resolve(ROOT, folder);
  const project = makeProject();
  const modules = path.join(source, "node_modules");
  fs.cpSync(source, project, { recursive: true, dereference: true, filter: (file) => file !== modules });
  if (fs.existsSync(modules)) fs.symlinkSync(modules, path.join(project, "node_modules"), "junction");
  return project;
}

export function writeFiles(project, files) {
  for (const [name, content] of Object.entries(files)) {
    const file = path.join(project, name);
    const isText = typeof content === "string" || Buffer.isBuffer(content);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, isText ? content : `${JSON.stringify(content, null, 2)}\n`);
  }
}

export function readFile(project, name) {
  return fs.readFileSync(path.join(project, name), "utf8");
}

/** Every file's text by its relative path, without `node_modules` and `.git`. */
export function readFiles(project, folder = "") {
  const entries = fs.readdirSync(path.join(project, folder), { withFileTypes: true });
  return Object.fromEntries(
    entries
      .filter(({ name }) => name !== "node_modules" && name !== ".git")
      .flatMap((entry) => {
        const name = path.posix.join(folder, entry.name);
        if (entry.isDirectory()) return Object.entries(readFiles(project, name));
        return entry.isFile() ? [[name, readFile(project, name)]] : [];
      }),
  );
}

/** Runs a script with Node in a project, to its end. */
export function runNode(project, args, { env, input = "" } = {}) {
  const { status, stdout, stderr } = spawnSync(process.execPath, args, {
    cwd: project,
    env: { ...process.env, FORCE_COLOR: undefined, ...env },
    encoding: "utf8",
    input,
    maxBuffer: Infinity,
    timeout: 100_000,
  });
  return { status, stdout, stderr };
}

/** Runs the built CLI. */
export function runCli(project, ...args) {
  return runNode(project, [CLI, ...args]);
}

/** Runs one of this repository's tools, such as `tsc` or `prettier`. */
export function runTool(project, tool, ...args) {
  return runNode(project, [path.join(ROOT, "node_modules/.bin", tool), ...args]);
}

/** Migrates a project with the built CLI, which must succeed, and returns the project. */
export function migrate(project, ...args) {
  expect(runCli(project, ...args)).toMatchObject({ status: 0, stderr: "" });
  return project;
}
