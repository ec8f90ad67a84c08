// Nothing here may load typescript-eslint: these projects have no parser but ESLint's own.
import path from "node:path";
import { pathToFileURL } from "node:url";
import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import { expect, test } from "vitest";
import plugin from "../../eslint-plugin/index.ts";
import { findFiles } from "../../project/find-files.ts";
import { eslintIn, linesOf, lintFile, projectWithRuntime } from "../support/eslint.js";
import { makeProject, ROOT, runCli, runTool, writeFiles } from "../support/project.js";
import { HEAD, tangledServer, tool } from "./servers.js";

const FILE = "src/server.ts";
const lint = (code, options) => lintFile(projectWithRuntime({ [FILE]: code }), FILE, options);

test("TypeScript gets the messages of `check`, at the same places", async () => {
  const project = projectWithRuntime({ [FILE]: `\uFEFF// 👋\n${tangledServer(2)}`.replaceAll("\n", "\r\n") });
  const [expected] = JSON.parse(runCli(project, "check", "--strict", "--format", "json").stdout);
  const essence = ({ ruleId, messageId, message, line, column, endLine, endColumn }) => [
    ruleId,
    messageId,
    message,
    line,
    column,
    endLine,
    endColumn,
  ];
  expect((await lintFile(project, FILE)).messages.map(essence)).toEqual(expected.messages.map(essence));
});

test("recommended accepts a handler that recovers by itself, and strict does not", async () => {
  const code = `${HEAD}server.tool("list", async () => {
  try {
    return await list();
  } catch {
    return { content: [{ type: "text", text: "Listing failed" }], isError: true };
  }
});\n`;
  expect(linesOf(await lint(code, { configs: [plugin.configs.recommended] }))).toEqual([]);
  expect(linesOf(await lint(code))).toEqual(["3 require-recovery", "4 require-recovery"]);
});

test("the project's other rules still see JavaScript, and leave TypeScript and its comments alone", async () => {
  const comments = "// eslint-disable-next-line @typescript-eslint/no-explicit-any, no-console\n";
  const project = makeProject({ "a.js": "debugger;\n", "b.ts": `${comments}let unused: any;\ndebugger;\n` });
  const configs = [js.configs.recommended, plugin.configs.strict];
  const results = await eslintIn(project, { configs, fix: true }).lintFiles(".");
  expect(results.map((result) => [linesOf(result), result.output])).toEqual([
    [["1 no-debugger"], undefined],
    [[], undefined],
  ]);
});

test("eslint-disable comments hold in TypeScript, and an unused one is reported", async () => {
  const disable = "// eslint-disable-next-line mcp-harden/require-recovery\n";
  const result = await lint(HEAD + disable + tool("list") + disable + "let id: string;\n");
  expect(linesOf(result)).toEqual(["3 require-recovery", expect.stringMatching(/^6 Unused eslint-disable/)]);
});

test("a syntax error in TypeScript is reported where it is, not at the first type", async () => {
  const { messages } = await lint("let id: string;\nconst = 1;\n");
  expect(messages).toMatchObject([{ fatal: true, line: 2, column: 7 }]);
});

test("a parser of the project's own keeps its files, and a server that only it can read is reported once", async () => {
  const program = {
    type: "Program",
    body: [],
    tokens: [],
    comments: [],
    range: [0, 0],
    loc: { start: { line: 1, column: 0 }, end: { line: 1, column: 0 } },
  };
  const parser = { parse: () => structuredClone(program) };
  const configs = [{ languageOptions: { parser }, rules: { "eol-last": "error" } }, plugin.configs.strict];
  expect(linesOf(await lint(`${HEAD}let id: string;`, { configs }))).toEqual([
    "3 require-recovery",
    "4 eol-last",
  ]);
  const { messages } = await lint(`${HEAD}opaque type Id = string;\n`, { configs });
  expect(messages).toMatchObject([{ messageId: "unparsed", line: 4 }]);
});

test("an unknown option is refused", async () => {
  const configs = [
    plugin.configs.strict,
    { rules: { "mcp-harden/require-recovery": ["error", { strikt: true }] } },
  ];
  await expect(lint(HEAD, { configs })).rejects.toThrow("strikt");
});

