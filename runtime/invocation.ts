// What a hardened handler's arguments say about who called it, and for what.
import { asContext, isSdkContext, type RequestContext } from "./context.ts";
import { isObject } from "./fields.ts";
import type { HostSignal } from "./host.ts";

export interface Invocation {
  readonly tool: string | undefined;
  readonly args: unknown;
  /** Whether the handler got the whole request, and not the tool's arguments alone. */
  readonly dispatched: boolean;
  readonly context: RequestContext | undefined;
  readonly signal: HostSignal | undefined;
  /** The user's own access token or key, which an error may quote. */
  readonly token: unknown;
}

interface DispatchedRequest {
  jsonrpc?: unknown;
  method?: unknown;
  params?: { name?: string; arguments?: unknown };
}

interface AuthHolder {
  authInfo?: { token?: unknown };
  requestInfo?: { headers?: Record<string, unknown> };
  req?: { headers?: { get?(name: string): unknown } };
  http?: AuthHolder;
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

  // A tool with no schema gets the context first, and that holds the user's credentials.
  const contextLeads = second === undefined && asContext(first) !== undefined;
  const holder = (contextLeads ? first : second) as AuthHolder | undefined;
  const context = asContext(holder);
  return {
    tool: dispatched ? request.params?.name : name,
    args: dispatched ? request.params?.arguments : contextLeads ? undefined : argumentsAmong(first, second),
    dispatched,
    context,
    // mcp-framework keeps the signal on the tool.
    signal: context?.signal ?? (self as { abortSignal?: HostSignal } | undefined)?.abortSignal,
    token: credentialsIn(holder?.http ?? holder),
  };
}

/** SDK v1 gives the request's headers as an object, and v2 gives the request. */
function credentialsIn(holder: AuthHolder | undefined): unknown {
  const { authInfo, requestInfo, req } = holder ?? {};
  if (!requestInfo && !req) return authInfo?.token;
  const header = (name: string): unknown => requestInfo?.headers?.[name] ?? req?.headers?.get?.(name);
  return [authInfo?.token, header("authorization"), header("x-api-key")];
}

/** In Nest a method chooses its parameters, and the first may be a context or an HTTP request. */
function argumentsAmong(first: unknown, second: unknown): unknown {
  if (isPlainData(first)) return first;
  return isPlainData(second) && !asContext(second) ? second : undefined;
}

/** Not by comparing with `Object.prototype`, which is another one under Jest. */
function isPlainData(value: unknown): boolean {
  const prototype: unknown = isObject(value) && Object.getPrototypeOf(value);
  return !prototype || !Object.getPrototypeOf(prototype);
}

/** Only then must the result be the protocol's: frameworks also take strings, numbers and plain data. */
export function comesFromSdk({ tool, dispatched, context }: Invocation): boolean {
  return dispatched || (tool !== undefined && context !== undefined && isSdkContext(context));
}
