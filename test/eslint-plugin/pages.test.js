import { readdirSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import tseslint from "typescript-eslint";
import { describe, expect, test } from "vitest";
import plugin from "../../eslint-plugin/index.ts";
import { linesOf, lintFile, projectWithRuntime } from "../support/eslint.js";
import { blocksUnder } from "../support/markdown.js";
import { readFile, ROOT } from "../support/project.js";

const names = Object.keys(plugin.rules).sort();
const listed = (folder) => readdirSync(path.join(ROOT, folder)).sort();

test("every rule has a page and a test file, and every page a rule", () => {
  expect(listed("docs/rules")).toEqual(["README.md", ...names.map((name) => `${name}.md`)]);
  expect(listed("test/rules")).toEqual(expect.arrayContaining(names.map((name) => `${name}.test.js`)));
});

describe.each(names)("%s", (name) => {
  const page = () => readFile(ROOT, `docs/rules/${name}.md`);

  async function lintExamples(heading) {
    const examples = blocksUnder(page(), heading).filter(({ language }) => /^[jt]s$/.test(language));
    expect(examples).not.toEqual([]);
    const configs = [{ ...tseslint.configs.base, files: ["**/*.ts"] }, plugin.configs.strict];
    const results = examples.map(async ({ language, code }) => {
      const file = `src/server.${language}`;
      const result = await lintFile(projectWithRuntime({ [file]: code }), file, { configs });
      expect(result.fatalErrorCount, code).toBe(0);
      return { code, lines: linesOf(result).filter((line) => line.endsWith(` ${name}`)) };
    });
    return Promise.all(results);
  }

  test("is in the index, links to its page, and says when to turn it off", () => {
    expect(readFile(ROOT, "docs/rules/README.md")).toContain(`](${name}.md)`);
    expect(fileURLToPath(plugin.rules[name].meta.docs.url)).toBe(path.join(ROOT, `docs/rules/${name}.md`));
    expect(page()).toMatch(/^## Known misses$[^]+^## When to turn it off$/m);
  });

  test("reports each wrong example", async () => {
    for (const { code, lines } of await lintExamples("Wrong")) expect(lines, code).not.toEqual([]);
  });

  test("accepts each right example", async () => {
    for (const { code, lines } of await lintExamples("Right")) expect(lines, code).toEqual([]);
  });
});
