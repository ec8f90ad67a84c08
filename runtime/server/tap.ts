// The tap on a server's transport. It sees each call as the client sent it, and each reply as it leaves.
import { currentAttempt, liveAttempt, runIn } from "../call/attempt.ts";
import type { Call, ServerSettings } from "../call/call.ts";
import { noteProgress } from "../call/deadline.ts";
import { cancelCall } from "../call/ending.ts";
import { dig } from "../fields.ts";
import { stdioState } from "../log/sinks.ts";
import { guarded } from "../log/guard.ts";
import { operatorSettings } from "../process/environment.ts";
import { now } from "../process/host.ts";
import { watchForOrphaning } from "../process/orphan.ts";
import { learnTools } from "./catalog.ts";
import { closeExchange, openExchange, type Tap } from "./exchange.ts";
import { markingFailure, markLateNotifications } from "./late-notifications.ts";
import type { RpcMessage, ServerTransport } from "./messages.ts";
import { claimStdout, usesProcessStdio } from "./stdout.ts";

/** Call it once the SDK has set the transport's callbacks, and before the first message. */
export function tapTransport(transport: ServerTransport, server: ServerSettings): void {
  const { onmessage, onclose, send } = transport;
  const stdio = usesProcessStdio(transport);
  const tap: Tap = {
    server,
    stdio,
    catalog: { serverName: server.name, tools: new Map() },
    hasSession: stdio,
    exchanges: new Map(),
    expected: new Map(),
    toServer: (message, extra) => onmessage?.call(transport, message, extra),
    toClient(message, options) {
      stdioState.sending = stdio;
      try {
        return send.call(transport, message, options);
      } finally {
        stdioState.sending = false;
      }
    },
    listTools: (request, extra) =>
      new Promise((resolve) => {
        tap.expected.set(
          request.id,
          ({ result }) => (learnTools(tap.catalog, result), resolve(result), false),
        );
        runIn(undefined, () => tap.toServer(request, extra));
      }),
  };
  if (stdio) guarded(() => claimStdout(server));

  // Not `transport.send = () => …`, which V8 takes for long-lived: a server may last one request.
  Object.assign<ServerTransport, ServerTransport>(transport, {
    onmessage(message, extra) {
      const call = guarded(() => noteIncoming(tap, message, extra));
      return call
        ? runIn(liveAttempt(call), () => tap.toServer(message, extra))
        : tap.toServer(message, extra);
    },
    send(message, options) {
      const exchange = message.method === undefined && tap.exchanges.get(message.id);
      if (exchange) return closeExchange(tap, exchange, message, options);
      if (guarded(() => noteOutgoing(tap, message, options)) === false) return Promise.resolve();
      return message.id === undefined && !stdio
        ? markingFailure(() => tap.toClient(message, options))
        : tap.toClient(message, options);
    },
    onclose(...args) {
      tap.exchanges.forEach(({ call }) => cancelCall(call));
      tap.exchanges.clear();
      guarded(() => markLateNotifications(server.sdk));
      return onclose?.apply(transport, args);
    },
  });
}

/** Returns the call that `message` opens, if it does. */
function noteIncoming(tap: Tap, message: RpcMessage, extra: unknown): Call | undefined {
  const { id, method, params } = message;
  if (tap.stdio) watchForOrphaning(tap.server);
  // If a client reuses the id of an open call, the replies cannot be told apart. `harden` then works alone.
  if (method === "tools/call" && id !== undefined && !tap.exchanges.has(id))
    return openExchange(tap, message, extra);
  if (method === undefined) closeQuestion(tap, id);
  if (method === "initialize") {
    tap.hasSession = true;
    operatorSettings(true);
  }
  if (method === "tools/list") tap.expected.set(id, ({ result }) => (learnTools(tap.catalog, result), true));
  const cancelled = method === "notifications/cancelled" && tap.exchanges.get(params?.["requestId"]);
  if (cancelled) {
    tap.exchanges.delete(cancelled.request.id);
    cancelCall(cancelled.call);
  }
  return undefined;
}

/** Returns false for a message that the client must not get. */
function noteOutgoing(tap: Tap, message: RpcMessage, options: unknown): boolean {
  const { id, method, params } = message;
  // A message sent through the server, and not the handler's context, names no request.
  const call = tap.exchanges.get(dig(options, "relatedRequestId"))?.call ?? currentAttempt()?.call;
  if (method === undefined) {
    const take = tap.expected.get(id);
    tap.expected.delete(id);
    return take?.(message) ?? true;
  } else if (method === "notifications/progress") {
    const token = params?.["progressToken"];
    const asker = Array.from(tap.exchanges.values()).find(
      ({ request }) => token !== undefined && request.params?._meta?.["progressToken"] === token,
    );
    const reporter = asker?.call ?? call;
    return !reporter || noteProgress(reporter, params?.["progress"]);
  } else if (method === "notifications/tools/list_changed") {
    Object.assign(tap.catalog, { tools: new Map(), asking: undefined });
  } else if (method === "elicitation/create" || method === "sampling/createMessage") {
    if (call) (call.clock.questions ??= new Set()).add(id);
  } else if (method === "notifications/cancelled") {
    closeQuestion(tap, params?.["requestId"]);
  }
  return true;
}

function closeQuestion(tap: Tap, id: unknown): void {
  tap.exchanges.forEach(({ call: { clock } }) => {
    if (clock.questions?.delete(id)) clock.progressAt = now();
  });
}
