// Moves the expression that makes a client into a function, which runs later and may run again.
import type { Fix } from "../check.ts";
import { surround } from "../edits/layout.ts";
import { runtimeName } from "../edits/runtime-import.ts";
import { assignmentTo } from "../syntax/bindings.ts";
import { calleeNameOf, isPlainReference, unwrap } from "../syntax/expressions.ts";
import { enclosingFunctionOf, ownNodesOf } from "../syntax/functions.ts";
import { contains, fileOf, nodesOf, textOf, type Node } from "../syntax/tree.ts";
import { holderOf, type Holder } from "./holders.ts";
import { isNarrowed } from "./narrowing.ts";
import type { ClientShape } from "./shapes.ts";
import { copyToConstants } from "./snapshot.ts";
import type { Usage } from "./usage.ts";

/** Nothing when the arguments would not mean the same inside a function. */
export function wrapInFactory(site: Node, shape: ClientShape): Fix | undefined {
  const parts = ownNodesOf(site);
  // An optional chain may give no client.
  if (parts.some(cannotRepeat) || site.parent?.type === "ChainExpression") return undefined;
  const unstable = parts.filter(
    (node) => isValueReference(node, site) && (mayChange(node, site, shape) || isNarrowed(node, site, shape)),
  );
  const snapshot = unstable.length > 0 ? copyToConstants(unstable, site) : [];
  if (!snapshot) return undefined;
  const name = runtimeName(fileOf(site), "reconnecting");
  return { edits: [...snapshot, ...surround(site, `${name}(() => `, ")")], imports: ["reconnecting"] };
}

/** Whether the expression would make the same client if it ran again. */
export function repeatsAsItIs({ site, shape }: Usage): boolean {
  return !ownNodesOf(site).some(
    (node) => cannotRepeat(node) || (isValueReference(node, site) && mayChange(node, site, shape)),
  );
}

function cannotRepeat(node: Node): boolean {
  if (node.type === "CallExpression") return /^(?:shift|pop|splice|next)$/.test(calleeNameOf(node) ?? "");
  return /^(?:Await|Yield|Update|Assignment)Expression$/.test(node.type);
}

/** A variable or a chain of properties that is read in the arguments. */
function isValueReference(node: Node, site: Node): boolean {
  const { parent } = node;
  if (!isPlainReference(node) || node.type === "ThisExpression" || !parent) return false;
  if (!inputsOf(site).some((input) => contains(input, node))) return false;
  if (parent.type === "MemberExpression" && parent.property === node) return parent.computed;
  if (parent.type === "Property" && parent.value !== node) return parent.computed;
  return !(parent.type === "CallExpression" && parent.callee === node) && !parent.type.startsWith("TSType");
}

/** The arguments, and for `cache.duplicate()` the client too. */
function inputsOf(site: Node): Node[] {
  if (site.type !== "CallExpression" && site.type !== "NewExpression") return [];
  const { callee } = site;
  const isCopy = callee.type === "MemberExpression" && calleeNameOf(site) === "duplicate";
  return isCopy ? [callee.object, ...site.arguments] : site.arguments;
}

/** Such as a later `config.user = "admin"`, which copying the reference would not keep from a reconnect. */
export function changeToOptionsOf({ site, shape }: Usage): Node | undefined {
  if (shape.heals !== "never") return undefined;
  const objects = ownNodesOf(site).filter(
    (node) => isValueReference(node, site) && node.parent?.type !== "MemberExpression",
  );
  const file = fileOf(site);
  const changed = [
    ...nodesOf(file, "AssignmentExpression").flatMap(({ left }) => ("object" in left ? left.object : [])),
    ...nodesOf(file, "CallExpression").flatMap((call) =>
      textOf(call.callee) === "Object.assign" ? call.arguments.slice(0, 1) : [],
    ),
  ].map(unwrap);
  return objects.flatMap((object) => {
    const holder = holderOf(object);
    return changed.filter((node) => holder?.reads.includes(node) && mayRunAfter(node, site, holder));
  })[0];
}

/** Whether it may hold something else by the time of a reconnect, which would then reach another server. */
function mayChange(node: Node, site: Node, { heals }: ClientShape): boolean {
  if (heals !== "never") return false;
  const holder = holderOf(node);
  return !!holder?.writes.some((write) => assignmentTo(write) && mayRunAfter(write, site, holder));
}

function mayRunAfter(write: Node, site: Node, { isShared }: Holder): boolean {
  const home = enclosingFunctionOf(site);
  const fn = enclosingFunctionOf(write);
  const isConstructor = fn?.parent.type === "MethodDefinition" && fn.parent.kind === "constructor";
  // A function's own variable is new at each call, and a module's top level runs once.
  const runsOnce = !fn || isConstructor || (fn === home && !isShared);
  return !runsOnce || (fn === home && write.start > site.start);
}
