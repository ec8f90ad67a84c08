// The wrapper around one handler: finding the call that it was invoked for.
import { currentAttempt, followsAwaits } from "./attempt.ts";
import { rememberSecrets } from "./bounded-json.ts";
import { openCall, openCalls, type Call } from "./call.ts";
import { asContext, extendSignal, isSdkContext, watchProgress, type RequestContext } from "./context.ts";
import { watchDeadline } from "./deadline.ts";
import { forgetEnvironment } from "./environment.ts";
import { watchProcess } from "./fatal.ts";
import { dig } from "./fields.ts";
import type { HostSignal } from "./host.ts";
import { checkHandlerOptions, type HardenOptions } from "./options.ts";
import type { Failure } from "./reply.ts";
import { settleAsFailure, startRun, type HandlerRun } from "./run.ts";

type ToolHandler<Args extends unknown[], Result> = (...args: Args) => Result | Promise<Result>;
type AnyHandler = (this: unknown, ...args: unknown[]) => unknown;
type Rethrowing = HardenOptions & { rethrow: true };

/** The first argument of a dispatcher. */
interface DispatchedRequest {
  jsonrpc?: unknown;
  method?: unknown;
  params?: { name?: unknown; arguments?: unknown };
}

/**
 * Wraps a tool's handler or, without a name, a dispatcher of `tools/call` requests. A healthy call passes
 * through; any other gets a truthful error reply. Each call is logged once.
 */
export function harden<Args extends unknown[], Result>(
  name: string | undefined,
  handler: ToolHandler<Args, Result>,
  options: Rethrowing,
): (...args: Args) => Promise<Result>;
export function harden<Args extends unknown[], Result>(
  handler: ToolHandler<Args, Result>,
  options: Rethrowing,
): (...args: Args) => Promise<Result>;
export function harden<Args extends unknown[], Result>(
  name: string | undefined,
  handler: ToolHandler<Args, Result>,
  options?: HardenOptions,
): (...args: Args) => Promise<Result | Failure>;
export function harden<Args extends unknown[], Result>(
  handler: ToolHandler<Args, Result>,
  options?: HardenOptions,
): (...args: Args) => Promise<Result | Failure>;
// For a handler whose type is a union of functions, from which no one list of arguments can be inferred.
export function harden<Handler extends (...args: never[]) => unknown>(
  name: string | undefined,
  handler: Handler,
  options?: HardenOptions,
): Handler;
export function harden<Handler extends (...args: never[]) => unknown>(
  handler: Handler,
  options?: HardenOptions,
): Handler;
export function harden(...given: unknown[]): unknown {
  const parameters = typeof given[0] === "function" ? [undefined, ...given] : given;
  const [name, handler, options] = parameters as [string | undefined, AnyHandler, HardenOptions | undefined];
  if (typeof handler !== "function")
    throw new TypeError(`mcp-harden: the handler of ${name} must be a function.`);
  checkHandlerOptions(options);
  forgetEnvironment();
  watchProcess();

  return function (this: unknown, ...args: unknown[]): unknown {
    const request = name === undefined ? (args[0] as DispatchedRequest | undefined) : undefined;
    const dispatched = request?.method === "tools/call";
    // A fallback handler gets the requests of every other method too.
    if (!dispatched && request?.jsonrpc === "2.0") return handler.apply(this, args);

    const tool = dispatched ? request.params?.name : name;
    const outer = currentAttempt()?.call;
    if (outer?.running) {
      if (options) adoptOptions(outer, options, tool);
      return handler.apply(this, args);
    }

    // A tool with no schema gets the context first, and that holds the user's credentials.
    const leadingContext = asContext(args[0]);
    const context = leadingContext ?? asContext(args[1]);
    const ownArgs = dispatched ? request.params?.arguments : leadingContext ? undefined : args[0];
    const call =
      tappedCall(outer, context) ?? openCall(String(tool ?? (handler.name || "unnamed")), ownArgs ?? {});
    call.running = true;
    call.dispatched = dispatched;
    call.options = options;
    call.reply = undefined;
    const authHolder = args[leadingContext ? 0 : 1] as
      { authInfo?: unknown; http?: { authInfo?: unknown } } | undefined;
    const authInfo = authHolder?.authInfo ?? authHolder?.http?.authInfo;
    if (authInfo) rememberSecrets(dig(authInfo, "token"), call.secrets);
    if (!call.ended && (!call.link || options?.timeoutMs !== undefined)) watchDeadline(call);
    if (!call.link && context) watchProgress(call, context);

    // Frameworks take strings, numbers and more as results.
    const judgesResult =
      !call.link &&
      !options?.rethrow &&
      (dispatched || (name !== undefined && !!context && isSdkContext(context)));
    const signal = context?.signal ?? (this as { abortSignal?: HostSignal } | undefined)?.abortSignal;
    const abort = context && extendSignal(context);

    return new Promise((resolve, reject) => {
      const invoke = (): unknown => handler.apply(this, args);
      const run: HandlerRun = {
        call,
        invoke,
        parsed: ownArgs,
        signal,
        judgesResult,
        resolve,
        reject,
        attemptStartedAt: 0,
      };
      call.abandon = (reason) => {
        settleAsFailure(run);
        abort?.(reason);
      };
      startRun(run);
    });
  };
}

/** The call that a hardened server's transport opened for this request, if one did. */
function tappedCall(outer: Call | undefined, context: RequestContext | undefined): Call | undefined {
  // A call that ended after its handler ran is only the origin of some background work.
  if (outer?.link && !(outer.ended && outer.abandon)) return outer;
  if (followsAwaits || !context) return undefined;
  const requestId = context.requestId ?? context.id;
  return Array.from(openCalls).find(
    (call) => call.link && call.link.requestId === requestId && !call.abandon,
  );
}

/** A wrapper inside another stays out of the way, but what its author asked of this tool still holds. */
function adoptOptions(call: Call, options: HardenOptions, tool: unknown): void {
  const adopted = tool === call.tool ? options : options.mask === "all" ? { mask: options.mask } : undefined;
  call.options = { ...call.options, ...adopted, rethrow: call.options?.rethrow };
  if (adopted?.timeoutMs !== undefined && !call.ended) watchDeadline(call);
}
