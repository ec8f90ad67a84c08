// The context that an SDK or a framework passes to a handler.
import { onAttemptEnd } from "../call/attempt.ts";
import type { Attempt, Call } from "../call/call.ts";
import { noteProgress } from "../call/deadline.ts";
import { cancelCall } from "../call/ending.ts";
import { dig, safely } from "../fields.ts";
import { host, type HostSignal } from "../process/host.ts";

/** `extra` in SDK v1, `ctx.mcpReq` in v2, `context` in fastmcp. */
export interface RequestContext {
  signal: HostSignal;
  requestId?: unknown;
  id?: unknown;
  sendNotification?: unknown;
  notify?: unknown;
  reportProgress?: unknown;
}

/** Undefined for a tool's arguments: JSON cannot hold a signal. */
export function asContext(value: unknown): RequestContext | undefined {
  const outer = value as { mcpReq?: unknown } | undefined;
  const context = (outer?.mcpReq ?? outer) as Partial<RequestContext> | undefined;
  return typeof context?.signal?.addEventListener === "function" ? (context as RequestContext) : undefined;
}

export function isSdkContext(context: RequestContext): boolean {
  // Before SDK 1.10 it held little but the signal.
  const bare = Object.keys(context).every((key) => key === "signal" || key === "sessionId");
  return bare || typeof (context.sendNotification ?? context.notify) === "function";
}

/**
 * Gives the handler a signal that also aborts when the returned function is called. It is made only if
 * the handler reads it, since it costs as much as all the rest of a call.
 */
export function extendSignal(context: RequestContext): (reason: Error) => void {
  const original = context.signal;
  let controller: InstanceType<typeof host.AbortController> | undefined;
  const connect = (): NonNullable<typeof controller> => {
    if (controller) return controller;
    const made = (controller = new host.AbortController());
    if (original.aborted) made.abort(original.reason);
    else original.addEventListener("abort", () => made.abort(original.reason));
    return made;
  };
  let assigned: HostSignal | undefined;
  Reflect.defineProperty(context, "signal", {
    get: () => assigned ?? safely(connect)?.signal ?? original,
    set: (signal: HostSignal) => (assigned = signal),
  });
  return (reason) => connect().abort(reason);
}

/** Ends the call as cancelled if `signal` aborts during `attempt`. */
export function watchCancellation(attempt: Attempt, signal: HostSignal): void {
  const cancel = (): void => cancelCall(attempt.call);
  signal.addEventListener("abort", cancel);
  onAttemptEnd(attempt, () => signal.removeEventListener("abort", cancel));
}

/** Where no transport is tapped, only the context's own functions show progress. */
export function watchProgress(call: Call, context: unknown): void {
  for (const name of ["sendNotification", "notify", "reportProgress", "progress"]) {
    const send = dig(context, name);
    if (typeof send !== "function") continue;
    Reflect.set(context as object, name, (...args: unknown[]): unknown => {
      const [sent] = args;
      const progress =
        typeof sent === "number" ? sent : (dig(sent, "params", "progress") ?? dig(sent, "progress"));
      return progress === undefined || noteProgress(call, progress)
        ? send.apply(context, args)
        : Promise.resolve();
    });
  }
}
