import { Linter } from "eslint";
import fc from "fast-check";
import { expect, test } from "vitest";
import { positionOf, suppressions } from "../../analysis/index.ts";
import { parseAs } from "../support/parse.js";

const rules = fc.constantFrom(
  "",
  " mcp-harden/a",
  " mcp-harden/b",
  " mcp-harden/b, mcp-harden/a",
  " mcp-harden/a -- why",
  " -- why",
);
const directive = fc.tuple(
  fc.constantFrom(
    "/* eslint-disable@ */",
    "/* eslint-enable@ */",
    "// eslint-disable@",
    "// eslint-disable-next-line@",
    "/* eslint-disable-next-line@\n*/",
    "found; // eslint-disable-line@",
    "/* eslint-disabled@ */",
  ),
  rules,
);
const line = fc.oneof(
  fc.constant("found;"),
  directive.map(([comment, list]) => comment.replace("@", list)),
);

const reportAll = {
  create: (context) => ({ Identifier: (node) => context.report({ node, message: "found" }) }),
};
const config = {
  plugins: { "mcp-harden": { rules: { a: reportAll, b: reportAll } } },
  rules: { "mcp-harden/a": 2 },
};

test("disable comments hold exactly where they do in ESLint", () => {
  fc.assert(
    fc.property(fc.array(line, { maxLength: 8 }), fc.constantFrom("\n", "\r\n"), (lines, newline) => {
      const text = lines.join(newline);
      const file = parseAs("/project/file.js", text);
      const isSuppressed = suppressions(file);
      const ours = [...text.matchAll(/found/g)]
        .filter(({ index }) => !isSuppressed("a", { range: [index, index] }))
        .map(({ index }) => positionOf(file, index).line);
      const theirs = new Linter().verify(text, config).filter(({ ruleId }) => ruleId);
      expect(ours).toEqual(theirs.map((message) => message.line));
    }),
    { seed: 20270102, numRuns: 300 },
  );
});

test("a rule can be switched off for a whole file", () => {
  const file = parseAs("/project/file.js", `found;\n/* eslint mcp-harden/a: "off" */`);
  expect(["a", "b"].map((rule) => suppressions(file)(rule, { range: [0, 5] }))).toEqual([true, false]);
});
