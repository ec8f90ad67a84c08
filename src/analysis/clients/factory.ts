// Moves the expression that makes a client into a function, which runs later and may run again.
import type { Fix } from "../check.ts";
import { surround } from "../edits/layout.ts";
import { runtimeName } from "../edits/runtime-import.ts";
import { calleeNameOf, isPlainReference } from "../syntax/expressions.ts";
import { enclosingFunctionOf, ownNodesOf } from "../syntax/functions.ts";
import { contains, fileOf, type Node } from "../syntax/tree.ts";
import { isNarrowed } from "./narrowing.ts";
import type { ClientShape } from "./shapes.ts";
import { copyToConstants } from "./snapshot.ts";
import { assignmentTo, holderOf } from "./usage.ts";

/** Nothing when the arguments would not mean the same inside a function. */
export function wrapInFactory(site: Node, shape: ClientShape): Fix | undefined {
  const parts = ownNodesOf(site);
  if (parts.some(cannotRepeat)) return undefined;
  const unstable = parts.filter(
    (node) => isValueReference(node, site) && (mayChange(node, site, shape) || isNarrowed(node, site, shape)),
  );
  const snapshot = unstable.length > 0 ? copyToConstants(unstable, site) : [];
  if (!snapshot) return undefined;
  const name = runtimeName(fileOf(site), "reconnecting");
  return { edits: [...snapshot, ...surround(site, `${name}(() => `, ")")], imports: ["reconnecting"] };
}

function cannotRepeat(node: Node): boolean {
  if (node.type === "CallExpression") return /^(?:shift|pop|splice|next)$/.test(calleeNameOf(node) ?? "");
  return /^(?:Await|Yield|Update|Assignment)Expression$/.test(node.type);
}

/** A variable or a chain of properties that is read in the arguments. */
function isValueReference(node: Node, site: Node): boolean {
  const { parent } = node;
  if (!isPlainReference(node) || node.type === "ThisExpression" || !parent) return false;
  if ("arguments" in site && !site.arguments.some((argument) => contains(argument, node))) return false;
  if (parent.type === "MemberExpression" && parent.property === node) return parent.computed;
  if (parent.type === "Property" && parent.value !== node) return parent.computed;
  return !(parent.type === "CallExpression" && parent.callee === node) && !parent.type.startsWith("TSType");
}

/** Whether it may hold something else by the time of a reconnect, which would then reach another server. */
function mayChange(node: Node, site: Node, { heals }: ClientShape): boolean {
  if (heals !== "never") return false;
  const home = enclosingFunctionOf(site);
  const holder = holderOf(node);
  return !!holder?.writes.some((write) => {
    if (!assignmentTo(write)) return false;
    const fn = enclosingFunctionOf(write);
    if (fn?.parent.type === "MethodDefinition" && fn.parent.kind === "constructor") return false;
    // A function's own variable is new at each call, and a module's top level runs once.
    const runsOnce = !fn || (fn === home && !holder.isShared);
    return !runsOnce || (fn === home && write.range[0] > site.range[0]);
  });
}
