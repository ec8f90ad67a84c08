import type * as Ast from "yuku";
import type { Edit } from "../check.ts";
import { memoized } from "../maps.ts";
import type { SourceFile } from "../source-file.ts";
import { fileOf, nodesOf, textOf, type Node } from "../syntax/tree.ts";

/** How a file is written, so that what is added looks like the rest. */
export interface Style {
  readonly newline: string;
  readonly quote: string;
  /** ";" or nothing. */
  readonly semicolon: string;
}

export const styleOf = memoized((file: SourceFile): Style => {
  const statement =
    file.program.body.find(({ type }) => type === "ImportDeclaration" || type === "VariableDeclaration") ??
    nodesOf(file, "ReturnStatement")[0] ??
    nodesOf(file, "ExpressionStatement")[0];
  // A directive keeps its own quotes whatever the style.
  const string = nodesOf(file, "Literal").find(
    ({ value, parent }) => typeof value === "string" && parent.type !== "ExpressionStatement",
  );
  return {
    newline: /\r\n?|\n/.exec(file.text)?.[0] ?? "\n",
    quote: string?.raw?.[0] ?? '"',
    semicolon: statement && file.text[ownEndOf(statement) - 1] !== ";" ? "" : ";",
  };
});

/** Where a statement ends. In a style without semicolons, one that opens a later line guards that line's bracket. */
export function ownEndOf(node: Node): number {
  const text = textOf(node);
  const code = text.endsWith(";") ? text.slice(0, -1).trimEnd() : text;
  return /[\r\n]/.test(text.slice(code.length)) ? node.start + code.length : node.end;
}

export function insertAt(offset: number, text: string): Edit {
  return { range: [offset, offset], text };
}

/** Surrounds a node and leaves its own text alone: re-indenting would change what template literals hold. */
export function surround(node: Node, before: string, after: string): Edit[] {
  // In `return{…}` a name would run into the keyword.
  const isJoined = /^[\w$]{2}/.test((fileOf(node).text[node.start - 1] ?? "") + before.charAt(0));
  return [insertAt(node.start, isJoined ? ` ${before}` : before), insertAt(node.end, after)];
}

export function lineStartOf(text: string, offset: number): number {
  let start = offset;
  while (start > 0 && text[start - 1] !== "\n" && text[start - 1] !== "\r") start--;
  return start;
}

/** The white space before a node that is the first thing on its line. */
export function indentOf(node: Node): string | undefined {
  const { text } = fileOf(node);
  let start = node.start;
  while (text[start - 1] === " " || text[start - 1] === "\t") start--;
  return start === 0 || /[\r\n]/.test(text[start - 1] ?? "") ? text.slice(start, node.start) : undefined;
}

const TRAILING_COMMENTS = /(?:[ \t]|\/\*(?:(?!\*\/).)*\*\/)*(?:\/\/.*)?(?=[\r\n]|$)/y;

/** The end of the line, when only comments stand between it and the offset. They belong to what is before. */
export function lineEndAfter(text: string, offset: number): number | undefined {
  TRAILING_COMMENTS.lastIndex = offset;
  return TRAILING_COMMENTS.test(text) ? TRAILING_COMMENTS.lastIndex : undefined;
}

/** Adds a statement or class member after another, on a line of its own if that one has its own. */
export function insertAfter(node: Node, code: string): Edit {
  const file = fileOf(node);
  const indent = indentOf(node);
  const lineEnd = lineEndAfter(file.text, ownEndOf(node));
  if (indent !== undefined && lineEnd !== undefined) {
    return insertAt(lineEnd, styleOf(file).newline + indent + code);
  }
  const isClosed = textOf(node).endsWith(";") || node.type === "MethodDefinition";
  const isLast = /^\s*(?:\}|$)/.test(file.text.slice(node.end, node.end + 200));
  return insertAt(node.end, `${isClosed ? "" : ";"} ${code}${isLast || /[;}]$/.test(code) ? "" : ";"}`);
}

/** Adds a property at the end of an object literal that has at least one. */
export function appendProperty(object: Ast.ObjectExpression, code: string): Edit[] {
  const file = fileOf(object);
  const last = object.properties.at(-1) as Node;
  const end = last.end;
  const indent = indentOf(last);
  const hasComma = file.text[end] === ",";
  const lineEnd = lineEndAfter(file.text, hasComma ? end + 1 : end);
  // A comma-first layout has its comma on a later line.
  const isCommaLater = !hasComma && /^[ \t]*,/m.test(file.text.slice(end, object.end));
  if (indent === undefined || lineEnd === undefined || isCommaLater) return [insertAt(end, `, ${code}`)];
  const line = styleOf(file).newline + indent + code;
  return hasComma ? [insertAt(lineEnd, `${line},`)] : [insertAt(end, ","), insertAt(lineEnd, line)];
}

export function quoted(file: SourceFile, text: string): string {
  const json = JSON.stringify(text);
  return styleOf(file).quote === '"' || /["']/.test(text) ? json : `'${json.slice(1, -1)}'`;
}

/** One level of indentation. */
export const indentStepOf = memoized(({ text }: SourceFile): string => {
  return /^\S.*\{[\r\n]+([ \t]+)\S/m.exec(text)?.[1] ?? "  ";
});
