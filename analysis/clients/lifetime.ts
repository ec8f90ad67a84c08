// Tells a client that serves many calls from one that is opened for a single job.
import { registrationsOf } from "../mcp/registrations.ts";
import { serversOf } from "../mcp/servers.ts";
import { definitionsOf, homeOf } from "../syntax/definitions.ts";
import { calleeNameOf } from "../syntax/expressions.ts";
import { enclosingFunctionOf, isFunction, ownNodesOf, type FunctionNode } from "../syntax/functions.ts";
import { ancestorsOf, fileOf, type Node } from "../syntax/tree.ts";
import type { Holder } from "./holders.ts";
import { CLOSES } from "./shapes.ts";
import { callsNamed, usageOf, type Usage } from "./usage.ts";

export function isLongLived(usage: Usage): boolean {
  if (callsNamed(usage, CLOSES).some((close) => endsTheJob(usage, close))) return false;
  // Nobody makes a pool for one query.
  if (usage.shape.heals === "pool" && usage.escapes) return true;
  if (usage.holders.some((holder) => holder.isShared || belongsToServer(holder))) return true;
  // Such as `export default new Client()`, or `new Store(new Client())` at start-up.
  const home = enclosingFunctionOf(usage.site);
  if (usage.escapes && (!home || setsUpServer(home))) return true;
  const { handles } = usage.shape;
  return !!handles && callsNamed(usage, handles).some((call) => isLongLived(usageOf(call, usage.shape)));
}

/** A local variable of `main()` lives as long as the server that it sets up. */
function belongsToServer({ variable }: Holder): boolean {
  const fn = variable && homeOf(variable);
  return (
    !!fn &&
    isFunction(fn) &&
    !definitionsOf(variable).some(({ kind }) => kind === "parameter") &&
    setsUpServer(fn)
  );
}

function setsUpServer(fn: FunctionNode): boolean {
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
  return work.some((node) => enclosingFunctionOf(node) === fn && node.end <= close.start);
}

function ancestorsWithin(node: Node, fn: FunctionNode | undefined): Node[] {
  const ancestors = [...ancestorsOf(node)];
  return fn ? ancestors.slice(0, ancestors.indexOf(fn)) : ancestors;
}
