// The tap on a server's transport. It sees each call as the client sent it, and each reply as it leaves.
import { newAttempt, runIn } from "./attempt.ts";
import { endCall, openCall, type Call, type ServerSettings } from "./call.ts";
import {
  borrowTool,
  completeCatalog,
  forgetTools,
  learnTools,
  newCatalog,
  type ToolCatalog,
} from "./catalog.ts";
import { watchDeadline } from "./deadline.ts";
import { diagnose, type Diagnosis } from "./diagnose.ts";
import { dig } from "./fields.ts";
import { now } from "./host.ts";
import { redactText } from "./redact.ts";
import { errorResult, failWith } from "./reply.ts";
import { noteIfEmpty } from "./result.ts";
import { isRefusal, reviewReply, staysProtocolError, type RpcMessage } from "./review.ts";
import { INTERNAL_ERROR } from "./signatures.ts";
import { claimStdio, stdoutState, usesProcessStdio } from "./stdio.ts";

export interface ServerTransport {
  start?: () => unknown;
  send(message: RpcMessage, options?: unknown): unknown;
  onmessage?: (message: RpcMessage, extra?: unknown) => unknown;
  onclose?: (...args: unknown[]) => unknown;
}

interface Tap {
  readonly server: ServerSettings;
  readonly stdio: boolean;
  readonly catalog: ToolCatalog;
  /** Whether this server was built for one request, as far as can be told: it saw no `initialize`. */
  stateless: boolean;
  /** The calls that await the SDK's reply, by request id. */
  readonly calls: Map<unknown, Exchange>;
  /** The `tools/list` requests under way. Those with a function are the tap's own. */
  readonly listings: Map<unknown, ((result: unknown) => void) | undefined>;
  readonly toServer: (message: RpcMessage, extra?: unknown) => unknown;
  readonly toClient: (message: RpcMessage, options?: unknown) => unknown;
}

interface Exchange {
  readonly call: Call;
  readonly request: RpcMessage;
  /** Whether the client has its answer already, so that the SDK's must be dropped. */
  answered: boolean;
}

const PROTOCOL_VERSION_KEY = "io.modelcontextprotocol/protocolVersion";

/** Call it once the SDK has set the transport's callbacks, and before the first message. */
export function tapTransport(transport: ServerTransport, server: ServerSettings): void {
  const { onmessage, onclose, send } = transport;
  const stdio = usesProcessStdio(transport);
  const tap: Tap = {
    server,
    stdio,
    catalog: newCatalog(server.name),
    stateless: !stdio,
    calls: new Map(),
    listings: new Map(),
    toServer: (message, extra) => onmessage?.call(transport, message, extra),
    toClient(message, options) {
      stdoutState.sending = stdio;
      try {
        return send.call(transport, message, options);
      } finally {
        stdoutState.sending = false;
      }
    },
  };
  if (stdio) claimStdio();

  transport.onmessage = (message, extra) => tapIncoming(tap, message, extra);
  transport.send = (message, options) => tapOutgoing(tap, message, options);
  transport.onclose = (...args) => {
    tap.calls.forEach(({ call }) => endCall(call, "cancelled"));
    tap.calls.clear();
    return onclose?.apply(transport, args);
  };
}

function tapIncoming(tap: Tap, message: RpcMessage, extra: unknown): unknown {
  const { id, method, params } = message;
  // If a client reuses the id of an open call, the replies cannot be told apart. `harden` then works alone.
  if (method === "tools/call" && id !== undefined && tap.calls.get(id)?.answered !== false) {
    const { call } = openExchange(tap, message, extra);
    return runIn((call.attempt = newAttempt(call)), () => tap.toServer(message, extra));
  }
  if (method === "initialize") tap.stateless = false;
  if (method === "tools/list" && id !== undefined) tap.listings.set(id, undefined);
  if (method === "notifications/cancelled") {
    const exchange = tap.calls.get(params?.requestId);
    if (exchange) endCall(exchange.call, "cancelled");
    if (!exchange?.answered) tap.calls.delete(params?.requestId);
    tap.listings.delete(params?.requestId);
  }
  return tap.toServer(message, extra);
}

function openExchange(tap: Tap, request: RpcMessage, extra: unknown): Exchange {
  const { server, stdio, catalog } = tap;
  const name = request.params?.name;
  const call = openCall(typeof name === "string" ? name : "", request.params?.arguments ?? {}, server);
  const exchange: Exchange = { call, request, answered: false };
  const own = catalog.tools.get(call.tool);
  call.definition = own ?? (tap.stateless ? borrowTool(catalog, call.tool) : undefined);

  const link = (call.link = {
    server,
    stdio,
    requestId: request.id,
    borrowed: call.definition !== own,
    define(): Promise<void> | undefined {
      if (call.definition && !link.borrowed) return undefined;
      const adopt = (): void => {
        call.definition = catalog.tools.get(call.tool);
        link.borrowed = false;
      };
      const listing = completeCatalog(catalog, (cursor) => listTools(tap, exchange, extra, cursor));
      return listing ? listing.then(adopt) : Promise.resolve().then(adopt);
    },
    answer(text: string): void {
      if (tap.calls.get(request.id) !== exchange || exchange.answered) return;
      exchange.answered = true;
      // The call is logged as failed already, and a client that has gone cannot be told.
      new Promise((resolve) => resolve(tap.toClient(failureReply(exchange, text)))).catch(() => {});
    },
  });
  tap.calls.set(request.id, exchange);
  watchDeadline(call);
  return exchange;
}

