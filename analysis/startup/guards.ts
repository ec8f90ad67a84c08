import type * as Ast from "yuku";
import type { Range } from "../check.ts";
import type { SourceFile } from "../source-file.ts";
import { chainedOn, rejectionHandlerOf } from "../syntax/calls.ts";
import { calleeNameOf, stringOf, unwrap } from "../syntax/expressions.ts";
import { nodesOf, rangeOf, type Node } from "../syntax/tree.ts";
import { isProcessMember } from "./process.ts";

/** A `try` with a `catch`, or a promise with a rejection handler. */
export interface Guard {
  readonly node: Ast.TryStatement | Ast.CallExpression;
  /** The code whose failure it takes. */
  readonly guarded: Node;
  /** The catch clause, or the expression that is called with the error. */
  readonly handler: Node;
  /** What runs straight after it: the `finally` block, or the later callbacks in the chain. */
  readonly finalizers: readonly Node[];
  readonly range: Range;
}

export function guardsOf(file: SourceFile): Guard[] {
  const statements = nodesOf(file, "TryStatement").flatMap((node): Guard[] => {
    const { block, handler, finalizer } = node;
    if (!handler) return [];
    const range = [handler.start, handler.body.start + 1] as const;
    return [{ node, guarded: block, handler, finalizers: finalizer ? [finalizer] : [], range }];
  });
  const promises = nodesOf(file, "CallExpression").flatMap((node): Guard[] => {
    const callee = unwrap(node.callee);
    const handler = rejectionHandlerOf(node);
    if (!handler || callee.type !== "MemberExpression") return [];
    return [
      {
        node,
        guarded: callee.object,
        handler,
        finalizers: chainedAfter(node),
        range: rangeOf(callee.property),
      },
    ];
  });
  return [...statements, ...promises];
}

function chainedAfter(node: Node): Node[] {
  const next = chainedOn(node);
  return next
    ? [...next.arguments.slice(0, calleeNameOf(next) === "catch" ? 0 : 1), ...chainedAfter(next)]
    : [];
}

export const CRASH_EVENT = /["'`](?:uncaughtException|unhandledRejection)["'`]/;

/** A listener on the process that replaces Node's own crash. */
export interface CrashListener {
  readonly event: string;
  readonly handler: Node;
  readonly range: Range;
}

export function crashListenersOf(file: SourceFile): CrashListener[] {
  return nodesOf(file, "CallExpression").flatMap((call) => {
    const [first, handler] = call.arguments;
    const event = stringOf(first) ?? "";
    if (!first || !handler || !CRASH_EVENT.test(`"${event}"`) || !isProcessListener(call)) return [];
    return [{ event, handler, range: rangeOf(first) }];
  });
}

function isProcessListener(call: Node): boolean {
  if (call.type !== "CallExpression") return false;
  const name = calleeNameOf(call) ?? "";
  const callee = unwrap(call.callee);
  if (!/^(?:on|once|addListener|prependListener)$/.test(name) || callee.type !== "MemberExpression")
    return false;
  // Each of these returns the process, so they can be chained.
  return isProcessMember(callee, name) || isProcessListener(callee.object);
}
