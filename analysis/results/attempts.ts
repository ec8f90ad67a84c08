// Code whose errors a catch drops.
import type * as Ast from "yuku";
import { calleeNameOf, unwrap } from "../syntax/expressions.ts";
import { canComplete, ownNodesOf, returnedBy } from "../syntax/functions.ts";
import type { Node } from "../syntax/tree.ts";
import { functionOf } from "../values/expressions.ts";
import { changedBy } from "./effects.ts";
import { onlyLogs } from "./swallowed.ts";
import { isAction } from "./work.ts";

export interface Attempt {
  readonly code: Node;
  readonly handler: Node;
}

/** The call in a statement that is there for its effect. */
export function stepIn(statement: Node): Ast.CallExpression | undefined {
  if (statement.type !== "ExpressionStatement") return undefined;
  const { expression } = statement;
  const call = unwrap(expression.type === "AwaitExpression" ? expression.argument : expression);
  return isAction(call) && (call !== expression || !changedBy(call)) ? call : undefined;
}

/** A `try`, a loop of nothing else, or `await write().catch(…)`. */
export function attemptIn(statement: Node): Attempt | undefined {
  if (statement.type === "ForOfStatement" && statement.body.type === "BlockStatement") {
    const [only, ...others] = statement.body.body;
    return only && others.length === 0 ? attemptIn(only) : undefined;
  }
  if (statement.type === "TryStatement") {
    const { block, handler } = statement;
    return handler && onlyLogs(handler) && canComplete(block) ? { code: block, handler } : undefined;
  }
  const call = stepIn(statement);
  if (call?.callee.type !== "MemberExpression" || calleeNameOf(call) !== "catch") return undefined;
  const [handler] = call.arguments;
  return handler && call.parent.type === "AwaitExpression" && onlyLogs(handler)
    ? { code: call.callee.object, handler }
    : undefined;
}

/** The attempt that is all that a called helper does. */
export function attemptBehind(statement: Node): Attempt | undefined {
  const call = stepIn(statement);
  const helper = call && functionOf(call.callee);
  if (helper?.body.type !== "BlockStatement" || returnedBy(helper).length > 0) return undefined;
  const [only, ...others] = helper.body.body.filter(
    (each) =>
      each.type === "TryStatement" ||
      !!stepIn(each) ||
      ownNodesOf(each).some(({ type }) => type === "AwaitExpression"),
  );
  return only && others.length === 0 ? attemptIn(only) : undefined;
}
