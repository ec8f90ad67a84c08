import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";
import { copyProject, readFile, ROOT, runNode, runTool, writeFiles } from "../support/project.js";

const INSTALLED = path.join(import.meta.dirname, "node_modules");

const compilerOptions = {
  strict: true,
  target: "es2022",
  module: "nodenext",
  types: ["node"],
  skipLibCheck: true,
  experimentalDecorators: true,
  emitDecoratorMetadata: true,
  rootDir: "src",
  outDir: "dist",
};

/** A copy of a fixture. `packages` maps each dependency to the name under which it is installed here. */
export function frameworkProject({ fixture, packages, files, bundled }) {
  const project = copyProject(`fixtures/frameworks/${fixture}`);
  const shared = ["backend.ts", ...(packages["@modelcontextprotocol/node"] ? ["listen.ts"] : [])];
  const dependencies = Object.fromEntries(Object.keys(packages).map((name) => [name, "*"]));
  const resolution = bundled && { module: "esnext", moduleResolution: "bundler" };
  writeFiles(project, {
    "package.json": { name: "shop", version: "1.0.0", ...(!bundled && { type: "module" }), dependencies },
    "tsconfig.json": { compilerOptions: { ...compilerOptions, ...resolution }, include: ["src"] },
    ...Object.fromEntries(
      shared.map((name) => [`src/${name}`, readFile(ROOT, `fixtures/frameworks/${name}`)]),
    ),
    ...files,
  });
  for (const [name, installed] of Object.entries(packages)) {
    const link = path.join(project, "node_modules", name);
    fs.mkdirSync(path.dirname(link), { recursive: true });
    fs.symlinkSync(path.join(INSTALLED, installed), link, "junction");
  }
  return project;
}

/** Builds a project. Checking types takes most of the time, and only the migrated code needs it. */
export function build(project, { bundled }, { checked }) {
  if (checked || !bundled) {
    const flags = bundled ? ["--noEmit"] : checked ? [] : ["--noCheck"];
    const { status, stdout } = runTool(project, "tsc", ...flags);
    expect(status, stdout).toBe(0);
  }
  if (!bundled) return;
  // xmcp keeps its telemetry settings in the temporary or the home folder.
  const scratch = path.dirname(project);
  const env = { XMCP_TELEMETRY_DISABLED: "true", HOME: scratch, TMPDIR: scratch };
  const { status, stdout, stderr } = runNode(project, ["node_modules/xmcp/dist/cli.js", "build"], { env });
  expect(status, stdout + stderr).toBe(0);
}
