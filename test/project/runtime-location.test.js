import path from "node:path";
import { expect, test } from "vitest";
import { parseAs } from "../support/parse.js";
import { relativePath } from "../../project/paths.ts";
import { locateRuntime } from "../../project/runtime-location.ts";
import { makeProject, readFile, writeFiles } from "../support/project.js";

const ESM = { "package.json": { type: "module" } };
const CJS = { "package.json": {} };
const tsconfig = (compilerOptions, rest) => ({ "tsconfig.json": { compilerOptions, ...rest } });
const NODE = { module: "NodeNext", outDir: "dist" };
const empty = (...names) => Object.fromEntries(names.map((name) => [name, ""]));
const uses = (specifier) => `import { x } from "${specifier}"; x();`;

function locate(project, name, mode = "file") {
  const location = locateRuntime(parseAs(path.join(project, name), readFile(project, name)), mode);
  return { ...location, path: location.path && relativePath(project, location.path) };
}

// prettier-ignore
test.each([
  ["the top of src", "src/tools/a.ts", "src/mcp-harden.ts", "../mcp-harden.js",
    { ...ESM, ...tsconfig({ ...NODE, rootDir: "src" }), ...empty("src/index.ts") }],
  ["src, though a script beside it is compiled too", "src/a.ts", "src/mcp-harden.ts", "./mcp-harden.js",
    { ...ESM, ...tsconfig(NODE), ...empty("release.ts") }],
  ["no higher than the other sources, where rootDir is inferred", "src/server/a.ts", "src/server/mcp-harden.ts", "./mcp-harden.js",
    { ...ESM, ...tsconfig(NODE, { include: ["src"] }), ...empty("src/a.test.ts", "src/env.d.ts") }],
  ["where the sources part ways", "src/server/a.ts", "src/mcp-harden.ts", "../mcp-harden.js",
    { ...ESM, ...tsconfig(NODE, { include: ["src"] }), ...empty("src/db/b.ts") }],
  ["inside `include`", "src/server/a.ts", "src/server/mcp-harden.ts", "./mcp-harden.js",
    { ...ESM, ...tsconfig(NODE, { include: ["src/server"] }), ...empty("src/client.ts") }],
  ["inside the build config's rootDir", "server/a.ts", "server/mcp-harden.ts", "./mcp-harden.js",
    { ...ESM, ...tsconfig({ noEmit: true }), "tsconfig.build.json": { compilerOptions: { rootDir: "server" } }, ...empty("seed.ts") }],
  ["inside rootDir, though the base config is not installed", "server/a.ts", "server/mcp-harden.ts", "./mcp-harden.js",
    { ...ESM, "tsconfig.json": '\uFEFF{ // ours\n"extends": "@absent/base", "compilerOptions": { "rootDir": "server", }, }', ...empty("seed.ts") }],
  ["beside a lone listed file", "index.ts", "mcp-harden.ts", "./mcp-harden.js",
    { ...ESM, ...tsconfig(NODE, { files: ["index.ts"] }) }],
  ["src, for an entry point that imports from there", "index.ts", "src/mcp-harden.ts", "./src/mcp-harden.js",
    { ...ESM, ...tsconfig(NODE), "index.ts": uses("./src/db.js"), ...empty("src/db.ts") }],
  ["its own package of a monorepo", "packages/a/src/a.ts", "packages/a/src/mcp-harden.ts", "./mcp-harden.js",
    { ...CJS, ...empty("index.ts"), "packages/a/package.json": { type: "module" }, "packages/a/tsconfig.json": {} }],
  ["outside the folder that xmcp scans", "src/my-tools/a.ts", "src/mcp-harden.ts", "../mcp-harden",
    { "package.json": { dependencies: { xmcp: "*" } }, ...tsconfig({ outDir: "dist" }) }],
  ["outside the folder that a loader scans", "tools/a.js", "mcp-harden.mjs", "../mcp-harden.mjs", ESM],
  ["a folder that gets published", "server/a.js", "server/mcp-harden.mjs", "./mcp-harden.mjs",
    { "package.json": { type: "module", files: ["server"] }, ...empty("release.js") }],
  ["dist, in a published package", "dist/a.js", "dist/mcp-harden.mjs", "./mcp-harden.mjs", ESM],
  ["its own folder, outside any package", "a.mjs", "mcp-harden.mjs", "./mcp-harden.mjs", {}],

  ["no extension in CommonJS", "a.ts", "mcp-harden.ts", "./mcp-harden", { ...CJS, ...tsconfig({ module: "commonjs" }) }],
  ["no extension where the file uses none", "a.ts", "mcp-harden.ts", "./mcp-harden",
    { ...ESM, ...tsconfig({ moduleResolution: "bundler" }), "a.ts": uses("./b.service"), ...empty("b.service.ts") }],
  [".js where only types are imported without one", "a.ts", "mcp-harden.ts", "./mcp-harden.js",
    { ...ESM, ...tsconfig({ module: "ES2022" }), "a.ts": 'import { B } from "./b"; let b: B;', ...empty("b.ts") }],
  [".ts where the file uses it", "a.ts", "mcp-harden.ts", "./mcp-harden.ts", { ...ESM, ...tsconfig(NODE), "a.ts": uses("./b.ts") }],
  [".ts where the compiler rewrites it", "a.ts", "mcp-harden.ts", "./mcp-harden.ts",
    { ...ESM, ...tsconfig({ ...NODE, rewriteRelativeImportExtensions: true }) }],
  [".ts where Node runs the source", "a.ts", "mcp-harden.ts", "./mcp-harden.ts",
    { "package.json": { type: "module", scripts: { start: "node --experimental-strip-types a.ts" } }, ...tsconfig({ noEmit: true }) }],
  ["a module for a module in a CommonJS package", "a.mts", "mcp-harden.mts", "./mcp-harden.mjs", { ...CJS, ...tsconfig(NODE) }],
  ["CommonJS for CommonJS in a module package", "a.cjs", "mcp-harden.cjs", "./mcp-harden.cjs", ESM],
  ["a module where a .js file's syntax says so", "a.js", "mcp-harden.mjs", "./mcp-harden.mjs", { ...CJS, "a.js": "export {};" }],
  ["JavaScript for a script among TypeScript", "src/a.js", "src/mcp-harden.mjs", "./mcp-harden.mjs",
    { ...ESM, ...tsconfig(NODE), ...empty("src/b.ts") }],
  ["where the file already has it from", "src/a.ts", "src/lib/mcp-harden.ts", "./lib/mcp-harden.js",
    { ...ESM, "src/a.ts": 'import { harden } from "./lib/mcp-harden.js";' }],
])("picks %s", (_, source, runtime, specifier, files) => {
  const project = makeProject({ [source]: "", ...files });
  const expected = { path: runtime, specifier, commonjs: runtime.endsWith(".cjs") };
  expect(locate(project, source)).toEqual(expected);

  writeFiles(project, empty(runtime));
  expect(locate(project, source)).toEqual(expected);
});

test("names no file where the runtime comes from the package", () => {
  const project = makeProject({
    ...CJS,
    "a.js": "",
    "b.mjs": 'import { harden } from "mcp-harden/runtime";',
  });
  expect(locate(project, "a.js", "package")).toEqual({ specifier: "mcp-harden/runtime", commonjs: true });
  expect(locate(project, "b.mjs", "file")).toEqual({ specifier: "mcp-harden/runtime", commonjs: false });
});
