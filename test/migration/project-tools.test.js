import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { BARE_COMMONJS_SERVER, BARE_SERVER, MODULE_PACKAGE } from "../support/bare-server.js";
import { makeProject, migrate, readFile, runCli, runTool } from "../support/project.js";
import { connect, textOf } from "../support/stdio-server.js";

const SOURCES = { "src/a.ts": BARE_SERVER, "src/b.mjs": BARE_SERVER, "src/c.cjs": BARE_COMMONJS_SERVER };
const RUNTIMES = ["src/mcp-harden.ts", "src/mcp-harden.mjs", "src/mcp-harden.cjs"];
const mixed = (others) => makeProject({ "package.json": MODULE_PACKAGE, ...SOURCES, ...others });

test.each([
  [
    "prettier",
    ["--write", "."],
    ["--check", "."],
    { ".prettierrc": { semi: false, useTabs: true, printWidth: 60 } },
  ],
  ["biome", ["check", "--write"], ["check"], { "biome.json": { formatter: { lineWidth: 60 } } }],
])("a project formatted with %s still passes", (tool, write, check, config) => {
  const project = mixed(config);
  runTool(project, tool, ...write);
  expect(runTool(project, tool, ...check).status).toBe(0);

  migrate(project);
  const { status, stdout, stderr } = runTool(project, tool, ...check);
  expect(status).toBe(0);
  expect(stdout + stderr).not.toMatch(/warn|mcp-harden/i);

  const runtimes = RUNTIMES.map((name) => readFile(project, name));
  runTool(project, tool, ...write);
  expect(RUNTIMES.map((name) => readFile(project, name))).toEqual(runtimes);
  expect(runCli(project).stdout).toContain("Already hardened");
});

test("an existing .prettierignore gains one line, in its own line endings", () => {
  const project = migrate(
    makeProject({ "package.json": MODULE_PACKAGE, "a.js": BARE_SERVER, ".prettierignore": "a\r\nb" }),
  );
  expect(readFile(project, ".prettierignore")).toBe("a\r\nb\r\nmcp-harden.mjs\r\n");
});

test.each([
  ["every rule", "js.configs.all, tseslint.configs.strict"],
  ["no rule", "tseslint.configs.base"],
])("ESLint with %s has nothing to say about the runtime", (_, configs) => {
  const config = `import js from "@eslint/js";
    import tseslint from "typescript-eslint";
    export default tseslint.config({ files: ["**/*.ts"] }, ${configs});`;
  const project = migrate(mixed({ "eslint.config.js": config }));
  expect(runTool(project, "eslint", "--max-warnings", "0", ...RUNTIMES)).toMatchObject({
    status: 0,
    stdout: "",
  });
});

test.each([[["index.js"]], [["*.js"]], [[]]])(
  "a package with the files %j is published with its runtime",
  (files) => {
    const project = migrate(
      makeProject({
        "package.json": { ...MODULE_PACKAGE, bin: "./index.js", files },
        "index.js": BARE_SERVER,
      }),
    );
    const listing = execFileSync("npm", ["pack", "--dry-run", "--json"], { cwd: project, encoding: "utf8" });
    expect(Object.values(JSON.parse(listing))[0].files.map((file) => file.path)).toContain("mcp-harden.mjs");
  },
);

test.each([
  ["CommonJS", {}, { module: "Node16" }, "src/server/index.ts", "dist/index.js"],
  [
    "a bundler's resolution",
    { type: "module" },
    { module: "ES2022", moduleResolution: "bundler" },
    "src/server/index.ts",
    "dist/index.js",
  ],
  ["a module in a CommonJS package", {}, { module: "NodeNext" }, "src/server/index.mts", "dist/index.mjs"],
  [
    "checked JavaScript",
    { type: "module" },
    { module: "NodeNext", checkJs: true, declaration: true },
    "src/server/index.js",
    "dist/index.js",
  ],
])("with %s, tsc still builds the same entry point", async (_, manifest, options, source, entry) => {
  const compilerOptions = {
    ...options,
    target: "ES2020",
    rootDir: "src/server",
    outDir: "dist",
    strict: true,
    skipLibCheck: true,
  };
  const project = migrate(
    makeProject({ "package.json": manifest, "tsconfig.json": { compilerOptions }, [source]: BARE_SERVER }),
  );
  expect(runTool(project, "tsc")).toMatchObject({ status: 0, stdout: "" });
  expect(textOf(await (await connect(project, [entry])).call("ping"))).toBe("pong");
});

test("a composite project that lists its files one by one is told to list the runtime", () => {
  const tsconfig = { compilerOptions: { composite: true }, files: ["index.ts"] };
  const project = makeProject({
    "package.json": MODULE_PACKAGE,
    "tsconfig.json": tsconfig,
    "index.ts": BARE_SERVER,
  });
  expect(runCli(project).stdout).toMatch(/tsconfig\.json:1 .*Add "mcp-harden\.ts" to "include"/);
});