test.each([
  [
    "src/",
    {
      "src/index.ts": HEAD,
      "src/index.js": HEAD,
      "tsconfig.json": { compilerOptions: { outDir: "lib" } },
      "lib/a.js": HEAD,
    },
  ],
  ["only what was built", undefined],
])("the config takes the files that the CLI takes, in a package with %s", async (_, sources) => {
  const names = [
    ...[
      "test",
      "tests",
      "unit-tests",
      "e2e/deep",
      "e2e",
      "fixtures",
      "vendor",
      "__mocks__",
      ".cache",
      "dist",
      "build",
    ].map((folder) => `${folder}/a.js`),
    ...["a.test.ts", "a.spec.mjs", "a.min.js", "a.d.ts", ".hidden.js"],
    ...(sources
      ? [
          "src/e2e/deep/a.ts",
          "src/tools/tests/a.ts",
          "src/tools/tests/a.test.ts",
          "tools/test/a.js",
          "src/build/a.ts",
          "src/latest/a.ts",
          "src/a.test.data.ts",
          "src/a.cts",
          "src/a.tsx",
          "src/a.jsx",
        ]
      : []),
  ];
  const project = makeProject({
    "package.json": {},
    ...Object.fromEntries(names.map((name) => [name, HEAD])),
    ...sources,
  });
  const results = await eslintIn(project).lintFiles(".");
  const reported = results.filter(({ errorCount }) => errorCount > 0).map(({ filePath }) => filePath);
  expect(reported.sort()).toEqual(findFiles([project], []).files);
  expect(reported).toContain(path.join(project, sources ? "src/tools/tests/a.ts" : "dist/a.js"));
});

test("a long-lived ESLint sees a helper change, and the runtime arrive", async () => {
  const helper = (flag) =>
    `export const oops = (text: string) => ({ content: [{ type: "text", text }]${flag} });\n`;
  const code = `import { oops } from "./replies.js";
export async function list() {
  try {
    return await load();
  } catch (error) {
    return oops(\`Error: \${error}\`);
  }
}\n`;
  const project = makeProject({
    "package.json": { type: "module" },
    [FILE]: code,
    "src/replies.ts": helper(""),
  });
  const eslint = eslintIn(project);
  const messages = async (filePath = FILE) => (await eslint.lintText(code, { filePath }))[0].messages;
  expect((await messages()).map(({ fix }) => !!fix)).toEqual([false]);
  expect(runCli(project).status).toBe(0);
  writeFiles(project, { [FILE]: code, "src/replies.ts": helper("") });
  expect((await messages()).map(({ fix }) => !!fix)).toEqual([true]);
  writeFiles(project, { "src/replies.ts": helper(", isError: true") });
  expect(await messages()).toEqual([]);

  // A file that is opened later, and so has not been linted before.
  writeFiles(project, { "src/replies.ts": helper("") });
  const { idleTime } = performance.nodeTiming;
  await expect
    .poll(() => performance.nodeTiming.idleTime - idleTime, { timeout: 60_000 })
    .toBeGreaterThan(100);
  expect(await messages("src/other.ts")).toHaveLength(1);
});

test.each(["before", "after"])(
  "a processor of the project's that comes %s the config keeps its files",
  async (place) => {
    const processor = { preprocess: () => ["debugger;"], postprocess: (lists) => lists.flat() };
    const own = { files: ["**/*.js"], processor, rules: { "no-debugger": "error" } };
    const configs = place === "before" ? [own, plugin.configs.strict] : [plugin.configs.strict, own];
    const project = makeProject({ "a.js": "", "b.ts": `${HEAD}let id: string;`, "c.js": "", "d.mjs": HEAD });
    expect((await eslintIn(project, { configs }).lintFiles(".")).map(linesOf)).toEqual([
      ["1 no-debugger"],
      ["3 require-recovery"],
      ["1 no-debugger"],
      ["3 require-recovery"],
    ]);
  },
);

test("a copy of the config checks TypeScript once it names the processor", async () => {
  const configs = defineConfig(
    { extends: [plugin.configs.strict] },
    { files: ["**/*.ts"], processor: "mcp-harden/typescript" },
  );
  expect(linesOf(await lint(`${HEAD}let id: string;`, { configs }))).toEqual(["3 require-recovery"]);
});

test("a config that is read before typescript-eslint is loaded leaves the files to it all the same", () => {
  const config = `import plugin from "${pathToFileURL(path.join(ROOT, "dist/eslint-plugin.js"))}";
    const early = plugin.configs.strict;
    const { default: tseslint } = await import("typescript-eslint");
    if (early !== plugin.configs.strict) throw new Error("The config has changed.");
    export default [{ ...tseslint.configs.base, files: ["a.ts"] }, early];`;
  const project = makeProject({ "eslint.config.mjs": config, "a.ts": HEAD, "left-out.ts": HEAD });
  const results = JSON.parse(runTool(project, "eslint", "--format", "json").stdout);
  expect(results.flatMap(({ filePath, errorCount }) => (errorCount ? path.basename(filePath) : []))).toEqual([
    "a.ts",
  ]);
});
