// Kept apart from `valuesOf`, which drops candidates past a limit: a list of tools is often longer.
import type * as Ast from "yuku";
import { memoized } from "../maps.ts";
import { definitionOf, readsOf, variableOf, writesOf, type Variable } from "../syntax/bindings.ts";
import { calleeNameOf, keyOf, unwrap, withWrappers } from "../syntax/expressions.ts";
import { isFunction } from "../syntax/functions.ts";
import type { Node } from "../syntax/tree.ts";
import { valuesOf } from "./expressions.ts";
import { membersOf } from "./members.ts";
import { nodeValue, onlyNodeOf, type Value } from "./value.ts";

/**
 * What `item`, `item.key` or a destructured `key` may be, in `for (const item of list)` or `list.forEach`.
 * Nothing outside such a loop. A part of the list that cannot be read stands for itself.
 */
export function valuesInLoop(expression: Node): Value[] {
  const node = unwrap(expression);
  if (node.type === "MemberExpression") return membersOf(valuesInLoop(node.object), keyOf(node) ?? "");
  const variable = variableOf(node);
  const name: Node | undefined = definitionOf(node)?.name;
  if (!variable || !name || writesOf(variable).some((write) => write !== name)) return [];
  const property = name.parent?.type === "Property" ? name.parent : undefined;
  const list = listBehind(property?.parent ?? name);
  const items = list ? itemsOf(list) : [];
  return property ? membersOf(items, keyOf(property) ?? "") : items;
}

/** The list whose items a declaration or a parameter takes. */
function listBehind(target: Node): Node | undefined {
  const { parent } = target;
  if (parent?.type === "VariableDeclarator") {
    const loop = parent.parent.parent;
    return loop?.type === "ForOfStatement" && loop.left === parent.parent ? loop.right : undefined;
  }
  const call = parent && isFunction(parent) && parent.params[0] === target ? parent.parent : undefined;
  if (call?.type !== "CallExpression" || call.callee.type !== "MemberExpression") return undefined;
  return /^(?:forEach|map)$/.test(calleeNameOf(call) ?? "") ? call.callee.object : undefined;
}

const open = new Set<Node>();

function itemsOf(list: Node): Value[] {
  const array = onlyNodeOf(valuesOf(list));
  if (array?.type !== "ArrayExpression" || open.has(array) || mayGrow(list) || mayGrow(holderOf(array)))
    return [nodeValue(list)];
  return itemsIn(array);
}

const itemsIn = memoized((array: Ast.ArrayExpression): Value[] => {
  open.add(array);
  const items = array.elements.flatMap((element) => {
    if (!element) return [];
    return element.type === "SpreadElement" ? itemsOf(element.argument) : valuesOf(element);
  });
  open.delete(array);
  return items;
});

function holderOf(array: Node): Node {
  const { parent } = withWrappers(array);
  return parent?.type === "VariableDeclarator" ? parent.id : array;
}

function mayGrow(list: Node): boolean {
  const variable = variableOf(unwrap(list));
  return !!variable && isAddedTo(variable);
}

const isAddedTo = memoized((variable: Variable) =>
  readsOf(variable).some(({ parent }) => !!parent && /^(?:push|unshift|splice)$/.test(keyOf(parent) ?? "")),
);
