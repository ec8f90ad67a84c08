import { isGlobal } from "../syntax/bindings.ts";
import { chainedOn, isCall, rootOf, type Call } from "../syntax/calls.ts";
import { calleeNameOf, unwrap, withWrappers } from "../syntax/expressions.ts";
import { isFunction, ownNodesOf } from "../syntax/functions.ts";
import { contains, textOf, type Node } from "../syntax/tree.ts";
import { functionsOf } from "./calls.ts";
import { outwardFrom } from "./order.ts";
import { isAwaited } from "./start-paths.ts";

const LOGGER =
  /(?:^|[._#])(?:console|consola|debug|std(?:err|out)|log(?:ger|ging)?)(?:\b|[A-Z_])|[a-z]Log(?:ger)?\b/;
const LOG_LEVEL = /(?:^|\.)(?:error|warn|warning|info|trace)$/;

/** Whether a function, by its name, writes a log line. */
export function isLogging(callee: Node): boolean {
  const inner = unwrap(callee);
  if (isFunction(inner) || isFunction(rootOf(inner))) return false;
  // In `logger.flush().then`, the logger is not what is called.
  const name = textOf(inner).replace(/^[^]*\)\s*\??\./, "");
  return LOGGER.test(name) || LOG_LEVEL.test(name);
}

const BUILT_IN = /^(?:String|Number|Boolean|Error|Date|Math|Object|Array|Map|Set|performance)$/;
const PURE =
  /^(?:to[A-Z]\w*|stringify|inspect|format\w*|join|map|filter|slice|split|trim|includes|startsWith|endsWith|repeat|replace|keys|values|cwd|address|red|yellow|green|bold)$/;

/** A call that only builds a value for a message. */
export function isFormatting(call: Call): boolean {
  const root = rootOf(call);
  const isBuiltIn = root.type === "Identifier" && BUILT_IN.test(root.name) && isGlobal(root, root.name);
  return isBuiltIn || (call.callee.type === "MemberExpression" && PURE.test(calleeNameOf(call) ?? ""));
}

/** These arrange for something to happen later. */
const SCHEDULES =
  /^(?:on|once|addListener|addEventListener|set(?:Timeout|Interval|Immediate)|unref|resume|exit)$/;
/** These report a failure through their promise, and never throw. */
const ASYNC_METHOD = /^(?:then|catch|finally|send[A-Z]\w*|notification)$/;
const MAX_DEPTH = 3;

/** Whether a statement may throw, or reject the function that it is in. It errs towards yes. */
export function mayFail(code: Node, depth = 0): boolean {
  if (isFunction(code)) return false;
  return ownNodesOf(code).some((node) => isRisky(node, depth) && !isCaughtWithin(node, code));
}

function isRisky(node: Node, depth: number): boolean {
  if (node.type === "AwaitExpression") return !isCall(unwrap(node.argument));
  if (node.type === "ForOfStatement") return node.await;
  if (!isCall(node)) return node.type === "ThrowStatement";
  const name = calleeNameOf(node) ?? "";
  // Nobody waits for a log line or a string: `await redis.info()` and `await db.keys()` are requests.
  const isRequest = withWrappers(node).parent?.type === "AwaitExpression";
  if (!isRequest && (isLogging(node.callee) || isFormatting(node) || SCHEDULES.test(name))) return false;
  // A promise that keeps the process alive has no way to reject.
  if (name === "Promise") return !node.arguments.every((fn) => isFunction(fn) && fn.params.length < 2);
  if (name === "catch" || endsInCatch(node)) return false;
  if (ASYNC_METHOD.test(name)) return isAwaited(node);
  const functions = functionsOf(node.callee);
  if (functions.length === 0 || depth >= MAX_DEPTH) return true;
  const isDetached = withWrappers(node).parent?.type.match(/^(?:ExpressionStatement|UnaryExpression)$/);
  return functions.some((fn) => !(fn.async && isDetached) && mayFail(fn.body, depth + 1));
}

function endsInCatch(node: Node): boolean {
  const next = chainedOn(node);
  return !!next && (calleeNameOf(next) === "catch" || endsInCatch(next));
}

/** Whether a `try` inside `limit` takes a node's error. A `throw` in its catch block counts by itself. */
export function isCaughtWithin(node: Node, limit: Node | undefined): boolean {
  return [...outwardFrom(node, limit)].some(
    ({ parent }) => parent?.type === "TryStatement" && !!parent.handler && contains(parent.block, node),
  );
}
