// What an expression is made from.
import { isFormatting } from "../startup/harmless.ts";
import { assignedTo, parametersOf, variableOf, writesOf, type Variable } from "../syntax/bindings.ts";
import { definitionsOf } from "../syntax/definitions.ts";
import { keyOf } from "../syntax/expressions.ts";
import type { FunctionNode } from "../syntax/functions.ts";
import { ancestorsOf, contains, fileOf, walk, type Node } from "../syntax/tree.ts";
import type { Catch } from "./return-sites.ts";

/** The nodes of an expression, and of whatever is assigned inside `block` to the variables that it reads. */
export function partsBehind(node: Node, block: Node): Node[] {
  const parts: Node[] = [];
  const seen = new Set<Variable>();
  const pending = [node];
  for (let next = pending.pop(); next; next = pending.pop()) {
    walk(next, (inner) => {
      parts.push(inner);
      const variable = variableIn(inner);
      if (!variable || seen.has(variable)) return;
      seen.add(variable);
      for (const write of writesOf(variable)) if (contains(block, write)) pending.push(sourceOf(write));
    });
  }
  return parts;
}

/** Whether an expression uses the caught error, directly or through variables that were made from it. */
export function usesError(node: Node, { node: block, error }: Catch): boolean {
  return usesAny(node, block, error ? [variableOf(error)] : parametersOf(block));
}

export function usesParameterOf(fn: FunctionNode, node: Node): boolean {
  return usesAny(node, fn, parametersOf(fn));
}

/** Whether a value is made of the function's arguments alone, so that it can hold no result. */
export function isInput(node: Node, fn: FunctionNode): boolean {
  const isCopy = (part: Node): boolean => {
    if (part.type === "CallExpression") return isFormatting(part) || isParse(part.callee);
    const variable = variableIn(part);
    if (!variable) return part.type !== "AwaitExpression" && part.type !== "ThisExpression";
    const isOwn = definitionsOf(variable).every(
      ({ name }) => fileOf(name) === fileOf(fn) && contains(fn, name),
    );
    return isOwn ? writesOf(variable).length <= 1 : isParse(part.parent);
  };
  return usesParameterOf(fn, node) && partsBehind(node, fn).every(isCopy);
}

/** `Schema.parse` hands back what it is given. */
const isParse = (callee: Node | undefined): boolean => !!callee && keyOf(callee) === "parse";

function usesAny(node: Node, block: Node, variables: readonly (Variable | undefined)[]): boolean {
  return partsBehind(node, block)
    .map(variableIn)
    .some((variable) => variable && variables.includes(variable));
}

/** The variable that a node reads or writes. Nothing for the name of a property. */
export function variableIn(node: Node): Variable | undefined {
  if (node.type !== "Identifier") return undefined;
  const { parent } = node;
  const isKey = "key" in parent && parent.key === node && !("shorthand" in parent && parent.shorthand);
  const isProperty = parent.type === "MemberExpression" && parent.object !== node;
  return isKey || isProperty ? undefined : variableOf(node);
}

/** What a variable is assigned or destructured from. */
function sourceOf(target: Node): Node {
  for (const node of [target, ...ancestorsOf(target)]) {
    const value = assignedTo(node);
    if (value) return value;
    if (node.type.endsWith("Statement")) break;
  }
  return target;
}
