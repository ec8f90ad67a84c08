// The wrapper around one handler: finding the call that it was invoked for.
import { currentAttempt, followsAwaits } from "./attempt.ts";
import { rememberSecrets } from "./bounded-json.ts";
import { openCall, openCalls, type Call } from "./call.ts";
import { extendSignal, watchProgress } from "./context.ts";
import { watchDeadline } from "./deadline.ts";
import { forgetEnvironment } from "./environment.ts";
import { watchProcess } from "./fatal.ts";
import { comesFromSdk, readInvocation, type Invocation } from "./invocation.ts";
import { checkHandlerOptions, type HardenOptions } from "./options.ts";
import type { Failure } from "./reply.ts";
import { settleAsFailure, startRun, type HandlerRun } from "./run.ts";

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
  if (typeof handler !== "function") {
    throw new TypeError(`mcp-harden: the handler of ${name} must be a function.`);
  }
  checkHandlerOptions(options);
  watchProcess();
  let firstCall = true;

  // A proxy, because frameworks read the function itself: a Nest guard its name, and xmcp a tool's price.
  return new Proxy(handler, {
    apply(_handler, self: unknown, args: never[]): unknown {
      const invoke = (): unknown => handler.apply(self, args);
      const invocation = readInvocation(name, self, args);
      if (!invocation) return invoke();

      const known = callOf(invocation);
      if (known?.running) {
        if (options) adoptOptions(known, options, invocation.tool);
        return invoke();
      }
      if (firstCall && !known) forgetEnvironment();
      firstCall = false;
      const call =
        known ?? openCall(String(invocation.tool ?? (handler.name || "unnamed")), invocation.args ?? {});
      return takeCall(call, invocation, invoke, options);
    },
  });
}

/** The call that a tapped transport, or another hardened handler, has opened for this invocation. */
function callOf({ context }: Invocation): Call | undefined {
  const current = currentAttempt()?.call;
  const requestId = context?.requestId ?? context?.id;
  if (requestId !== undefined && requestId !== current?.link?.requestId) {
    // The current call is lost without async_hooks, and is another's behind an author's own queue.
    const waiting = Array.from(openCalls).filter((call) => call.link?.requestId === requestId && !call.taken);
    // Clients number their requests alike. Only without async_hooks is the first sure to be this one.
    if (waiting.length === 1 || (waiting.length > 0 && !followsAwaits)) return waiting[0];
  }
  if (!current?.ended || current.running) return current;
  // Unless it was given up before its handler began, it is only the origin of some background work.
  return current.taken || current.attempt?.ended === "finished" ? undefined : current;
}

/** A wrapper inside another stays out of the way, but what its author asked of this tool still holds. */
function adoptOptions(call: Call, options: HardenOptions, tool: string | undefined): void {
  const adopted = tool === call.tool ? options : options.mask === "all" ? { mask: options.mask } : undefined;
  call.options = { ...call.options, ...adopted, rethrow: call.options?.rethrow };
  if (adopted?.timeoutMs !== undefined) watchDeadline(call);
}

function takeCall(
  call: Call,
  invocation: Invocation,
  invoke: () => unknown,
  options: HardenOptions | undefined,
): Promise<unknown> {
  call.taken = call.running = true;
  call.dispatched = invocation.dispatched;
  call.hasClient ||= invocation.dispatched || invocation.signal !== undefined;
  // A tool's hints say that the whole of it can be repeated, and nothing of another handler that it calls.
  const isPart = invocation.tool !== undefined && invocation.tool !== call.tool;
  call.options = isPart ? { ...options, retry: options?.retry ?? false } : options;
  if (!call.ended) call.reply = undefined;
  if (invocation.token) rememberSecrets(invocation.token, call.secrets);
  if (!call.link || options?.timeoutMs !== undefined) watchDeadline(call);

  // Where a transport is tapped, the tap sees the progress, aborts the signal and judges the result.
  const context = call.link ? undefined : invocation.context;
  const judgesResult = !call.link && !options?.rethrow && comesFromSdk(invocation);
  const abort = context && extendSignal(context);
  if (context) watchProgress(call, context);

  return new Promise((resolve, reject) => {
    const run: HandlerRun = { call, invocation, invoke, judgesResult, resolve, reject, attemptStartedAt: 0 };
    // V8 takes a function written as `a.b = () => …` for long-lived, and would keep the call's data with it.
    function abandon(reason: Error): void {
      settleAsFailure(run);
      abort?.(reason);
    }
    call.abandon = abandon;
    startRun(run);
  });
}
