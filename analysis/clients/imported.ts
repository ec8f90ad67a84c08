// Clients that a function of another file makes, and that the server's file keeps.
import type { SourceFile } from "../source-file.ts";
import { ownNodesOf, type FunctionNode } from "../syntax/functions.ts";
import { contains, fileOf, nodesOf, textOf, type Node } from "../syntax/tree.ts";
import { functionOf } from "../values/expressions.ts";
import { repeatsAsItIs } from "./factory.ts";
import { isLongLived } from "./lifetime.ts";
import type { ClientShape } from "./shapes.ts";
import { isInFactory, makesClient } from "./sites.ts";
import { callsNamed, usageOf, type Usage } from "./usage.ts";

export interface ImportedClient {
  /** The call that gives it, such as `openDatabase()`. */
  readonly arrival: Node;
  /** What both files do with it. */
  readonly usage: Usage;
  /** The function does nothing but make and connect it, so it can run again. */
  readonly isRepeatable: boolean;
}

export function importedClientsOf(file: SourceFile, shapes: readonly ClientShape[]): ImportedClient[] {
  return nodesOf(file, "CallExpression").flatMap((arrival) => {
    const fn = arrival.callee.type === "Identifier" && isStored(arrival) && functionOf(arrival.callee);
    if (!fn || fileOf(fn) === file || isInFactory(arrival)) return [];
    return shapes.flatMap((shape) =>
      ownNodesOf(fn)
        .filter((site) => makesClient(site, shape) && !isInFactory(site))
        .map((site) => usageOf(site, shape))
        // One that its own file keeps is reported there.
        .filter((made) => made.returnedFrom.has(fn) && !isLongLived(made))
        .map((made) => ({
          arrival,
          usage: usageOf(made.site, shape, { arrival }),
          isRepeatable: onlyOpens(fn, made),
        })),
    );
  });
}

function isStored(call: Node): boolean {
  const holder = call.parent?.type === "AwaitExpression" ? call.parent.parent : call.parent;
  return /^(?:VariableDeclarator|AssignmentExpression|PropertyDefinition)$/.test(holder?.type ?? "");
}

function onlyOpens(fn: FunctionNode, made: Usage): boolean {
  const opening: Node[] = [
    made.site,
    ...callsNamed(made, /^on$/),
    ...callsNamed(made, /^connect$/).filter(({ parent }) => parent.type === "AwaitExpression"),
  ];
  const isHarmless = (node: Node): boolean => {
    // A catch could hand back a client that never connected.
    if (node.type === "TryStatement") return false;
    if (!("callee" in node) || opening.includes(node) || contains(made.site, node)) return true;
    return /^console\.|Error$/.test(textOf(node.callee));
  };
  return repeatsAsItIs(made) && ownNodesOf(fn).every(isHarmless);
}
