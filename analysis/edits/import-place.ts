import type { Edit } from "../check.ts";
import type { SourceFile } from "../source-file.ts";
import { requiredModuleOf } from "../syntax/expressions.ts";
import { ownNodesOf } from "../syntax/functions.ts";
import type { Node } from "../syntax/tree.ts";
import { insertAfter, insertAt, ownEndOf, styleOf } from "./layout.ts";

/** A comment that speaks for the whole file, and must stay above its first statement. */
const FILE_COMMENT =
  /^\/\s*<reference|@ts-(?:no)?check|@(?:license|file|module|jsx|flow|preserve)|eslint-(?:env|disable(?!-))|copyright|SPDX-/i;

const isDirective = (node: Node): boolean => node.type === "ExpressionStatement" && !!node.directive;

const isImport = (node: Node): boolean =>
  node.type === "ImportDeclaration" || node.type === "TSImportEqualsDeclaration";

/** A statement that only loads modules. One that also makes something may be about to need the runtime. */
function isRequire(node: Node): boolean {
  if (node.type !== "VariableDeclaration" && node.type !== "ExpressionStatement") return false;
  const nodes = ownNodesOf(node);
  return (
    nodes.some((inner) => inner.type === "CallExpression" && requiredModuleOf(inner) !== undefined) &&
    !nodes.some(({ type }) => type === "NewExpression" || type.endsWith("FunctionExpression")) &&
    !nodes.some(
      (inner) => inner.type === "CallExpression" && inner.arguments.some((a) => a.type !== "Literal"),
    )
  );
}

/** Adds an import after the file's opening imports, or else as its first statement. */
export function newImportAt(file: SourceFile, statement: string): Edit {
  const { newline, semicolon } = styleOf(file);
  const { body } = file.program;
  const firstOther = body.findIndex((node) => !isDirective(node) && !isImport(node) && !isRequire(node));
  const opening = firstOther < 0 ? body : body.slice(0, firstOther);
  const next = body[opening.length];
  // Without a semicolon, a `require(…)` would swallow a next line that starts with a bracket.
  const previous = opening.findLast(isImport) ?? opening.at(-1);
  const isGuarded = !!previous && ownEndOf(previous) < previous.end;
  const needsGuard = !isGuarded && !!next && /[([`]/.test(file.text[next.start] ?? "");
  const code = statement + (needsGuard ? ";" : semicolon);
  if (previous) return insertAfter(previous, code);
  return insertAt(startWithComments(file, next?.start ?? file.text.length), code + newline + newline);
}

/** Where a statement begins, counting the comments that touch it, such as its JSDoc or `@ts-expect-error`. */
function startWithComments({ text, comments }: SourceFile, offset: number): number {
  let start = offset;
  for (const comment of comments.filter(({ end }) => end <= offset).reverse()) {
    const isApart = /\n[ \t\r]*\n/.test(text.slice(comment.end, start));
    if (isApart || FILE_COMMENT.test(comment.value)) break;
    start = comment.start;
  }
  return start;
}
