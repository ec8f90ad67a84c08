import { enclosingFunctionOf, type FunctionNode } from "../syntax/functions.ts";
import type { SourceFile } from "../source-file.ts";
import { nodesOf, type Node } from "../syntax/tree.ts";
import { isExternal, isRuntimeCall } from "../values/expressions.ts";
import { usesOf } from "../values/variables.ts";
import type { ClientShape } from "./shapes.ts";

export interface ClientSite {
  readonly site: Node;
  readonly shape: ClientShape;
}

/** Each expression that makes a client, outside the factory of a `reconnecting`. */
export function clientSitesOf(file: SourceFile, shapes: readonly ClientShape[]): ClientSite[] {
  return [...nodesOf(file, "NewExpression"), ...nodesOf(file, "CallExpression")].flatMap((site) => {
    const shape = shapes.find((each) => makesClient(site, each));
    return shape && !isInFactory(site) ? [{ site, shape }] : [];
  });
}

export function makesClient(node: Node, { module, callee }: ClientShape): boolean {
  return "callee" in node && isExternal(node.callee, module, callee);
}

function isInFactory(node: Node, seen = new Set<FunctionNode>()): boolean {
  const fn = enclosingFunctionOf(node);
  if (!fn || seen.has(fn)) return false;
  seen.add(fn);
  return usesOf(fn).some((use) => isRuntimeCall(use.parent, "reconnecting") || isInFactory(use, seen));
}
