// The tap on a server's transport. It sees each call as the client sent it, and each reply as it leaves.
import { currentAttempt, newAttempt, runIn } from "./attempt.ts";
import { endCall, type Call, type ServerSettings } from "./call.ts";
import { forgetTools, learnTools, newCatalog } from "./catalog.ts";
import { forgetEnvironment } from "./environment.ts";
import { closeExchange, openExchange, type Tap } from "./exchange.ts";
import { dig } from "./fields.ts";
import { now } from "./host.ts";
import type { RpcMessage } from "./review.ts";
import { claimStdio, stdoutState, usesProcessStdio } from "./stdio.ts";

export interface ServerTransport {
  start?: () => unknown;
  send(message: RpcMessage, options?: unknown): unknown;
  onmessage?: (message: RpcMessage, extra?: unknown) => unknown;
  onclose?: (...args: unknown[]) => unknown;
}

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
  if (stdio) {
    claimStdio();
    forgetEnvironment();
  }

  // Not `transport.send = () => …`, which V8 takes for long-lived: a server may last one request.
  Object.assign<ServerTransport, ServerTransport>(transport, {
    onmessage: (message, extra) => tapIncoming(tap, message, extra),
    send: (message, options) => tapOutgoing(tap, message, options),
    onclose(...args) {
      tap.calls.forEach(({ call }) => endCall(call, "cancelled"));
      tap.calls.clear();
      return onclose?.apply(transport, args);
    },
  });
}

function tapIncoming(tap: Tap, message: RpcMessage, extra: unknown): unknown {
  const { id, method, params } = message;
  // If a client reuses the id of an open call, the replies cannot be told apart. `harden` then works alone.
  if (method === "tools/call" && id !== undefined && tap.calls.get(id)?.answered !== false) {
    const { call } = openExchange(tap, message, extra);
    return runIn((call.attempt = newAttempt(call)), () => tap.toServer(message, extra));
  }
  if (method === undefined) closeQuestion(tap, id);
  if (method === "initialize") {
    tap.stateless = false;
    forgetEnvironment();
  }
  if (method === "tools/list" && id !== undefined) tap.listings.set(id, undefined);
  if (method === "notifications/cancelled") {
    const exchange = tap.calls.get(params?.requestId);
    if (exchange) endCall(exchange.call, "cancelled");
    if (!exchange?.answered) tap.calls.delete(params?.requestId);
    tap.listings.delete(params?.requestId);
  }
  return tap.toServer(message, extra);
}

function tapOutgoing(tap: Tap, message: RpcMessage, options: unknown): unknown {
  const { id, method } = message;
  const exchange = method === undefined ? tap.calls.get(id) : undefined;
  if (exchange) return closeExchange(tap, exchange, message, options);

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
      if (token !== undefined && request.params?._meta?.["progressToken"] === token) call.progressAt = now();
    });
    const call = callBehind(tap, options);
    if (call) call.progressAt = now();
  } else if (method === "elicitation/create" || method === "sampling/createMessage") {
    const call = callBehind(tap, options);
    if (call) (call.questions ??= new Set()).add(id);
  } else if (method === "notifications/cancelled") {
    closeQuestion(tap, message.params?.requestId);
  }
  return tap.toClient(message, options);
}

/** A message sent through the server, and not the handler's context, names no request. */
function callBehind(tap: Tap, options: unknown): Call | undefined {
  return tap.calls.get(dig(options, "relatedRequestId"))?.call ?? currentAttempt()?.call;
}

function closeQuestion(tap: Tap, id: unknown): void {
  tap.calls.forEach(({ call }) => {
    if (call.questions?.delete(id)) call.progressAt = now();
  });
}
