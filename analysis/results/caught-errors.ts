import type { Fix } from "../check.ts";
import { memoized } from "../maps.ts";
import { keyOf, unwrap } from "../syntax/expressions.ts";
import { canComplete, ownNodesOf, type FunctionNode } from "../syntax/functions.ts";
import { textOf, type Node } from "../syntax/tree.ts";
import { functionOf } from "../values/expressions.ts";
import { routeSite, routeThroughFailure } from "./failure-edits.ts";
import { isFlagged, repliesOf, type Reply } from "./replies.ts";
import { catchAround, returnSitesOf } from "./return-sites.ts";

/**
 * Hands the wrapper each error that a function catches and then flags or throws anew. Without it the wrapper
 * sees only the author's text, and cannot tell a dropped connection from a bad query.
 */
export const routesFor = memoized((fn: FunctionNode): Fix[] => {
  const returns = returnSitesOf(fn)
    .filter((site) => site.caught && repliesOf(site.node).every(isPlainFlaggedText))
    .map(routeSite);
  const throws = ownNodesOf(fn.body).map((node) => {
    const thrown = node.type === "ThrowStatement" ? node.argument : undefined;
    const isNew = thrown?.type === "NewExpression" && !/\bcause\b/.test(textOf(thrown));
    return isNew ? routeThroughFailure(thrown, catchAround(node)) : undefined;
  });
  return [...returns, ...throws].filter((fix) => !!fix);
});

/** A result with more in it, such as `_meta` or a second item, was built with care and is left alone. */
function isPlainFlaggedText(reply: Reply | undefined): boolean {
  const object = reply?.origin.node;
  if (!isFlagged(reply) || reply?.texts.length !== 1 || object?.type !== "ObjectExpression") return false;
  return object.properties.every((property) => /^(?:content|isError)$/.test(keyOf(property) ?? ""));
}

/** Whether a function's own catch covers all that it does, and flags whatever it catches. */
export function coversItself(fn: FunctionNode): boolean {
  const statements = fn.body.type === "BlockStatement" ? fn.body.body : [];
  const index = statements.findIndex(({ type }) => type === "TryStatement");
  const attempt = statements[index];
  if (attempt?.type !== "TryStatement" || !attempt.handler || canComplete(attempt.handler.body)) return false;
  if (statements.some((statement) => statement !== attempt && ownNodesOf(statement).some(mayThrow)))
    return false;
  // A promise that is returned without `await` rejects after the try block has been left.
  if (ownNodesOf(attempt.block).some(returnsUnawaited)) return false;
  const answers = ownNodesOf(attempt.handler).filter((node) => node.type === "ReturnStatement");
  return (
    answers.length > 0 && answers.every(({ argument }) => argument && repliesOf(argument).every(isFlagged))
  );
}

const HARMLESS_CALL = /^(?:console|log(?:ger)?|Date|performance)\b/;

function mayThrow(node: Node): boolean {
  if (node.type === "CallExpression") return !HARMLESS_CALL.test(textOf(node.callee));
  return node.type === "AwaitExpression" || node.type === "ThrowStatement";
}

function returnsUnawaited(node: Node): boolean {
  const returned = node.type === "ReturnStatement" && node.argument ? unwrap(node.argument) : undefined;
  return returned?.type === "CallExpression" && !!functionOf(returned.callee)?.async;
}
