// The edit that makes a promise for a child's end reject when the child cannot start.
import type * as Ast from "yuku";
import type { Edit } from "../check.ts";
import { insertAfter, insertAt, quoted, styleOf, surround } from "../edits/layout.ts";
import { programOf } from "../importers.ts";
import { callsInProgram } from "../mcp/passed-values.ts";
import { isFlagged, repliesOf } from "../results/replies.ts";
import { isConditional, outwardFrom } from "../startup/order.ts";
import { freeName, readsOf, variableOf } from "../syntax/bindings.ts";
import { chainedOn, rejectionHandlerOf } from "../syntax/calls.ts";
import { calleeNameOf, stringOf, withWrappers } from "../syntax/expressions.ts";
import { canComplete, enclosingFunctionOf, ownNodesOf, type FunctionNode } from "../syntax/functions.ts";
import { contains, fileOf, type Node } from "../syntax/tree.ts";
import { isCallbackOfPromise, listenerOn } from "./spawns.ts";

export interface Rejection {
  readonly edits: Edit[];
  /** The rejection gets to someone who fails with it. Otherwise a catch may turn the crash into a success. */
  readonly isCertain: boolean;
}

export function rejectOnError(spawn: Ast.CallExpression): Rejection | undefined {
  const wait = endListenersOf(spawn).find((each) => waitsAtOnce(spawn, each.call));
  const executor = wait && enclosingFunctionOf(wait.call);
  const [resolve, reject] = executor?.params ?? [];
  if (!wait || !executor || resolve?.type !== "Identifier" || (reject && reject.type !== "Identifier"))
    return undefined;
  if (executor.async || settlesAtOnce(executor, resolve)) return undefined;

  const file = fileOf(spawn);
  const name = reject?.name ?? freeName(file, "reject", executor);
  const listen = `.on(${quoted(file, "error")}, ${name})`;
  const statement = [...outwardFrom(wait.call)].find(({ parent }) => parent === executor.body);
  const edit =
    wait.name && statement?.type === "ExpressionStatement"
      ? insertAfter(statement, wait.name + listen + styleOf(file).semicolon)
      : insertAt(wait.call.end, listen);
  const hasParentheses = executor.start < resolve.start;
  const parameter = hasParentheses
    ? [insertAt(resolve.end, `, ${name}`)]
    : surround(resolve, "(", `, ${name})`);
  const isCertain = !mayAnswerToday(wait.call) && failsCaller(executor.parent, new Set());
  return { edits: [...(reject ? [] : parameter), edit], isCertain };
}

/** A process that outlives the error still gets "close", and a probe then answers that the program is missing. */
const mayAnswerToday = (listener: Ast.CallExpression): boolean =>
  stringOf(listener.arguments[0]) === "close" &&
  programOf(fileOf(listener)).some(({ text }) => text.includes("uncaughtException"));

/** Each `child.on("exit" or "close", …)`, with the child's name if it has one. */
function endListenersOf(spawn: Ast.CallExpression): { call: Ast.CallExpression; name: string | undefined }[] {
  const { parent } = withWrappers(spawn);
  const variable = parent.type === "VariableDeclarator" ? variableOf(parent.id) : undefined;
  return (variable ? readsOf(variable) : [spawn]).flatMap((use) => {
    let listener = listenerOn(use);
    while (listener && !/^(?:exit|close)$/.test(listener.event ?? "")) listener = listenerOn(listener.call);
    return listener ? [{ call: listener.call, name: variable?.name }] : [];
  });
}

/** The event comes on the next tick, so the listener must be added on every path, with no wait before it. */
function waitsAtOnce(spawn: Node, listener: Node): boolean {
  const executor = enclosingFunctionOf(listener);
  if (!executor || !isCallbackOfPromise(executor) || isConditional(listener)) return false;
  const interrupts = (code: Node, until: Node): boolean =>
    ownNodesOf(code).some(
      (node) =>
        node.start >= spawn.end &&
        node.start < until.start &&
        !contains(node, until) &&
        (/^(?:AwaitExpression|YieldExpression|ReturnStatement)$/.test(node.type) ||
          ("await" in node && node.await)),
    );
  if (interrupts(executor, listener)) return false;
  if (enclosingFunctionOf(spawn) === executor) return true;
  const promise = executor.parent;
  const block = [...outwardFrom(spawn)].find(({ type }) => type === "BlockStatement" || type === "Program");
  const around = [...outwardFrom(promise, block)];
  return (
    !!block &&
    around.some(({ parent }) => parent === block) &&
    !isConditional(promise, block) &&
    !interrupts(block, promise)
  );
}

/** A promise that has resolved before the event would hide it. */
function settlesAtOnce(executor: FunctionNode, resolve: Node): boolean {
  const variable = variableOf(resolve);
  return (variable ? readsOf(variable) : []).some(
    (read) =>
      enclosingFunctionOf(read) === executor &&
      read.parent.type === "CallExpression" &&
      read.parent.callee === read &&
      !isConditional(read),
  );
}

const MAX_CALLERS = 200;

/** Whether a promise's rejection is passed on by every caller in sight, or ends in a catch that answers. */
function failsCaller(promise: Node, seen: Set<Node>): boolean {
  if (seen.has(promise)) return true;
  if (seen.add(promise).size > MAX_CALLERS) return false;
  const next = chainedOn(promise);
  if (next) return !rejectionHandlerOf(next) && failsCaller(next, seen);
  const { parent } = withWrappers(promise);
  const group = parent.type === "ArrayExpression" ? parent.parent : parent;
  if (group.type === "CallExpression")
    return /^(?:all|race)$/.test(calleeNameOf(group) ?? "") && failsCaller(group, seen);
  if (!/^(?:AwaitExpression|ReturnStatement|ArrowFunctionExpression)$/.test(parent.type)) return false;

  for (const { parent: around } of parent.type === "AwaitExpression" ? outwardFrom(promise) : []) {
    if (around?.type !== "TryStatement" || !around.handler || !contains(around.block, promise)) continue;
    if (canComplete(around.handler.body) || !around.handler.param) return false;
    const error = variableOf(around.handler.param);
    // A catch that never reads its error answers with a fallback.
    if (!error || readsOf(error).length === 0) return false;
    if (!ownNodesOf(around.handler).some(({ type }) => type === "ThrowStatement"))
      return reportsError(around.handler);
  }
  const fn = enclosingFunctionOf(promise);
  if (!fn) return true;
  // The promise of a callback goes to whoever gets the result of `map` or `then`. `forEach` drops it.
  const user = withWrappers(fn).parent;
  if (user.type === "CallExpression" && /^(?:map|flatMap|forEach|then)$/.test(calleeNameOf(user) ?? ""))
    return failsCaller(user, seen);
  return callsInProgram(fn).every((call) => failsCaller(call, seen));
}

/** Each answer of the catch is a result with `isError`. */
function reportsError(handler: Node): boolean {
  return ownNodesOf(handler).every(
    (node) =>
      node.type !== "ReturnStatement" || (!!node.argument && repliesOf(node.argument).every(isFlagged)),
  );
}
