// What the code that opens a client does besides, and whether a replacement would get the same.
import { assignmentTo } from "../syntax/bindings.ts";
import type { SourceFile } from "../source-file.ts";
import { enclosingFunctionOf, isFunction, ownNodesOf } from "../syntax/functions.ts";
import { contains, fileOf, nodesOf, type Node } from "../syntax/tree.ts";
import { functionOf } from "../values/expressions.ts";
import { codeRunBy } from "./reach.ts";
import { hasOwnReconnect } from "./recovery.ts";
import { guardedPartOf } from "./singletons.ts";
import { ADDS_LISTENER } from "./shapes.ts";
import { callsNamed, listenersOf, usageOf, type Usage } from "./usage.ts";

/** A page, a context or a channel that outlives its call, and that a new client would not bring back. */
export function keptLoanOf(usage: Usage): Node | undefined {
  const { lends } = usage.shape;
  if (!lends || hasOwnReconnect(usage)) return undefined;
  const isKept = (loan: Node): boolean => {
    const { holders, members } = usageOf(loan, usage.shape);
    const further = members.flatMap(({ name, node, call }) =>
      lends.test(name) ? (call ?? []) : name === "" || /^\d/.test(name) ? node : [],
    );
    return holders.some((holder) => holder.isShared) || further.some(isKept);
  };
  return callsNamed(usage, lends).find((call) => {
    const callback = call.arguments.at(-1);
    const [, given] = callback && isFunction(callback) ? callback.params : [];
    const isGiven = (node: Node): boolean =>
      node.type === "Identifier" && given?.type === "Identifier" && node.name === given.name;
    const stores = (node: Node): boolean => node.type === "AssignmentExpression" && isGiven(node.right);
    return given ? codeRunBy(call).some(stores) : isKept(call);
  });
}

/** A request from a listener that announces the connection, which each new one would repeat. */
export function greetingOf(usage: Usage): Node | undefined {
  const { opened } = usage.shape;
  const code = opened && !hasOwnReconnect(usage) ? listenersOf(usage, opened).flatMap(codeRunBy) : [];
  return usage.members.find(
    ({ name, node, call }) => call && !ADDS_LISTENER.test(name) && code.includes(node),
  )?.node;
}

/** A WebSocket that is made on first use, is sent nothing as it opens, and has no code for its closing. */
export function opensBare(usage: Usage): boolean {
  const { site, holders } = usage;
  const fn = enclosingFunctionOf(site);
  if (!fn || hasOwnReconnect(usage) || listenersOf(usage, /^close$/).length > 0) return false;
  const opening = holders.flatMap((holder) =>
    holder.writes.flatMap((target) => {
      const write = assignmentTo(target);
      return (write && contains(write, site) && guardedPartOf(write, holder, fn)) || [];
    }),
  );
  const setUp = [...opening.flatMap(codeRunBy), ...startUpCodeOf(fileOf(site))];
  const sends = callsNamed(usage, /^send$/);
  return opening.length > 0 && sends.length > 0 && !sends.some((send) => setUp.includes(send));
}

function startUpCodeOf(file: SourceFile): Node[] {
  const roots = new Set<Node>(nodesOf(file, "Program"));
  // A Set's iterator also visits what is added on the way.
  for (const root of roots) {
    for (const node of ownNodesOf(root)) {
      const fn = node.type === "CallExpression" && functionOf(node.callee);
      if (fn) roots.add(fn);
    }
  }
  return [...roots].flatMap(ownNodesOf);
}

/** Whether its author may be connecting the same object again, or has code for its end that cannot be judged. */
export function isManagedByHand(usage: Usage): boolean {
  const { shape, site } = usage;
  if (shape.unwired && listenersOf(usage, /^(?:close|end|disconnect)$/).length > 0) return true;
  if (site.type !== "NewExpression" || !(shape.unwired || shape.opened)) return false;
  const connects = callsNamed(usage, /^(?:connect|access)$/);
  return connects.length === 0 || connects.some((call) => !isBeside(call, site));
}

/** In the same function, or in the executor of a promise that it makes. */
function isBeside(node: Node, site: Node): boolean {
  const fn = enclosingFunctionOf(node);
  return fn === enclosingFunctionOf(site) || (fn?.parent.type === "NewExpression" && isBeside(fn, site));
}
