import fc from "fast-check";
import { expect, test } from "vitest";
import plugin from "../../eslint-plugin/index.ts";
import { migrateFile } from "../../codemods/migrate-file.ts";
import { parseAs } from "../support/parse.js";
import { eslintIn, linesOf, lintFile, projectWithRuntime } from "../support/eslint.js";
import { makeProject, migrate, readFile } from "../support/project.js";
import { HEAD, tangledServer, tool } from "./servers.js";

const FILE = "src/server.ts";
const lint = (code, options) => lintFile(projectWithRuntime({ [FILE]: code }), FILE, options);
const applied = (code, { range, text }) => code.slice(0, range[0]) + text + code.slice(range[1]);
const withSettings = (settings) => [plugin.configs.strict, { settings: { "mcp-harden": settings } }];

function unimportedNames(code) {
  const { references } = parseAs("/server.ts", code).names;
  const names = references.filter(({ binding }) => !binding).map(({ name }) => name);
  return names.filter((name) => /^(?:failure|fatal|harden|hardenServer|reconnecting)$/.test(name));
}

test("sixty tangled handlers and five runtime names converge on what the CLI writes", async () => {
  const project = projectWithRuntime({ [FILE]: tangledServer(60) });
  const { output, messages } = await lintFile(project, FILE, { fix: true });
  expect(messages).toEqual([]);
  expect(output).toContain(
    'import { failure, fatal, harden, hardenServer, reconnecting } from "./mcp-harden.js";',
  );
  expect(output).toBe(readFile(migrate(project), FILE));
});

test("any mix of suppressed lines gives what the migration writes", async () => {
  const project = projectWithRuntime({ [FILE]: "" });
  const path = `${project}/${FILE}`;
  const configs = [plugin.configs.strict, { linterOptions: { reportUnusedDisableDirectives: "off" } }];
  const eslint = eslintIn(project, { configs, fix: true });
  const lines = tangledServer(3).split("\n");
  const comments = fc.constantFrom(
    "",
    "",
    " // eslint-disable-line",
    ...Object.keys(plugin.rules).map((name) => ` // eslint-disable-line mcp-harden/${name}`),
  );
  const property = fc.asyncProperty(
    fc.array(comments, { minLength: lines.length, maxLength: lines.length }),
    async (picked) => {
      const code = lines.map((line, index) => line + picked[index]).join("\n");
      const [{ output = code }] = await eslint.lintText(code, { filePath: path });
      expect(output).toBe(migrateFile(parseAs(path, code), { runtime: "file", wrappers: [] }).text);
    },
  );
  await fc.assert(property, { seed: 6, numRuns: 40 });
});

test("each quick fix, applied alone, imports every name that it uses", async () => {
  const code = tangledServer(3);
  const { messages } = await lint(code);
  expect(messages.length).toBeGreaterThan(9);
  for (const { fix } of messages) expect(unimportedNames(applied(code, fix))).toEqual([]);
});

