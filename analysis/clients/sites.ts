import { enclosingFunctionOf, type FunctionNode } from "../syntax/functions.ts";
import type { SourceFile } from "../source-file.ts";
import { nodesOf, type Node } from "../syntax/tree.ts";
import { isExternal, isRuntimeCall } from "../values/expressions.ts";
import { usesOf } from "../values/variables.ts";
import type { ClientShape } from "./shapes.ts";
import { callsNamed, usageOf, type Usage } from "./usage.ts";

/** Each client that the file makes. */
export function clientsOf(file: SourceFile, shapes: readonly ClientShape[]): Usage[] {
  return [...nodesOf(file, "NewExpression"), ...nodesOf(file, "CallExpression")].flatMap((site) => {
    const shape = shapes.find((each) => makesClient(site, each));
    if (!shape) return [];
    const original = usageOf(site, shape);
    const copies = shape.heals === "strategy" ? callsNamed(original, /^duplicate$/) : [];
    return [original, ...copies.map((copy) => usageOf(copy, shape, { original }))];
  });
}

export function makesClient(node: Node, { module, callee }: ClientShape): boolean {
  return "callee" in node && isExternal(node.callee, module, callee);
}

/** Whether it is part of the factory of a `reconnecting`. */
export function isInFactory(node: Node, seen = new Set<FunctionNode>()): boolean {
  const fn = enclosingFunctionOf(node);
  if (!fn || seen.has(fn)) return false;
  seen.add(fn);
  return usesOf(fn).some((use) => isRuntimeCall(use.parent, "reconnecting") || isInFactory(use, seen));
}
