// Copies values to constants above a statement, so that a function made there keeps their values and types.
import type { Edit } from "../check.ts";
import { indentOf, insertAt, styleOf } from "../edits/layout.ts";
import { keyOf } from "../syntax/expressions.ts";
import { enclosingFunctionOf, ownNodesOf } from "../syntax/functions.ts";
import { ancestorsOf, contains, fileOf, rangeOf, textOf, type Node } from "../syntax/tree.ts";
import { CLIENT_SHAPES } from "./shapes.ts";
import { makesClient } from "./sites.ts";

/** Between these and their statement, nothing decides whether an expression is evaluated. */
const UNCONDITIONAL = /^(?:(?:Await|Assignment|Member|Call)Expression|VariableDeclarator)$/;

/** `references` lie inside `site`. Nothing where the copies cannot be made safely. */
export function copyToConstants(references: readonly Node[], site: Node): Edit[] | undefined {
  const statement = statementOf(site);
  const indent = statement && indentOf(statement);
  if (!statement || indent === undefined || hasDirectiveAbove(statement)) return undefined;

  const outermost = references.filter(
    (node) => !references.some((other) => other !== node && contains(other, node)),
  );
  const names = new Map(outermost.map((node) => [textOf(node), constantNameFor(node)]));
  const isDistinct = new Set(names.values()).size === names.size;
  if (!isDistinct || outermost.some((node) => isInBranch(node, site) || mayClash(node, site)))
    return undefined;

  const style = styleOf(fileOf(site));
  const end = /^[([`]/.test(textOf(statement)) ? ";" : style.semicolon;
  const lines = [...names].map(
    ([reference, name]) => `const ${name} = ${reference}${end}${style.newline}${indent}`,
  );
  return [
    insertAt(statement.start, lines.join("")),
    ...outermost.map((node) => {
      const key = node.parent?.type === "Property" && node.parent.shorthand ? `${textOf(node)}: ` : "";
      return { range: rangeOf(node), text: key + constantNameFor(node) };
    }),
  ];
}

/** The statement that evaluates `site`, if another can be put right above it. */
function statementOf(site: Node): Node | undefined {
  const found = [...ancestorsOf(site)].find(({ type }) => !UNCONDITIONAL.test(type));
  const isSimple =
    found?.type === "VariableDeclaration"
      ? found.declarations.length === 1
      : found?.type === "ExpressionStatement" || found?.type === "ReturnStatement";
  const statement = found?.parent?.type === "ExportNamedDeclaration" ? found.parent : found;
  return isSimple && /^(?:BlockStatement|Program)$/.test(statement?.parent?.type ?? "")
    ? statement
    : undefined;
}

/** A comment such as `@ts-expect-error` speaks of the next line, which must stay the same line. */
function hasDirectiveAbove(statement: Node): boolean {
  const { comments, text } = fileOf(statement);
  const above = comments.findLast(({ end }) => end <= statement.start);
  return (
    !!above && /^\s*(?:@ts-|eslint-)/.test(above.value) && !text.slice(above.end, statement.start).trim()
  );
}

function isInBranch(node: Node, site: Node): boolean {
  return [...ancestorsOf(node)].some(
    (outer) =>
      contains(site, outer) &&
      (outer.type === "ConditionalExpression" ||
        (outer.type === "LogicalExpression" && contains(outer.right, node))),
  );
}

/** The name is taken, or a second client of the same function would want it too. */
function mayClash(node: Node, site: Node): boolean {
  const scope = enclosingFunctionOf(site) ?? fileOf(site).program;
  const isRival = (other: Node): boolean =>
    other !== site &&
    CLIENT_SHAPES.some((shape) => makesClient(other, shape)) &&
    textOf(other).includes(textOf(node));
  return textOf(scope).includes(constantNameFor(node)) || ownNodesOf(scope).some(isRival);
}

/** `this.config` gives `currentConfig`, and `process.env.DATABASE_URL` gives `currentDatabaseUrl`. */
function constantNameFor(node: Node): string {
  const key = keyOf(node) ?? textOf(node);
  const words = (/[a-z]/.test(key) ? key : key.toLowerCase()).split(/[\W_]+/);
  return `current${words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join("")}`;
}
