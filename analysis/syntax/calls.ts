import type * as Ast from "yuku";
import { definitionOf } from "./bindings.ts";
import { calleeNameOf, unwrap, withWrappers } from "./expressions.ts";
import type { Node } from "./tree.ts";

export type Call = Ast.CallExpression | Ast.NewExpression;

export const isCall = (node: Node): node is Call =>
  node.type === "CallExpression" || node.type === "NewExpression";

/** The first thing in `a.b().c`. */
export function rootOf(node: Node): Node {
  for (let inner = unwrap(node); ; inner = unwrap(inner)) {
    if (inner.type === "MemberExpression") inner = inner.object;
    else if (isCall(inner)) inner = inner.callee;
    else return inner;
  }
}

/** The specifier of the import at the root of an expression. */
export function importedFrom(node: Node): string | undefined {
  const root = rootOf(node);
  const definition = definitionOf(root)?.node;
  return definition?.parent?.type === "ImportDeclaration" ? definition.parent.source.value : undefined;
}

/** The call of `.name(…)` on an expression's result, if there is one. */
export function chainedOn(node: Node): Ast.CallExpression | undefined {
  const outer = withWrappers(node);
  const member = outer.parent;
  if (member?.type !== "MemberExpression" || member.object !== outer) return undefined;
  return member.parent.type === "CallExpression" && member.parent.callee === member
    ? member.parent
    : undefined;
}

/** The call whose callee this is, if there is one. */
export function callThrough(callee: Node): Ast.CallExpression | undefined {
  const node = withWrappers(callee);
  return node.parent?.type === "CallExpression" && node.parent.callee === node ? node.parent : undefined;
}

/** The argument of `.catch(…)` or `.then(…)` that is called with the error. */
export function rejectionHandlerOf(call: Ast.CallExpression): Node | undefined {
  const name = calleeNameOf(call);
  return name === "catch" ? call.arguments[0] : name === "then" ? call.arguments[1] : undefined;
}
