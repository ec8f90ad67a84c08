// Tells a client that serves many calls from one that is opened for a single job.
import { registrationsOf } from "../mcp/registrations.ts";
import { serversOf } from "../mcp/servers.ts";
import { calleeNameOf, isNullish } from "../syntax/expressions.ts";
import { enclosingFunctionOf, isFunction, ownNodesOf, type FunctionNode } from "../syntax/functions.ts";
import { ancestorsOf, contains, fileOf, nodesOf, type Node } from "../syntax/tree.ts";
import { CLOSES } from "./shapes.ts";
import { assignmentTo, callsNamed, usageOf, type Holder, type Usage } from "./usage.ts";

export function isLongLived(usage: Usage): boolean {
  if (callsNamed(usage, CLOSES).some((close) => endsTheJob(usage, close))) return false;
  // Nobody makes a pool for one query.
  if (usage.shape.heals === "pool" && usage.escapes) return true;
  if (usage.holders.some((holder) => holder.isShared || belongsToServer(holder))) return true;
  const { handles } = usage.shape;
  return !!handles && callsNamed(usage, handles).some((call) => isLongLived(usageOf(call, usage.shape)));
}

/** A local variable of `main()` lives as long as the server that it sets up. */
function belongsToServer({ variable }: Holder): boolean {
  const fn = variable?.scope.variableScope.block;
  if (!fn || !isFunction(fn) || variable.defs.some(({ type }) => type === "Parameter")) return false;
  const file = fileOf(fn);
  const parts = [...serversOf(file), ...registrationsOf(file).map(({ holder }) => holder)];
  return (
    parts.some((part) => enclosingFunctionOf(part) === fn) ||
    ownNodesOf(fn).some(
      (node) => node.type === "NewExpression" && /ServerTransport$/.test(calleeNameOf(node) ?? ""),
    )
  );
}

/** A close that follows the opening as a matter of course, as in a script or a per-call client. */
function endsTheJob(usage: Usage, close: Node): boolean {
  const fn = enclosingFunctionOf(close);
  const around = ancestorsWithin(close, fn);
  const isInFinally = around.some(
    (node) => node.parent?.type === "TryStatement" && node.parent.finalizer === node,
  );
  if (!isInFinally && around.some(({ type }) => type === "IfStatement" || type === "CatchClause"))
    return false;
  // `main().finally(() => pool.end())` closes as soon as `main` is done.
  if (fn?.parent.type === "CallExpression" && calleeNameOf(fn.parent) === "finally") return true;
  const work = [usage.site, ...callsNamed(usage, isInFinally ? /^(?:connect|query|execute)$/ : /^connect$/)];
  return work.some((node) => enclosingFunctionOf(node) === fn && node.range[1] <= close.range[0]);
}

function ancestorsWithin(node: Node, fn: FunctionNode | undefined): Node[] {
  const ancestors = [...ancestorsOf(node)];
  return fn ? ancestors.slice(0, ancestors.indexOf(fn)) : ancestors;
}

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
    const guarded = write && guardedPartOf(write, holder, fn);
    if (!guarded || holder.writes.some(isResetOnFailure)) continue;
    const connect = callsNamed(usage, /^connect$/).find(
      (call) => contains(guarded, call) && call.range[1] > write.range[1],
    );
    if (connect) return { skipsWork: ownNodesOf(guarded).some((node) => isWorkAfter(node, connect)) };
    // A promise that has been rejected stays so.
    if (shape.isAsync && write.right === site) return { skipsWork: true };
  }
  return undefined;
}

/** The code that runs only while `holder` is empty. */
function guardedPartOf(write: Node, holder: Holder, fn: FunctionNode): Node | undefined {
  if (write.type === "AssignmentExpression" && write.operator !== "=") return write;
  const guard = nodesOf(fileOf(fn), "IfStatement").find(
    (node) =>
      enclosingFunctionOf(node) === fn &&
      node.range[0] < write.range[0] &&
      holder.reads.some((read) => contains(node.test, read)),
  );
  if (!guard) return undefined;
  if (contains(guard, write)) return guard;
  return ownNodesOf(guard.consequent).some(({ type }) => type === "ReturnStatement") ? fn.body : undefined;
}

function isResetOnFailure(target: Node): boolean {
  const value = assignmentTo(target)?.right;
  return !!value && isNullish(value) && [...ancestorsOf(target)].some(isFailureHandler);
}

export function isFailureHandler(node: Node): boolean {
  if (node.type === "CatchClause") return true;
  return isFunction(node) && node.parent.type === "CallExpression" && calleeNameOf(node.parent) === "catch";
}

function isWorkAfter(node: Node, connect: Node): boolean {
  if (node.range[0] < connect.range[1] || [...ancestorsOf(node)].some(isFailureHandler)) return false;
  if (node.type === "AssignmentExpression") return true;
  return (
    node.type === "CallExpression" && !/^(?:log|error|warn|info|debug|write)$/.test(calleeNameOf(node) ?? "")
  );
}
