import { chainedOn, isCall } from "../syntax/calls.ts";
import { calleeNameOf, withWrappers } from "../syntax/expressions.ts";
import { isFunction, ownNodesOf, returnedBy } from "../syntax/functions.ts";
import type { Node } from "../syntax/tree.ts";
import { functionsOf } from "./calls.ts";
import type { Guard } from "./guards.ts";
import { isLogging } from "./harmless.ts";
import { isDeadEnd, statementsAfter, statementsThat } from "./order.ts";
import { reactionOf } from "./reactions.ts";

/** Whether the failure is dealt with after the handler: by a finalizer, the caller or the next statements. */
export function isEscalatedLater(guard: Guard): boolean {
  const goesOn = guard.handler.type !== "CatchClause" || !isDeadEnd(guard.handler.body);
  return (
    guard.finalizers.some((code) => reactionOf(code).escalates) ||
    tellsCaller(guard) ||
    (goesOn && statementsAfter(guard.node, { among: FAILURES }).length > 0)
  );
}

/** As in `catch { return 1; }`. */
function tellsCaller({ node, handler }: Guard): boolean {
  if (node.type !== "TryStatement") {
    const results = functionsOf(handler).flatMap(returnedBy);
    return !isStatement(node) && results.some((result) => !isCall(result) || !isLogging(result.callee));
  }
  return ownNodesOf(handler).some((part) => part.type === "ReturnStatement" && !!part.argument);
}

/** Whether a promise's result goes nowhere. Later links of its chain are judged as finalizers. */
function isStatement(node: Node): boolean {
  const next = chainedOn(node);
  if (next) return isStatement(next);
  const { parent } = withWrappers(node);
  if (parent?.type === "AwaitExpression" || parent?.type === "UnaryExpression") return isStatement(parent);
  return /^(?:ExpressionStatement|LogicalExpression)$/.test(parent?.type ?? "");
}

const FAILURES = statementsThat(
  (statement) => !isFunction(statement) && ownNodesOf(statement).some(isFailure),
);

function isFailure(node: Node): boolean {
  if (node.type !== "ExpressionStatement") return node.type === "ThrowStatement";
  const { expression } = node;
  const mayExit = isCall(expression)
    ? /exit|^(?:die|fatal)$/i.test(calleeNameOf(expression) ?? "")
    : expression.type === "AssignmentExpression";
  return mayExit && reactionOf(node).escalates;
}
