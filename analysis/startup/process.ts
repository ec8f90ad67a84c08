import type * as Ast from "yuku";
import { isGlobal } from "../syntax/bindings.ts";
import { calleeNameOf, lastNameOf, unwrap } from "../syntax/expressions.ts";
import type { Node } from "../syntax/tree.ts";
import { isExternal } from "../values/expressions.ts";

/** Whether an expression is `process.name`, be that the global or an import. */
export function isProcessMember(node: Node, name: string): boolean {
  const inner = unwrap(node);
  if (lastNameOf(inner) !== name) return false;
  if (inner.type === "MemberExpression" && isGlobal(inner.object, "process")) return true;
  return isExternal(inner, /^process$/, new RegExp(`^${name}$`));
}

export function isProcessExit(node: Node): node is Ast.CallExpression {
  return (
    node.type === "CallExpression" && calleeNameOf(node) === "exit" && isProcessMember(node.callee, "exit")
  );
}
