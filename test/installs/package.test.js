import { existsSync, readdirSync } from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { beforeAll, describe, expect, test } from "vitest";
import { BARE_SERVER, MODULE_PACKAGE } from "../support/bare-server.js";
import { freshClone, installTools, isolatedProject, run, succeed } from "../support/installs.js";
import { readFile, writeFiles } from "../support/project.js";

// A fresh clone and an install from git each fetch the build tools and build.
const SLOW = 900_000;

let clone, commit, tarball, pnpm;
beforeAll(async () => {
  clone = await freshClone();
  commit = (await succeed(clone, ["git", "rev-parse", "HEAD"])).trim();
  const [packed, tools] = await Promise.all([
    succeed(clone, ["npm", "pack", "--json"]),
    installTools("pnpm@10.34.11"),
  ]);
  tarball = path.join(clone, JSON.parse(packed)[0].filename);
  pnpm = path.join(tools, ".bin/pnpm");
}, SLOW);

async function installed(manager, specs, files) {
  const project = isolatedProject({ "package.json": MODULE_PACKAGE, ...files });
  // Beside the project, so that it is removed with it.
  const store = ["--store-dir", path.join(project, "../store")];
  await succeed(
    project,
    manager === "npm"
      ? ["npm", "install", "--save-dev", ...specs]
      : [pnpm, "add", "--save-dev", ...store, ...specs],
  );
  return project;
}

test("npm has no install script to warn of, and packing leaves the clone as it was", async () => {
  const project = isolatedProject({ "package.json": MODULE_PACKAGE });
  const { status, output } = await run(project, ["npm", "install", "--loglevel", "warn", tarball]);
  expect([status, output]).toEqual([0, expect.not.stringMatching(/script/i)]);
  const { scripts } = JSON.parse(readFile(project, "node_modules/mcp-harden/package.json"));
  expect(Object.keys(scripts).filter((name) => /^(?:prepare|(?:pre|post)?install)$/.test(name))).toEqual([]);
  expect(await succeed(clone, ["git", "status", "--porcelain"])).toBe("");
});

/** `--offline` keeps npx from looking for the name in the registry if the install has failed. */
const npx = (project, ...args) => run(project, ["npx", "--offline", "--no", "--", ...args]);

describe.each(["npm", "pnpm"])("with %s", (manager) => {
  test.each(["the tarball", "a git URL"])(
    "from %s, it migrates a project that has neither TypeScript nor ESLint",
    async (source) => {
      const spec = source === "the tarball" ? tarball : `git+${pathToFileURL(clone)}`;
      const allowed = `onlyBuiltDependencies: ["mcp-harden@${spec}#${commit}"]
`;
      const files = { "index.js": BARE_SERVER, ...(spec !== tarball && { "pnpm-workspace.yaml": allowed }) };
      const project = await installed(manager, [spec], files);
      const names = readdirSync(path.join(project, "node_modules", manager === "npm" ? "" : ".pnpm"));
      expect(names.filter((name) => /typescript|eslint/.test(name))).toEqual([]);

      expect((await npx(project, "mcp-harden", "check")).status).toBe(1);
      expect((await npx(project, "mcp-harden")).status).toBe(0);
      expect(readFile(project, "index.js")).toContain('harden("ping", ');
      await succeed(project, ["node", "mcp-harden.mjs"]);
      expect(await npx(project, "mcp-harden", "check", "--strict")).toMatchObject({ status: 0, output: "" });
    },
    SLOW,
  );

  test(
    "on TypeScript 7, the migrated project compiles and the plugin checks it",
    async () => {
      const project = await installed(
        manager,
        [
          tarball,
          "typescript@7.1.2",
          "eslint@10.9.1",
          "@modelcontextprotocol/sdk@1.32.3",
          "zod@4.6.7",
          "@types/node@20.19.43",
        ],
        {
          "src/index.ts": `${BARE_SERVER}export type Tools = "ping";\n`,
          "eslint.config.js":
            'import mcpHarden from "mcp-harden/eslint-plugin";\nexport default [mcpHarden.configs.strict];\n',
          "tsconfig.json": {
            compilerOptions: {
              module: "NodeNext",
              strict: true,
              skipLibCheck: true,
              types: ["node"],
              rootDir: "src",
              outDir: "dist",
            },
            include: ["src"],
          },
        },
      );
      expect((await npx(project, "eslint")).stdout).toContain("mcp-harden/require-recovery");
      expect((await npx(project, "mcp-harden")).status).toBe(0);
      expect(await npx(project, "tsc")).toMatchObject({ status: 0, output: "" });
      expect(await npx(project, "eslint")).toMatchObject({ status: 0, output: "" });
    },
    SLOW,
  );
});