test("a quick fix in a migrated file changes only its own handler", async () => {
  const { output } = await lint(HEAD + tool("old"), { fix: true });
  const code = output + tool("first") + tool("second");
  const [first] = (await lint(code)).messages;
  expect(applied(code, first.fix).match(/harden\("\w+"/g)).toEqual(['harden("old"', 'harden("first"']);
});

test("a suggestion brings its import, and --fix leaves it to a person", async () => {
  const code = `export function register(server) {\n  server.tool("list", async () => list());\n}\n`;
  const { messages, output } = await lint(code, { fix: true });
  expect(output).toBeUndefined();
  const [{ desc, fix }] = messages[0].suggestions;
  expect(desc).toBe("Wrap the handler in harden().");
  expect(applied(code, fix)).toMatch(
    /^import \{ harden \} from "\.\/mcp-harden\.js";[^]+harden\("list", async/,
  );
});

test.each(["mcp-harden", "mcp"])(
  "a suppressed finding joins no fix, with the plugin named %s",
  async (prefix) => {
    const skipped = `// eslint-disable-next-line ${prefix}/require-recovery\n${tool("second")}`;
    const rules = { [`${prefix}/require-recovery`]: ["error", { strict: true }] };
    const configs = [{ ...plugin.configs.strict, plugins: { [prefix]: plugin }, rules }];
    const code = (HEAD + tool("first") + skipped + tool("third")).replaceAll(": Promise<any>", "");
    const { output, messages, suppressedMessages } = await lint(code, { configs, fix: true });
    expect(output.match(/harden\("\w+"/g)).toEqual(['harden("first"', 'harden("third"']);
    expect([messages.length, suppressedMessages.length]).toEqual([0, 1]);
  },
);

test("a rule that is off joins no fix", async () => {
  const configs = [plugin.configs.strict, { rules: { "mcp-harden/require-reconnect": "off" } }];
  const { output } = await lint(tangledServer(2), { configs, fix: true });
  expect(output).toContain("import { failure, fatal, harden, hardenServer } from");
  expect(output).toContain("const db = new pg.Client();");
});

test("the report for a thousand handlers stays small, and still fixes them all", async () => {
  const code = HEAD + Array.from({ length: 1000 }, (_, index) => tool(`tool${index}`)).join("");
  expect(JSON.stringify((await lint(code)).messages).length).toBeLessThan(6_000_000);
  expect((await lint(code, { fix: true })).messages).toEqual([]);
});

test.each([
  ["is missing", {}],
  [
    "is missing, though the plugin is installed",
    { "package.json": { devDependencies: { "mcp-harden": "*" } } },
  ],
  ["has its name taken by the project's own module", { "src/mcp-harden.ts": "export const own = 1;" }],
  ["was deleted", { [FILE]: `import { fatal } from "./mcp-harden.js";\n${HEAD}${tool("list")}` }],
])("where the runtime %s, the message says to migrate and nothing is imported", async (_, files) => {
  const project = makeProject({ "package.json": { type: "module" }, [FILE]: HEAD + tool("list"), ...files });
  const { output, messages } = await lintFile(project, FILE, { fix: true });
  expect(output).toBeUndefined();
  expect(messages.map(({ message }) => /run the mcp-harden migration/.test(message))).toEqual([true, true]);
});

test("a fix that needs no runtime is made without one", async () => {
  const code = `${HEAD}server.tool("list", async ({ id }) => {
  if (!id) return { content: [{ type: "text", text: "Error: id is required" }] };
  return list(id);
});\n`;
  const result = await lintFile(makeProject({ "package.json": {}, [FILE]: code }), FILE, { fix: true });
  expect(result.output).toBe(code.replace('required" }]', 'required" }], isError: true'));
  expect(linesOf(result)).toEqual(["3 require-recovery", "4 require-recovery"]);
});

test.each([
  ["the package is a dependency", { dependencies: { "mcp-harden": "*" } }, {}, ""],
  ["the setting says so", {}, { runtime: "package" }, ""],
  ["the file already does", {}, {}, 'import { fatal } from "mcp-harden/runtime";\n'],
])("fixes import mcp-harden/runtime where %s", async (_, manifest, settings, firstLine) => {
  const project = makeProject({ "package.json": manifest, [FILE]: firstLine + HEAD + tool("list") });
  const { output } = await lintFile(project, FILE, { configs: withSettings(settings), fix: true });
  expect(output).toBe(readFile(migrate(project, "--runtime", "package"), FILE));
});

test("a team's wrapper, named in the settings, is left alone", async () => {
  const code = `${HEAD}server.tool("list", guarded(async () => ({ content: [] })));\n`;
  expect(linesOf(await lint(code))).toEqual(["3 require-recovery", "4 require-recovery"]);
  expect(linesOf(await lint(code, { configs: withSettings({ wrappers: ["guarded"] }) }))).toEqual([
    "3 require-recovery",
  ]);
});

test.each([
  [{ wrappers: "guarded" }, "needs a list of function names"],
  [{ wrapper: ["guarded"] }, 'has no "wrapper"'],
  [{ runtime: "npm" }, 'needs "file" or "package"'],
  [["guarded"], "must be an object"],
])("the settings %j are refused", async (settings, message) => {
  await expect(lint(HEAD, { configs: withSettings(settings) })).rejects.toThrow(message);
});
