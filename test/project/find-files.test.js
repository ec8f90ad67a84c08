import { symlinkSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { isBundle } from "../../project/file-kinds.ts";
import { findFiles } from "../../project/find-files.ts";
import { ignoreRules } from "../../project/ignore-rules.ts";
import { relativePath } from "../../project/paths.ts";
import { makeProject } from "../support/project.js";

const projectOf = (names, others) =>
  makeProject({ "package.json": {}, ...Object.fromEntries(names.map((name) => [name, ""])), ...others });

function found(project, targets = ["."], ignored = []) {
  const absolute = targets.map((target) => path.resolve(project, target));
  return findFiles(absolute, [ignoreRules(project, ignored)]).files.map((file) =>
    relativePath(project, file),
  );
}

test("takes source, and skips tests, declarations, build output and other people's code", () => {
  const source = ["a b/ü.mjs", "src/a.ts", "src/build/b.tsx", "src/tools/tests/run.ts"];
  const others = ["src/a.js", "src/a.test.ts", "src/a.d.ts", "src/__tests__/a.ts", "test/a.js", "x.min.js"];
  const folders = ["dist/a.js", "build/a.js", "lib/a.js", "vendor/a.js", "node_modules/a/a.js", ".next/a.js"];
  const project = projectOf([...source, ...others, ...folders], {
    "tsconfig.json": { compilerOptions: { outDir: "lib" } },
  });
  expect(found(project)).toEqual(source);
});

test("follows .gitignore at every level, also from above the named folder", () => {
  const project = projectOf(
    ["a.gen.js", "src/b.gen.js", "src/keep.gen.js", "src/tmp/c.js", "src/local.js", "local.js"],
    {
      ".gitignore": "\uFEFF*.gen.js\r\ntmp/\r\n",
      "src/.gitignore": "!keep.gen.js\n/local.js\n",
    },
  );
  expect(found(project)).toEqual(["local.js", "src/keep.gen.js"]);
  expect(found(project, ["src"])).toEqual(["src/keep.gen.js"]);
});

test("enters a folder that a deeper .gitignore takes back", () => {
  const project = projectOf(["logs/a.js", "src/logs/b.js"], {
    ".gitignore": "logs/\n",
    "src/.gitignore": "!logs/\n",
  });
  expect(found(project)).toEqual(["src/logs/b.js"]);
});

test.each(["dist", "dist/*"])(
  "takes a named path though git ignores %s, but not against --ignore",
  (rule) => {
    const project = projectOf(["src/a.ts", "dist/a.js", "dist/a.test.js", "test/b.test.js"], {
      ".gitignore": rule,
    });
    expect(found(project, ["dist", "test/b.test.js", "package.json"])).toEqual([
      "dist/a.js",
      "test/b.test.js",
    ]);
    expect(found(project, ["dist/a.js", "src", "src/a.ts"], ["dist"])).toEqual(["src/a.ts"]);
  },
);

test("takes the build folder of a package that has no other code", () => {
  expect(found(projectOf(["build/index.js", "eslint.config.js"]))).toEqual([
    "build/index.js",
    "eslint.config.js",
  ]);
});

test("does not follow a link out of the project, or round in a circle", () => {
  const project = projectOf(["a.js"]);
  symlinkSync(projectOf(["b.js"]), path.join(project, "outside"));
  symlinkSync(project, path.join(project, "loop"));
  expect(found(project)).toEqual(["a.js"]);
});

test.each([
  [true, "esbuild's output", "// node_modules/zod/lib/index.mjs\nvar util;\n"],
  [true, "webpack's output", "/******/ (() => { // webpackBootstrap\n"],
  [true, "minified code", "function a(){return b}".repeat(100)],
  [false, "source with an icon in it", `const icon = "${"A".repeat(50_000)}";\nexport default () => icon;\n`],
  [false, "source with old Mac line endings", "function a() {\r  return b;\r}\r".repeat(100)],
  [false, "source that speaks of node_modules", "// Skips node_modules/ and dist/.\n"],
])("isBundle is %s for %s", (expected, _, text) => {
  expect(isBundle("a.js", text)).toBe(expected);
});