/** Asks as the caller would, since the list may depend on who they are. The client sees none of it. */
function listTools(
  tap: Tap,
  { call, request }: Exchange,
  extra: unknown,
  cursor: string | undefined,
): Promise<unknown> {
  const id = `mcp-harden-${call.id}-${cursor ?? ""}`;
  const _meta = { ...request.params?._meta };
  delete _meta["progressToken"];
  delete _meta["io.modelcontextprotocol/related-task"];
  const params = cursor === undefined ? { _meta } : { _meta, cursor };
  return new Promise((resolve) => {
    tap.listings.set(id, resolve);
    runIn(undefined, () => tap.toServer({ jsonrpc: "2.0", id, method: "tools/list", params }, extra));
  });
}

function tapOutgoing(tap: Tap, message: RpcMessage, options: unknown): unknown {
  const { id, method } = message;
  const exchange = method === undefined ? tap.calls.get(id) : undefined;
  if (exchange) {
    tap.calls.delete(id);
    if (exchange.answered) return Promise.resolve();
    const { call } = exchange;
    const defining = isRefusal(call, message) ? call.link?.define() : undefined;
    return defining
      ? defining.then(() => sendReply(tap, exchange, message, options))
      : sendReply(tap, exchange, message, options);
  }

  if (method === undefined && tap.listings.has(id)) {
    const resolveOwn = tap.listings.get(id);
    tap.listings.delete(id);
    learnTools(tap.catalog, message.result);
    if (resolveOwn) return Promise.resolve(resolveOwn(message.result));
  } else if (method === "notifications/tools/list_changed") {
    forgetTools(tap.catalog);
  } else if (method === "notifications/progress") {
    const token = message.params?.progressToken;
    tap.calls.forEach(({ call, request }) => {
      const related = request.id === dig(options, "relatedRequestId");
      if (related || request.params?._meta?.["progressToken"] === token) call.progressAt = now();
    });
  }
  return tap.toClient(message, options);
}

function sendReply(tap: Tap, exchange: Exchange, original: RpcMessage, options: unknown): unknown {
  const { call } = exchange;
  // A call that has ended here was ended by a protocol signal, which passes as it is.
  if (call.ended && call.reply === undefined) return tap.toClient(original, options);
  const problem = reviewReply(call, original);
  const reply = problem
    ? correctedReply(exchange, original, problem)
    : withResult(original, noteIfEmpty(original.result));
  // A handler that is not hardened ran uncounted.
  if (!call.abandon && problem?.kind !== "invalid_argument" && !reply.error) call.attempts = 1;

  if (tap.stdio) {
    // Logged first, since a client may stop the process as soon as it has its reply.
    endCall(call, problem ?? "succeeded");
    return tap.toClient(reply, options);
  }
  return new Promise((resolve) => resolve(tap.toClient(reply, options))).then(
    () => endCall(call, problem ?? "succeeded"),
    (error) => {
      const cause = diagnose(error).message;
      endCall(
        call,
        problem ?? { kind: "connection", message: "The reply could not be sent", shown: "", cause },
      );
      throw error;
    },
  );
}

function withResult(reply: RpcMessage, result: unknown): RpcMessage {
  return result === reply.result ? reply : { ...reply, result };
}

function correctedReply(exchange: Exchange, original: RpcMessage, problem: Diagnosis): RpcMessage {
  const { call } = exchange;
  if (call.reply === undefined && staysProtocolError(original, problem)) {
    return { ...original, error: { ...original.error, message: redactText(problem.message, call.secrets) } };
  }
  const text = call.reply !== undefined && problem === call.problem ? call.reply : failWith(call, problem);
  return failureReply(exchange, text, dig(original.result, "_meta"));
}

function failureReply({ call, request: { id, params } }: Exchange, text: string, meta?: unknown): RpcMessage {
  // A client that asked for a task accepts no tool result.
  if (params?.task) return { jsonrpc: "2.0", id, error: { code: INTERNAL_ERROR, message: text } };
  const result = errorResult(call, text, meta);
  // From protocol 2026-07-28, requests name their version and results their type.
  const typed = params?._meta?.[PROTOCOL_VERSION_KEY] !== undefined;
  return { result: typed ? { ...result, resultType: "complete" } : result, jsonrpc: "2.0", id };
}
