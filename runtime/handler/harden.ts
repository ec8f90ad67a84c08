// The wrapper around one handler: finding the call that it was invoked for, and taking it.
import { attemptContext, currentAttempt } from "../call/attempt.ts";
import { openCalls, type Call } from "../call/call.ts";
import { watchDeadline } from "../call/deadline.ts";
import { checkOptions, type HardenOptions } from "../call/options.ts";
import type { Failure } from "../failure/diagnosis.ts";
import { guarded } from "../log/guard.ts";
import { operatorSettings } from "../process/environment.ts";
import { watchProcess } from "../process/uncaught.ts";
import { watchRequests } from "../upstream/requests.ts";
import { runAlone } from "./alone.ts";
import { runAttempts } from "./attempts.ts";
import { extendSignal } from "./context.ts";
import { readInvocation, type Invocation } from "./invocation.ts";

/**
 * `Own` is the handler's type as it was. With it, the result fits wherever the handler did, even where
 * that type is generic, as the SDK's `ToolCallback<Shape>` is.
 */
type ToolHandler<Args extends unknown[], Result, Own> = ((...args: Args) => Result | Promise<Result>) & Own;
type Hardened<Args extends unknown[], Result, Own> = ((...args: Args) => Promise<Result>) & Uninferred<Own>;
// `NoInfer`, before TypeScript 5.4. Were `Own` inferred from the SDK's type, `type: "text"` could widen.
type Uninferred<Type> = [Type][Type extends unknown ? 0 : never];
type Rethrowing = HardenOptions & { rethrow: true | "thrown" };
type AnyHandler = (...args: never[]) => unknown;

/**
 * Wraps a tool's handler or, without a name, a dispatcher of `tools/call` requests. A healthy call passes
 * through; any other gets a truthful error reply. Each call is logged once.
 */
export function harden<Args extends unknown[], Result, Own>(
  name: string | undefined,
  handler: ToolHandler<Args, Result, Own>,
  options: Rethrowing,
): Hardened<Args, Result, Own>;
export function harden<Args extends unknown[], Result, Own>(
  name: string | undefined,
  handler: ToolHandler<Args, Result, Own>,
  options?: HardenOptions,
): Hardened<Args, Result | Failure, Own>;
// One overload must return a plain function type. Only then does TypeScript infer the schema in
// `addTool({ parameters, execute: harden(…) })` before it types the handler's arguments.
export function harden<Args extends unknown[], Result>(
  handler: ToolHandler<Args, Result, unknown>,
  options: Rethrowing,
): (...args: Args) => Promise<Result>;
export function harden<Args extends unknown[], Result, Own>(
  handler: ToolHandler<Args, Result, Own>,
  options?: HardenOptions,
): Hardened<Args, Result | Failure, Own>;
// For a union of functions, from which no one list of arguments can be inferred.
export function harden<Own extends AnyHandler>(
  name: string | undefined,
  handler: Own,
  options?: HardenOptions,
): Own;
export function harden<Own extends AnyHandler>(handler: Own, options?: HardenOptions): Own;
export function harden(...given: unknown[]): unknown {
  const parameters = typeof given[0] === "function" ? [undefined, ...given] : given;
  const [name, handler, options] = parameters as [string | undefined, AnyHandler, HardenOptions | undefined];
  // A table of tools may have a gap in it, and the server started before it was migrated.
  if (typeof handler !== "function") return handler;
  checkOptions(options);
  watchProcess();
  watchRequests();
  let isFirstCall = true;

  // A proxy, because frameworks read the function itself: a Nest guard its name, and xmcp a tool's price.
  return new Proxy(handler, {
    apply(_handler, self: unknown, args: never[]): unknown {
      const invoke = (): unknown => handler.apply(self, args);
      const invocation = guarded(() => readInvocation(name, self, args));
      if (!invocation) return invoke();

      const known = callOf(invocation);
      if (known?.handler && known.phase !== "returned") {
        if (options) adoptOptions(known, options, invocation.tool);
        return invoke();
      }
      const run = (call: Call): Promise<unknown> => {
        takeCall(call, invocation, options);
        return runAttempts(call, invocation, invoke);
      };
      if (known) return run(known);
      operatorSettings(isFirstCall);
      isFirstCall = false;
      return runAlone(String(invocation.tool ?? (handler.name || "unnamed")), invocation, run);
    },
  });
}

/** The call that a hardened server, or another hardened handler, has opened for this invocation. */
function callOf({ context }: Invocation): Call | undefined {
  const attempt = currentAttempt();
  const requestId = context?.requestId ?? context?.id;
  if (requestId !== undefined && requestId !== attempt?.call.owner.requestId) {
    // The current call is lost without async_hooks, and is another's behind an author's own queue.
    const waiting = Array.from(openCalls).filter(
      (call) => call.owner.requestId === requestId && !call.handler,
    );
    // Two clients can use the same id. Of several matches, take the first only if async_hooks is missing.
    if (waiting.length === 1 || (waiting.length > 0 && !attemptContext.storage)) return waiting[0];
  }
  // What runs on after a call has been answered is background work, and no part of it.
  return attempt?.call.phase === "ended" && attempt.ended === "finished" ? undefined : attempt?.call;
}

function takeCall(
  call: Call,
  { tool, dispatched, extra, context }: Invocation,
  own: HardenOptions | undefined,
): void {
  // A tool's hints say that the whole of it can be repeated, and nothing of another handler that it calls.
  const options = tool === undefined || tool === call.tool ? own : { ...own, retry: own?.retry ?? false };
  // A hardened server has the SDK abort the signal, but SDK v1 will not for the request ids 0 and "".
  const abort = context && !call.owner.requestId ? guarded(() => extendSignal(context)) : undefined;
  call.handler = { options, dispatched, extra, abort };
  if (call.phase === "ended") return;
  call.phase = "running";
  call.failure = undefined;
  if (!call.clock.timer || options?.timeoutMs !== undefined) watchDeadline(call);
}

/** A wrapper inside another stays out of the way, but what its author asked of this tool still holds. */
function adoptOptions(call: Call, options: HardenOptions, tool: string | undefined): void {
  const adopted = tool === call.tool ? options : options.mask === "all" ? { mask: options.mask } : undefined;
  const { handler } = call;
  if (handler) handler.options = { ...handler.options, ...adopted, rethrow: handler.options?.rethrow };
  if (adopted?.timeoutMs !== undefined) watchDeadline(call);
}
