// What else `fatal` would end, besides a server that is dead already.
import { isCall } from "../syntax/calls.ts";
import { calleeNameOf } from "../syntax/expressions.ts";
import { isFunction, ownNodesOf } from "../syntax/functions.ts";
import { fileOf, type Node } from "../syntax/tree.ts";
import { functionsOf, reachedThrough } from "./calls.ts";
import type { Guard } from "./guards.ts";
import { isFormatting, isLogging, mayFail } from "./harmless.ts";
import { statementsAfter, statementsBefore, statementsThat } from "./order.ts";
import { startsIn } from "./start-paths.ts";

const MAX_DEPTH = 3;

/** Whether an error handler starts work that it does not wait for, such as a flush, which an exit cuts short. */
export function leavesWorkRunning(handler: Node, depth = 0): boolean {
  const bodies =
    handler.type === "CatchClause" ? [handler.body] : functionsOf(handler).map(({ body }) => body);
  if (bodies.length === 0) return !isLogging(handler);
  return bodies.flatMap(ownNodesOf).some((node) => {
    if (node.type !== "CallExpression" || node.parent.type === "AwaitExpression") return false;
    if (isLogging(node.callee) || isFormatting(node)) return false;
    if (/^(?:exit|clearTimeout|clearInterval)$|Sync$/.test(calleeNameOf(node) ?? "")) return false;
    return (
      depth >= MAX_DEPTH ||
      functionsOf(node.callee).some((fn) => fn.async) ||
      leavesWorkRunning(node.callee, depth + 1)
    );
  });
}

/** Applications that keep their user's work in the process that also serves MCP. */
const HOST_APPLICATIONS = ["electron", "@types/vscode", "obsidian"];

function listens(code: Node, depth = 0): boolean {
  if (isFunction(code) || depth > MAX_DEPTH) return false;
  return ownNodesOf(code).some(
    (node) =>
      isCall(node) &&
      (/^(?:listen|serve)$/.test(calleeNameOf(node) ?? "") ||
        functionsOf(node.callee).some(({ body }) => listens(body, depth + 1))),
  );
}

const LISTENERS = statementsThat((statement) => listens(statement));

/** Whether the process has another job, which goes on today when the MCP server fails to start. */
export function hasOtherWork({ node, guarded }: Guard): boolean {
  const { host, path } = fileOf(node);
  if (HOST_APPLICATIONS.some((name) => name in host.dependenciesOf(path))) return true;
  const starts = startsIn(guarded);
  const places = reachedThrough(node);
  // A stdio server is its host's child, and of no use without it, unless it also has a port.
  const isStdio = starts.some(({ kind }) => kind === "stdio");
  const before = [...places, ...(isStdio ? starts.flatMap(({ steps }) => steps) : [])].flatMap((place) =>
    statementsBefore(place, { among: LISTENERS }),
  );
  if (before.length > 0) return true;
  if (starts.length === 0) return false;
  return places
    .flatMap((place) => statementsAfter(place))
    .some((statement) => listens(statement) || (!isStdio && startsWork(statement)));
}

const startsWork = (statement: Node): boolean =>
  !isFunction(statement) &&
  (mayFail(statement) ||
    ownNodesOf(statement).some(
      (node) => isCall(node) && /^(?:catch|setInterval)$/.test(calleeNameOf(node) ?? ""),
    ));
