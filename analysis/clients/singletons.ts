// Lazy singletons that a failed first connect leaves set, so that no later call tries again.
import { assignmentTo } from "../syntax/bindings.ts";
import { calleeNameOf, isNullish } from "../syntax/expressions.ts";
import { enclosingFunctionOf, isFunction, ownNodesOf, type FunctionNode } from "../syntax/functions.ts";
import { ancestorsOf, contains, fileOf, nodesOf, type Node } from "../syntax/tree.ts";
import type { Holder } from "./holders.ts";
import { callsNamed, callsOf, type Usage } from "./usage.ts";

/** A lazy singleton that is filled before it has connected, and so keeps a client that never did. */
export interface EarlyAssignment {
  /** Set-up that the failed start skips, and that no later call would repeat. */
  readonly skipsWork: boolean;
}

export function earlyAssignmentOf(usage: Usage): EarlyAssignment | undefined {
  const { site, shape } = usage;
  const fn = enclosingFunctionOf(site);
  // A pool's `connect()` only borrows a connection.
  if (!fn || shape.heals === "pool") return undefined;
  for (const holder of usage.holders) {
    const write = holder.writes
      .map(assignmentTo)
      .find((node) => node && enclosingFunctionOf(node) === fn && !isNullish(node.right));
    const guarded = write && (guardedPartOf(write, holder, fn) ?? guardedBodyOf(fn, holder));
    if (!guarded || holder.writes.some(isResetOnFailure)) continue;
    const connect = callsNamed(usage, /^connect$/).find(
      (call) => contains(guarded, call) && call.end > write.end,
    );
    if (connect) return { skipsWork: ownNodesOf(guarded).some((node) => isWorkAfter(node, connect)) };
  }
  return undefined;
}

/** The body of a function that is called while `holder` is empty, as in `if (!db) await open()`. */
function guardedBodyOf(fn: FunctionNode, holder: Holder): Node | undefined {
  const isGuarded = (call: Node): boolean => {
    const caller = enclosingFunctionOf(call);
    return !!caller && !!guardedPartOf(call, holder, caller);
  };
  return callsOf(fn).some(isGuarded) ? fn.body : undefined;
}

/** The code that runs only while `holder` is empty. */
export function guardedPartOf(write: Node, holder: Holder, fn: FunctionNode): Node | undefined {
  if (write.type === "AssignmentExpression" && write.operator !== "=") return write;
  const guard = nodesOf(fileOf(fn), "IfStatement").find(
    (node) =>
      enclosingFunctionOf(node) === fn &&
      node.start < write.start &&
      holder.reads.some((read) => contains(node.test, read)),
  );
  if (!guard) return undefined;
  if (contains(guard, write)) return guard;
  return ownNodesOf(guard.consequent).some(({ type }) => type === "ReturnStatement") ? fn.body : undefined;
}

function isResetOnFailure(target: Node): boolean {
  const value = assignmentTo(target)?.right;
  return !!value && isNullish(value) && [...ancestorsOf(target)].some(runsOnFailure);
}

export function runsOnFailure(node: Node): boolean {
  const { parent } = node;
  if (parent?.type === "TryStatement" && parent.finalizer === node) return true;
  if (parent?.type !== "CallExpression" || !isFunction(node)) return isFailureHandler(node);
  const name = calleeNameOf(parent);
  return name === "catch" || name === "finally" || (name === "then" && parent.arguments[1] === node);
}

export function isFailureHandler(node: Node): boolean {
  if (node.type === "CatchClause") return true;
  return isFunction(node) && node.parent.type === "CallExpression" && calleeNameOf(node.parent) === "catch";
}

function isWorkAfter(node: Node, connect: Node): boolean {
  if (node.start < connect.end || [...ancestorsOf(node)].some(isFailureHandler)) return false;
  if (node.type === "AssignmentExpression") return true;
  return (
    node.type === "CallExpression" && !/^(?:log|error|warn|info|debug|write)$/.test(calleeNameOf(node) ?? "")
  );
}
