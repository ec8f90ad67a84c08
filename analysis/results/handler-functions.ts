import { calleeNameOf, unwrap } from "../syntax/expressions.ts";
import { isFunction, type FunctionNode } from "../syntax/functions.ts";
import { fileOf, type Node } from "../syntax/tree.ts";
import { functionOf } from "../values/expressions.ts";
import { onlyNodeOf, type Value } from "../values/value.ts";
import { isDeclaredHere } from "./flow.ts";
import { returnSitesOf } from "./return-sites.ts";

/** A handler's own function, then each function of the same file whose result it returns as its own. */
export function handlerFunctionsOf(values: readonly Value[]): FunctionNode[] {
  const handler = onlyNodeOf(values);
  const functions = new Set(handler && isFunction(handler) ? [handler] : []);
  for (const fn of functions) {
    for (const { node } of returnSitesOf(fn)) {
      const next = functionBehind(node);
      if (next && fileOf(next) === fileOf(fn)) functions.add(next);
    }
  }
  return [...functions];
}

function functionBehind(returned: Node): FunctionNode | undefined {
  const node = unwrap(returned);
  if (node.type === "AwaitExpression") return functionBehind(node.argument);
  if (node.type !== "CallExpression") return undefined;
  const [callback] = node.arguments;
  if (calleeNameOf(node) === "catch") return callback && isFunction(callback) ? callback : undefined;
  return isDeclaredHere(node.callee) ? functionOf(node.callee) : undefined;
}
