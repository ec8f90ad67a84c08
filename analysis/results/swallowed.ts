// A catch that drops its error, and the edit that lets the error through.
import type * as Ast from "yuku";
import type { Fix, Range } from "../check.ts";
import { insertAt, ownEndOf, styleOf } from "../edits/layout.ts";
import type { SourceFile } from "../source-file.ts";
import { endInRethrow } from "../startup/fatal-edits.ts";
import { isLogging } from "../startup/harmless.ts";
import { unwrap } from "../syntax/expressions.ts";
import { isFunction, ownNodesOf } from "../syntax/functions.ts";
import { fileOf, type Node } from "../syntax/tree.ts";
import { isAction } from "./work.ts";

/** Whether a catch clause, or a callback for a rejection, does no more than log. */
export function onlyLogs(handler: Node): boolean {
  if (handler.type !== "CatchClause" && !isFunction(handler)) return isLogging(handler);
  const { body } = handler;
  return body.type === "BlockStatement" ? body.body.every(isLogLine) : isLogCall(body);
}

function isLogLine(statement: Node): boolean {
  if (statement.type === "VariableDeclaration") return !ownNodesOf(statement).some(isAction);
  if (statement.type === "ExpressionStatement") return isLogCall(statement.expression);
  return statement.type === "ContinueStatement";
}

function isLogCall(expression: Node): boolean {
  const node = unwrap(expression.type === "AwaitExpression" ? expression.argument : expression);
  return node.type === "CallExpression" && isLogging(node.callee);
}

/** The comments in a stretch of code that an edit removes, as text that can stand between any two tokens. */
export function commentsIn(file: SourceFile, [start, end]: Range): string {
  return file.comments
    .filter((comment) => comment.start >= start && comment.end <= end)
    .map((comment) => file.text.slice(comment.start, comment.end))
    .map((text) => ` ${text}${text.startsWith("//") ? styleOf(file).newline : " "}`)
    .join("");
}

/** The word `catch`, for a finding to point at. A callback stands for itself. */
export const rangeOfHandler = (handler: Node): Range => [
  handler.start,
  handler.type === "CatchClause" ? handler.body.start + 1 : handler.end,
];

/** Makes a catch clause end by throwing its error, or takes a `.catch(…)` away. */
export function letThrough(handler: Node): Fix | undefined {
  if (handler.type === "CatchClause") {
    const last = handler.body.body.at(-1);
    const leaves = last?.type === "ReturnStatement" || last?.type === "ContinueStatement";
    return leaves ? throwInstead(handler, last) : endInRethrow(handler);
  }
  const call = handler.parent;
  if (call?.type !== "CallExpression" || call.callee.type !== "MemberExpression") return undefined;
  const { object } = call.callee;
  // An expression in parentheses ends before they close.
  if (call.arguments[0] !== handler || object.start !== call.start) return undefined;
  const range: Range = [object.end, call.end];
  return { edits: [{ range, text: commentsIn(fileOf(call), range) }], imports: [] };
}

function throwInstead({ param, start, body }: Ast.CatchClause, last: Node): Fix | undefined {
  if (param && param.type !== "Identifier") return undefined;
  const name = param?.name ?? "error";
  if (
    !param &&
    ownNodesOf(body).some(
      (node) => node.type === "Identifier" && node.name === name && node.parent.type !== "MemberExpression",
    )
  )
    return undefined;
  const declaration = param ? [] : [insertAt(start + "catch".length, ` (${name})`)];
  return { edits: [...declaration, ...throwInPlaceOf(last, name).edits], imports: [] };
}

export function throwInPlaceOf(statement: Node, thrown: string): Fix {
  const text = `throw ${thrown}${styleOf(fileOf(statement)).semicolon}`;
  return { edits: [{ range: [statement.start, ownEndOf(statement)], text }], imports: [] };
}
