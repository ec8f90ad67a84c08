import type * as Ast from "yuku";
import { addTo, memoized } from "../maps.ts";
import type { SourceFile } from "../source-file.ts";
import { fileOf, nodesOf, walk, type Node, type NodeOf } from "./tree.ts";

export type FunctionNode = NodeOf<"FunctionDeclaration" | "FunctionExpression" | "ArrowFunctionExpression">;
export type ClassNode = NodeOf<"ClassDeclaration" | "ClassExpression">;

export function isFunction(node: Node): node is FunctionNode {
  return (
    node.type === "ArrowFunctionExpression" ||
    node.type === "FunctionExpression" ||
    node.type === "FunctionDeclaration"
  );
}

export function isClass(node: Node): node is ClassNode {
  return node.type === "ClassDeclaration" || node.type === "ClassExpression";
}

export function enclosingFunctionOf(node: Node): FunctionNode | undefined {
  let ancestor = node.parent;
  while (ancestor && !isFunction(ancestor)) ancestor = ancestor.parent;
  return ancestor;
}

/** The nodes that run as part of `root` itself, and not in a function that it only creates. */
export const ownNodesOf = memoized((root: Node): readonly Node[] => {
  const nodes: Node[] = [];
  walk(root, (node) => {
    nodes.push(node);
    return node === root || !isFunction(node);
  });
  return nodes;
});

/** Each expression that a function returns. */
export function returnedBy(fn: FunctionNode): readonly Ast.Expression[] {
  if (fn.body.type !== "BlockStatement") return [fn.body];
  return returnsIn(fileOf(fn)).get(fn) ?? [];
}

const returnsIn = memoized((file: SourceFile) => {
  const returns = new Map<FunctionNode | undefined, Ast.Expression[]>();
  for (const { argument } of nodesOf(file, "ReturnStatement")) {
    if (argument) addTo(returns, enclosingFunctionOf(argument), argument);
  }
  return returns;
});

/** Whether control can run off the end of a statement. It errs towards yes. */
export function canComplete(statement: Node): boolean {
  switch (statement.type) {
    case "ReturnStatement":
    case "ThrowStatement":
      return false;
    case "BlockStatement":
      return statement.body.every(canComplete);
    case "IfStatement":
      return !statement.alternate || canComplete(statement.consequent) || canComplete(statement.alternate);
    case "TryStatement":
      return canComplete(statement.block) || (!!statement.handler && canComplete(statement.handler.body));
    default:
      return true;
  }
}
