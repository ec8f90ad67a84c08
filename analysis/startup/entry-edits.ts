import type * as Ast from "yuku";
import type { Edit, Fix } from "../check.ts";
import { newImportAt } from "../edits/import-place.ts";
import { indentStepOf, insertAt, lineEndAfter, quoted, styleOf, surround } from "../edits/layout.ts";
import { manifestTextOf } from "../importers.ts";
import { isTypeScript, type SourceFile } from "../source-file.ts";
import { claimsOn, freeName, variableAt } from "../syntax/bindings.ts";
import { lineAbove } from "../syntax/positions.ts";
import { contains, fileOf, nodesOf, textOf, type Node } from "../syntax/tree.ts";
import { isNegated, type EntryTest } from "./entry-tests.ts";

/**
 * Adds a test that follows links beside the author's. Theirs stays, so whatever started the server before
 * still does, and none of their imports falls out of use.
 */
export function addSoundTest({ node, ownLocation }: EntryTest): Fix | undefined {
  const file = fileOf(node);
  const own = ownPathIn(file, ownLocation);
  if (!own) return undefined;
  const name = freeName(file, "isEntryPoint");
  const [operator, call] = isNegated(node) ? ["&&", `!${name}()`] : ["||", `${name}()`];
  const outer = node.parent.type === "ChainExpression" ? node.parent : node;
  const { parent } = outer;
  const needsParentheses =
    parent.type === "LogicalExpression"
      ? parent.operator !== operator
      : /^(?:Unary|Binary|TS\w+)Expression$/.test(parent.type);
  const realpath = importRealpath(file);
  return {
    edits: [
      ...realpath.edits,
      helperAbove(node, name, realpath.name, own),
      ...(needsParentheses
        ? surround(outer, "(", ` ${operator} ${call})`)
        : [insertAt(outer.end, ` ${operator} ${call}`)]),
    ],
    imports: [],
  };
}

const isImport = (node: Node): node is Ast.ImportDeclaration => node.type === "ImportDeclaration";

/** Code for the module's own file, in the module system that it runs under. */
function ownPathIn(file: SourceFile, ownLocation: Node | undefined): string | undefined {
  // A constant named URL often holds the address of a service.
  const isShadowed = !!variableAt(file.program.body[0] as Node, "URL");
  const url = `new ${isShadowed ? "globalThis." : ""}URL(import.meta.url)`;
  if (ownLocation) return ownLocation.type === "Identifier" ? "__filename" : url;
  if (/\.c[jt]s$/.test(file.path)) return "__filename";
  const isModule = /\.m[jt]s$/.test(file.path) || /"type"\s*:\s*"module"/.test(manifestTextOf(file));
  if (nodesOf(file, "MetaProperty").some(({ meta }) => meta.name === "import")) return url;
  // Jest often runs such a file as CommonJS, where `import.meta` is a syntax error.
  if (isModule) return "jest" in file.host.dependenciesOf(file.path) ? undefined : url;
  // With imports and no such mark, only the build knows.
  return file.program.body.some(isImport) ? undefined : "__filename";
}

/** Joins the file's own import of `fs` if it has one, and otherwise goes where sorted imports have it. */
function importRealpath(file: SourceFile): { name: string; edits: Edit[] } {
  const imports = file.program.body.filter(isImport);
  const specifiers = imports
    .filter(({ source, importKind }) => /^(?:node:)?fs$/.test(source.value) && importKind !== "type")
    .flatMap((each): Node[] => each.specifiers);
  for (const each of specifiers) {
    if (!("local" in each) || each.local.type !== "Identifier" || claimsOn(file, each.local.name) > 1)
      continue;
    if (each.type !== "ImportSpecifier") return { name: `${each.local.name}.realpathSync`, edits: [] };
    if (textOf(each.imported) === "realpathSync") return { name: each.local.name, edits: [] };
  }

  const name = freeName(file, "realpathSync");
  const isModule = imports.length > 0 || nodesOf(file, "MetaProperty").length > 0;
  const binding = name === "realpathSync" ? name : `realpathSync${isModule ? " as" : ":"} ${name}`;
  const named = specifiers.filter(({ type }) => type === "ImportSpecifier");
  const later = named.find((each) => textOf(each) > binding);
  const last = named.at(-1);
  if (last)
    return {
      name,
      edits: [later ? insertAt(later.start, `${binding}, `) : insertAt(last.end, `, ${binding}`)],
    };

  const source = quoted(file, "node:fs");
  if (!isModule) return { name, edits: [newImportAt(file, `const { ${binding} } = require(${source})`)] };
  const statement = `import { ${binding} } from ${source}`;
  const next = imports.find(
    ({ source: { value }, specifiers }) =>
      specifiers.length > 0 && (!value.startsWith("node:") || value > "node:fs"),
  );
  // A comment on the line above may be about that import.
  if (!next || /\/\/|\*\//.test(lineAbove(next))) return { name, edits: [newImportAt(file, statement)] };
  const { semicolon, newline } = styleOf(file);
  return { name, edits: [insertAt(next.start, statement + semicolon + newline)] };
}

/** `realpathSync` throws in a process that has no script, such as `node -e`. */
function helperAbove(test: Node, name: string, realpath: string, own: string): Edit {
  const file = fileOf(test);
  const { newline, semicolon } = styleOf(file);
  const step = indentStepOf(file);
  const lines = [
    "",
    "",
    "// npx and bin links start this file through a symlink.",
    `function ${name}()${isTypeScript(file.path) ? ": boolean" : ""} {`,
    `${step}try {`,
    `${step + step}return ${realpath}(process.argv[1] ?? ${quoted(file, "")}) === ${realpath}(${own})${semicolon}`,
    `${step}} catch {`,
    `${step + step}return false${semicolon}`,
    `${step}}`,
    "}",
  ];
  const { body } = file.program;
  const previous = body[body.findIndex((statement) => contains(statement, test)) - 1];
  const lineEnd = previous && !isImport(previous) ? lineEndAfter(file.text, previous.end) : undefined;
  return insertAt(lineEnd ?? file.text.trimEnd().length, lines.join(newline));
}
