// Each check looks at a file's text before it is parsed. That must save time and change nothing else.
import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { checks } from "../../analysis/index.ts";
import { createHost } from "../../project/host.ts";
import { blocksUnder } from "../support/markdown.js";
import { makeProject, ROOT } from "../support/project.js";
import { reformat } from "../support/reformat.js";

const MANIFEST = JSON.stringify({ type: "module", dependencies: { "@modelcontextprotocol/sdk": "1" } });
const isSource = (name) => /\.[cm]?[jt]s$/.test(name);

function filesIn(folder) {
  const root = path.join(ROOT, folder);
  const names = readdirSync(root, { recursive: true }).filter(
    (name) => isSource(name) || name.endsWith(".json"),
  );
  return Object.fromEntries(names.map((name) => [name, readFileSync(path.join(root, name), "utf8")]));
}

function wrongExampleOf({ name }) {
  const page = readFileSync(path.join(ROOT, "docs/rules", `${name}.md`), "utf8");
  return { "package.json": MANIFEST, "index.ts": blocksUnder(page, "Wrong")[0].code };
}

const RESULT = `{ content: [{ type: "text", text }] }`;
const catching = (head, returned) =>
  `${head}\nasync function run() { try { return await go(); } catch (e) { return ${returned}; } }`;

/** Files that show no sign of MCP themselves, so that the quick look must follow their imports. */
const HELPERS = {
  "package.json": MANIFEST,
  "class.js": `export class Say { static no(text) { return ${RESULT}; } }`,
  "object.cjs": `module.exports = { no(text) { return ${RESULT}; } };`,
  "assigned.cjs": `exports.no = (text) => (${RESULT});`,
  "item.js": `export const item = (text) => ({ type: "text", text });`,
  "constant.js": `const text = "Sorry, that failed"; export const SORRY = ${RESULT};`,
  "barrel.js": `export * from "./class.js";`,
  "outer.js": `import { Say } from "./class.js"; export function refuse(why) { return Say.no(why); }`,
  "store.js": catching("export { run };", "{ success: false, error: e.message }"),
  "contents.js": `export const page = (uri, text) => ({ contents: [{ uri, text }] });`,
  "api.js": `export const get = async (url) => (await fetch(url)).text();`,
  "list.js": catching("export { run };", "[]"),
  "by-contents.js": catching(`import { page } from "./contents.js";`, "page(at, e.message)"),
  "by-fetch.js": `import { get } from "./api.js";
export async function tool(url) { const text = await get(url); return ${RESULT}; }`,
  "by-fallback.js": `import { run } from "./list.js";
export async function tool() { const text = JSON.stringify(await run()); return ${RESULT}; }`,
  "by-class.js": catching(`import { Say } from "./class.js";`, "Say.no(e.message)"),
  "by-barrel.js": catching(`import { Say } from "./barrel.js";`, "Say.no(e.message)"),
  "by-object.cjs": catching(`const say = require("./object.cjs");`, "say.no(e.message)"),
  "by-new-name.cjs": catching(`const { no: nope } = require("./assigned.cjs");`, "nope(e.message)"),
  "by-item.js": catching(`import { item } from "./item.js";`, "{ content: [item(e.message)] }"),
  "by-constant.js": catching(`import { SORRY } from "./constant.js";`, "SORRY"),
  "by-two-steps.js": catching(`import { refuse } from "./outer.js";`, "refuse(e.message)"),
  "by-service.js": `import { run } from "./store.js";
export async function tool() { return { content: [{ type: "text", text: JSON.stringify(await run()) }] }; }`,
};

const PROJECTS = [
  ...checks.map((check) => [`the example of ${check.name}`, wrongExampleOf(check)]),
  ...["commonjs", "monorepo", "typescript-esm"].map((name) => [
    name,
    filesIn(`fixtures/projects/${name}/before`),
  ]),
  ["the frameworks", filesIn("fixtures/frameworks")],
  ["helpers", HELPERS],
];

/** Runs every check on every file, whatever its quick look says. */
function findingsIn(files) {
  const root = makeProject(files);
  const host = createHost();
  return Object.keys(files)
    .filter(isSource)
    .flatMap((name) => {
      const source = host.read(path.join(root, name));
      return checks.flatMap((check) => {
        const isSkipped = !check.mayApply(source);
        return check
          .run(host.parse(source), { strict: true, wrappers: [] })
          .map(({ messageId, fix }) => ({ name, rule: check.name, messageId, isFixed: !!fix, isSkipped }));
      });
    });
}

test.each(PROJECTS)("in %s, no layout hides or changes a finding", (_, files) => {
  const expected = findingsIn(files);
  expect(expected).not.toEqual([]);
  expect(expected.filter(({ isSkipped }) => isSkipped)).toEqual([]);
  fc.assert(
    fc.property(fc.noShrink(fc.infiniteStream(fc.noBias(fc.nat()))), (numbers) => {
      const pick = (list) => list[numbers.next().value % list.length];
      const reformatted = Object.entries(files).map(([name, text]) => [
        name,
        isSource(name) ? reformat(text.replace(/^\uFEFF/, ""), name, pick) : text,
      ]);
      expect(findingsIn(Object.fromEntries(reformatted))).toEqual(expected);
    }),
    { seed: 16, numRuns: 12 },
  );
});

test("each way of reaching a helper is a finding", () => {
  const found = new Set(findingsIn(HELPERS).map(({ name }) => name));
  expect(Object.keys(HELPERS).filter((name) => name.startsWith("by-") && !found.has(name))).toEqual([]);
});
