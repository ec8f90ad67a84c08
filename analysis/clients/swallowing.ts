// Queries whose failure the code drops, so that an outage looks like an empty answer.
import { onlyLogs } from "../results/swallowed.ts";
import { callThrough } from "../syntax/calls.ts";
import { isNullish, keyOf, unwrap } from "../syntax/expressions.ts";
import { enclosingFunctionOf, isFunction, ownNodesOf } from "../syntax/functions.ts";
import { ancestorsOf, contains, type Node } from "../syntax/tree.ts";
import { callsNamed, type Usage } from "./usage.ts";

export function swallowsFailures(usage: Usage): boolean {
  return callsNamed(usage, /^(?:query|execute|connect|getConnection)$/).some((request) => {
    // A query at the top level belongs to no tool call.
    const handler = enclosingFunctionOf(request) && handlerOf(request);
    return !!handler && (onlyLogs(handler) || answersEmpty(handler));
  });
}

function handlerOf(request: Node): Node | undefined {
  const { parent } = request;
  const next = parent?.type === "MemberExpression" ? callThrough(parent) : undefined;
  if (parent && next) return keyOf(parent) === "catch" ? next.arguments[0] : handlerOf(next);
  for (const node of ancestorsOf(request)) {
    if (isFunction(node)) break;
    if (node.type === "TryStatement" && node.handler && contains(node.block, request)) return node.handler;
  }
  return undefined;
}

function answersEmpty(handler: Node): boolean {
  if (handler.type !== "CatchClause" && !isFunction(handler)) return false;
  const { body } = handler;
  if (body.type !== "BlockStatement") return isEmpty(body);
  const last = body.body.at(-1);
  const throws = ownNodesOf(body).some(({ type }) => type === "ThrowStatement");
  return !throws && last?.type === "ReturnStatement" && !!last.argument && isEmpty(last.argument);
}

/** Such as `null`, `[]`, `[[]]` or `{ rows: [] }`. */
function isEmpty(expression: Node): boolean {
  const node = unwrap(expression);
  if (node.type === "ArrayExpression") return node.elements.every((each) => !!each && isEmpty(each));
  if (node.type !== "ObjectExpression") return isNullish(node);
  return node.properties.every((each) => each.type === "Property" && isEmpty(each.value));
}