describe("the entry points", () => {
  let project;
  beforeAll(async () => {
    const specs = [
      tarball,
      "typescript@5.9.3",
      "eslint@10.9.1",
      "jscodeshift@17.4.1",
      "@types/node@20.19.43",
    ];
    project = await installed("npm", specs, { "package.json": {} });
  });

  const tsc = (...args) => npx(project, "tsc", "--strict", "--target", "es2022", "--types", "node", ...args);

  test.each([
    ["a.ts", ["--module", "commonjs", "--moduleResolution", "node"], "a.js"],
    ["b.cts", ["--module", "node16"], "b.cjs"],
    ["c.mts", ["--module", "node16"], "c.mjs"],
  ])("the runtime has types and runs from %s with %j", async (source, flags, output) => {
    const code = `import { harden } from "mcp-harden/runtime";
const echo = harden("echo", (text: string) => ({ content: [{ type: "text" as const, text }] }));
// @ts-expect-error: the parameter keeps its type
void (() => echo(1));
void echo("hello").then((result) => process.stdout.write(JSON.stringify(result)));`;
    writeFiles(project, { [source]: code });
    expect(await tsc(...flags, source)).toMatchObject({ status: 0, output: "" });
    // Jest and older versions of Node cannot require an ES module.
    const printed = await succeed(project, ["node", "--no-experimental-require-module", output]);
    expect(JSON.parse(printed)).toEqual({ content: [{ type: "text", text: "hello" }] });
  });

  test("the configs fit ESLint's types, imported or required", async () => {
    const body = `import { defineConfig } from "eslint/config";
defineConfig(mcpHarden.configs.recommended, { plugins: { mcpHarden }, extends: [mcpHarden.configs.strict] });
// @ts-expect-error: there is no such config
void mcpHarden.configs.all;`;
    writeFiles(project, {
      "config.mts": `import mcpHarden from "mcp-harden/eslint-plugin";\n${body}`,
      "config.cts": `import mcpHarden = require("mcp-harden/eslint-plugin");\n${body}`,
    });
    expect(await tsc("--module", "node16", "--noEmit", "config.mts", "config.cts")).toMatchObject({
      status: 0,
      output: "",
    });
  });

  test.each(["require.resolve", "import.meta.resolve"])(
    "jscodeshift takes the transform that %s finds",
    async (resolve) => {
      writeFiles(project, { "src/server.mjs": BARE_SERVER });
      const type = resolve === "require.resolve" ? "commonjs" : "module";
      const found = await succeed(project, [
        "node",
        "--input-type",
        type,
        "-e",
        `console.log(${resolve}("mcp-harden/codemod"))`,
      ]);
      const transform = found.trim().replace(/^file:\/\//, "");
      expect(
        (await npx(project, "jscodeshift", "--fail-on-error", "--extensions=mjs", "-t", transform, "src"))
          .status,
      ).toBe(0);
      expect(readFile(project, "src/server.mjs")).toContain('harden("ping", ');
    },
  );

  test("every bundled library has its licence in the notices, and every rule its page", () => {
    const root = path.join(project, "node_modules/mcp-harden");
    const code = readdirSync(path.join(root, "dist"))
      .filter((name) => name.endsWith(".js"))
      .map((name) => readFile(root, `dist/${name}`));
    const regions = code.join("").matchAll(/^\/\/#region .*node_modules\/((?:@[^/]+\/)?[^/]+)/gm);
    const notices = readFile(root, "dist/THIRD-PARTY-NOTICES.txt").split(/^(?=Name: )/m);
    const noticed = notices
      .filter((notice) => /copyright/i.test(notice))
      .map((notice) => /^Name: (.*)/.exec(notice)[1]);
    const bundled = [...new Set(Array.from(regions, ([, name]) => name))];
    expect(bundled).toContain("get-tsconfig");
    expect(noticed).toEqual(expect.arrayContaining(bundled));
    expect(existsSync(path.join(root, "docs/rules/require-recovery.md"))).toBe(true);
  });
});
