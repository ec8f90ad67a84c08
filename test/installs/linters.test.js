// A project's own checks pass before a migration, and must pass after it with no further step.
import { mkdirSync, symlinkSync } from "node:fs";
import path from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { BARE_COMMONJS_SERVER, BARE_SERVER, MODULE_PACKAGE } from "../support/bare-server.js";
import { installTools, isolatedProject } from "../support/installs.js";
import { migrate, readFile, runNode, writeFiles } from "../support/project.js";

const BIOMES = ["1.9.4", "2.0.6", "2.4.6", "2.5.6", "2.6.12"];
const PASSES = { status: 0 };
const BY_HAND = `export type { LogEvent } from "./mcp-harden.js";
export { FatalError, fatal, reconnecting } from "./mcp-harden.js";\n`;

let modules;
beforeAll(async () => {
  const biomes = BIOMES.map((version) => `biome-${version}@npm:@biomejs/biome@${version}`);
  const knips = ["knip-5@npm:knip@5.83.1", "knip-6@npm:knip@6.55.0"];
  modules = await installTools(
    ...biomes,
    ...knips,
    "typescript@5.9.3",
    "oxlint@1.100.0",
    "eslint@9.39.5",
    "eslint-plugin-unicorn@60.0.0",
  );
});

const FORMS = {
  "src/a.ts": BARE_SERVER,
  "src/b.mjs": BARE_SERVER,
  "src/c.cjs": BARE_COMMONJS_SERVER,
};

describe.each(BIOMES)("Biome %s", (version) => {
  test.each([
    ["no config", {}],
    ["a config", { "biome.json": { formatter: { indentStyle: "space", lineWidth: 60 } } }],
    [
      "a config that extends another",
      { "biome.json": { extends: ["./base.json"] }, "base.json": { formatter: { lineWidth: 120 } } },
    ],
  ])("lints, formats and assists with %s", (_, files) => {
    const manifest = { ...MODULE_PACKAGE, devDependencies: { "@biomejs/biome": version } };
    const project = isolatedProject({ "package.json": manifest, ...FORMS, ...files });
    mkdirSync(path.join(project, "node_modules/@biomejs"), { recursive: true });
    symlinkSync(
      path.join(modules, `biome-${version}`),
      path.join(project, "node_modules/@biomejs/biome"),
      "junction",
    );
    const biome = (...args) =>
      runNode(project, ["node_modules/@biomejs/biome/bin/biome", "check", "--error-on-warnings", ...args]);
    expect(biome("--write")).toMatchObject(PASSES);

    migrate(project);
    expect(biome()).toMatchObject(PASSES);

    writeFiles(project, { "src/own.ts": BY_HAND });
    const runtime = readFile(migrate(project), "src/mcp-harden.ts");
    expect(biome("--write")).toMatchObject(PASSES);
    expect(readFile(project, "src/mcp-harden.ts")).toBe(runtime);
  });
});

test.each(["knip-5", "knip-6"])("%s finds no unused export", (knip) => {
  const bin = Object.fromEntries(Object.keys(FORMS).map((file) => [path.basename(file), file]));
  const manifest = { ...MODULE_PACKAGE, bin, dependencies: { "@modelcontextprotocol/sdk": "*" } };
  const project = isolatedProject({ "package.json": manifest, ...FORMS });
  const run = () => runNode(project, [path.join(modules, knip, "bin/knip.js")]);
  expect(run()).toMatchObject({ ...PASSES, stdout: "" });
  migrate(project);
  expect(run()).toMatchObject({ ...PASSES, stdout: "" });
});

test.each([
  [[]],
  [["-D", "correctness", "-D", "suspicious", "-D", "pedantic", "-D", "perf", "-D", "style"]],
  [["--report-unused-disable-directives"]],
])("oxlint %j has nothing to say about the runtime", (flags) => {
  const project = migrate(isolatedProject({ "package.json": MODULE_PACKAGE, ...FORMS }));
  const runtimes = ["ts", "mjs", "cjs"].map((form) => `src/mcp-harden.${form}`);
  const { stdout } = runNode(project, [
    path.join(modules, "oxlint/bin/oxlint"),
    ...flags,
    "--format",
    "json",
    ...runtimes,
  ]);
  expect(JSON.parse(stdout)).toMatchObject({ diagnostics: [], number_of_files: 3 });
});

test("ESLint with unicorn's rules has nothing to say about the runtime", () => {
  const config = `import unicorn from "eslint-plugin-unicorn";\nexport default [unicorn.configs.recommended];`;
  const project = migrate(
    isolatedProject({ "package.json": MODULE_PACKAGE, "a.js": BARE_SERVER, "eslint.config.js": config }),
  );
  symlinkSync(modules, path.join(project, "node_modules"), "junction");
  expect(runNode(project, [path.join(modules, "eslint/bin/eslint.js"), "mcp-harden.mjs"])).toMatchObject({
    ...PASSES,
    stdout: "",
  });
});
