import { readFileSync } from "node:fs";
import { globSync } from "tinyglobby";
import tseslint from "typescript-eslint";
import { expect, test } from "vitest";
import { readsOf, variableOf, writesOf } from "../../analysis/syntax/bindings.ts";
import { definitionsOf, homeOf } from "../../analysis/syntax/definitions.ts";
import { nodesOf } from "../../analysis/syntax/tree.ts";
import { parseAs } from "../support/parse.js";
import { ROOT } from "../support/project.js";

const KINDS = {
  ImportBinding: "import",
  Variable: "variable",
  FunctionName: "function",
  Parameter: "parameter",
  CatchClause: "caught",
};

/** Where each variable that is used is declared, written and read, by the analysis and by typescript-eslint. */
function bothViews(path, text) {
  const file = parseAs(path, text);
  const identifiers = new Map(nodesOf(file, "Identifier").map((node) => [node.start, node]));
  const { scopeManager } = tseslint.parser.parseForESLint(text, { filePath: path, sourceType: "module" });
  const offsetsOf = (uses) =>
    [...new Set(uses.map(({ identifier }) => identifier.range[0]))].sort((a, b) => a - b);

  // Left out are types, signatures, and classes, which typescript-eslint declares twice.
  const compared = scopeManager.scopes
    .flatMap(({ variables }) => variables)
    .filter(({ references }) => references.length > 0)
    .filter(({ defs: [first] }) => first?.type in KINDS && !/^TS(?!Import)/.test(first.node.type));
  const theirs = compared.map(({ defs: [first], references, scope }) => ({
    declared: first.name.range[0],
    kind: KINDS[first.type],
    isTopLevel: scope.variableScope.block.type === "Program",
    writes: offsetsOf(references.filter((use) => use.isWrite())),
    reads: offsetsOf(references.filter((use) => use.isRead())),
  }));
  const ours = compared.map(({ references }) => {
    const variable = variableOf(identifiers.get(references.at(-1).identifier.range[0]));
    const [{ name, kind }] = definitionsOf(variable);
    return {
      declared: name.start,
      kind,
      isTopLevel: homeOf(variable).type === "Program",
      writes: writesOf(variable).map(({ start }) => start),
      reads: readsOf(variable).map(({ start }) => start),
    };
  });
  return [ours, theirs];
}

test.each([
  "let a; { let a = 1; a++; } a = 2; a += a; [a] = [3]; ({ a } = {}); (a as number) = 4; a!++;",
  "for (const a of []) a; for (let b = 0; ; b++); let c; for (c in {}) c; for (const { d = 1 } of []) d;",
  "function f(a, { b, c: [d] = [] }, e = a, ...rest) { return [a, b, d, e, rest, f]; }",
  "const f = function g(a) { { var b = g; } return (a) => [a, b]; }; f;",
  "const e = 1; try {} catch (e) { const f = e; f; } try {} catch ({ message }) { message; } e;",
  "let a = 1; switch (0) { case 0: let a = 2; a; } class A { b = a; static { let a; a = 3; } constructor(private a = 1) { a; } }",
  'import a, { b as c } from "x"; import * as d from "y"; import e = require("z"); export { a }; [c, d.f, e];',
  "const 名 = '😀'; /* é */ const b = `😀${名}`;\r\nb;",
])("names are resolved as typescript-eslint resolves them: %s", (code) => {
  const [ours, theirs] = bothViews("/file.ts", code);
  expect(ours).toEqual(theirs);
  expect(ours).not.toEqual([]);
});

test("so are those of this package's own source", () => {
  const files = globSync("{analysis,cli,codemods,eslint-plugin,logs,project,runtime}/**/*.ts", {
    cwd: ROOT,
    absolute: true,
  });
  expect(files.length).toBeGreaterThan(100);
  for (const path of files) {
    const [ours, theirs] = bothViews(path, readFileSync(path, "utf8"));
    expect(ours, path).toEqual(theirs);
  }
});
