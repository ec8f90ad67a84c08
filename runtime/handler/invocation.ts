// What a hardened handler's arguments say about who called it, and for what.
import { dig, isObject } from "../fields.ts";
import type { HostSignal } from "../process/host.ts";
import { asContext, isSdkContext, type RequestContext } from "./context.ts";

export interface Invocation {
  readonly tool: string | undefined;
  readonly args: unknown;
  /** Whether the handler got the whole request, and not the tool's arguments alone. */
  readonly dispatched: boolean;
  /** What the handler got beside its arguments. `context` is that, or a part of it. */
  readonly extra: unknown;
  readonly context: RequestContext | undefined;
  readonly signal: HostSignal | undefined;
}

interface DispatchedRequest {
  jsonrpc?: unknown;
  method?: unknown;
  params?: { name?: string; arguments?: unknown };
}

/** Undefined for the requests of other methods, which a fallback handler gets too. */
export function readInvocation(
  name: string | undefined,
  self: unknown,
  [first, second]: unknown[],
): Invocation | undefined {
  const request = name === undefined ? (first as DispatchedRequest | undefined) : undefined;
  const dispatched = request?.method === "tools/call";
  if (!dispatched && request?.jsonrpc === "2.0") return undefined;

  // A tool with no schema gets the context first, and in Nest a method chooses the order of its parameters.
  const given = second === undefined && asContext(first) ? first : second;
  // Mastra's context holds the SDK's.
  const extra = dig(given, "mcp", "extra") ?? given;
  const context = asContext(extra);
  return {
    tool: dispatched ? request.params?.name : name,
    args: dispatched ? request.params?.arguments : [first, second].find(isToolArguments),
    dispatched,
    extra,
    context,
    // mcp-framework keeps the signal on the tool.
    signal: context?.signal ?? (self as { abortSignal?: HostSignal } | undefined)?.abortSignal,
  };
}

/** Plain data. Not by comparing with `Object.prototype`, which is another one under Jest. */
function isToolArguments(value: unknown): boolean {
  const prototype: unknown = isObject(value) && Object.getPrototypeOf(value);
  return (!prototype || !Object.getPrototypeOf(prototype)) && !asContext(value);
}

/** Only then must the result be the protocol's: frameworks also take strings, numbers and plain data. */
export function comesFromSdk({ tool, dispatched, context }: Invocation): boolean {
  return dispatched || (tool !== undefined && context !== undefined && isSdkContext(context));
}
