// One call on a tapped transport, from its request to its reply. The exchange is the call's owner.
import { runIn } from "../call/attempt.ts";
import { openCall, type Call, type ServerSettings } from "../call/call.ts";
import { watchDeadline } from "../call/deadline.ts";
import { finishCall } from "../call/ending.ts";
import { diagnose } from "../failure/classify.ts";
import { diagnosisOf, type Failure } from "../failure/diagnosis.ts";
import { textAt } from "../fields.ts";
import { guarded } from "../log/guard.ts";
import { later } from "../process/host.ts";
import { completeCatalog, lastCatalogs, type ToolCatalog } from "./catalog.ts";
import { failureMessage, type RpcMessage } from "./messages.ts";
import { isErrorReply, reviewReply } from "./review.ts";

export interface Tap {
  readonly server: ServerSettings;
  readonly stdio: boolean;
  readonly catalog: ToolCatalog;
  /** Whether the server has seen `initialize`. If not, it was probably built for one request. */
  hasSession: boolean;
  /** The calls that await the SDK's reply, by request id. */
  readonly exchanges: Map<unknown, Exchange>;
  /** What to do with the SDK's reply to another request. It is passed on only if this returns true. */
  readonly expected: Map<unknown, (reply: RpcMessage) => boolean>;
  toServer(message: RpcMessage, extra?: unknown): unknown;
  toClient(message: RpcMessage, options?: unknown): unknown;
  /** Asks the server for a page of its tools, unseen by the client. */
  listTools(request: RpcMessage, extra: unknown): Promise<unknown>;
}

export interface Exchange {
  readonly call: Call;
  readonly request: RpcMessage;
}

/** `extra` is what the transport passed along with the request, such as who sent it. */
export function openExchange(tap: Tap, request: RpcMessage, extra: unknown): Call {
  const { server, stdio, catalog } = tap;
  const call: Call = openCall(textAt(request.params, "name") ?? "", request.params?.["arguments"] ?? {}, {
    server,
    stdio,
    requestId: request.id,
    hasClient: true,
    lookUpTool: () => lookUpTool(tap, { call, request }, extra),
    answerNow: (reply, reason) => answerEarly(tap, request, extra, reply, reason),
  });
  call.definition =
    catalog.tools.get(call.tool) ??
    (tap.hasSession ? undefined : lastCatalogs.get(server.name)?.get(call.tool));
  tap.expected.delete(request.id);
  tap.exchanges.set(request.id, { call, request });
  watchDeadline(call);
  return call;
}

/** Sends the SDK's reply, or a better one in its place, and ends the call. */
export function closeExchange(tap: Tap, exchange: Exchange, reply: RpcMessage, options: unknown): unknown {
  const { call } = exchange;
  const asking = guarded(() => !call.handler && isErrorReply(reply) && call.owner.lookUpTool?.());
  return asking
    ? asking.then(() => sendReply(tap, exchange, reply, options))
    : sendReply(tap, exchange, reply, options);
}

function sendReply(tap: Tap, { call, request }: Exchange, original: RpcMessage, options: unknown): unknown {
  // The call may have been interrupted or cancelled while its schema was fetched.
  if (!tap.exchanges.delete(request.id)) return Promise.resolve();
  const reply = guarded(() => reviewReply(call, request, original)) ?? original;
  const failed = isErrorReply(reply);
  // Under stdio the line is logged first, since a client may stop the process as soon as it has its reply.
  if (tap.stdio) {
    finishCall(call, failed);
    return tap.toClient(reply, options);
  }
  return sendToClient(tap, reply, options).then(
    () => finishCall(call, failed),
    (error) => {
      const unsent = {
        ...diagnosisOf("connection", "The reply could not be sent"),
        cause: diagnose(error).message,
      };
      if (!failed) call.failure = { diagnosis: unsent };
      call.lostState?.splice(0);
      finishCall(call, true);
      throw error;
    },
  );
}

/** Rejects where a transport would throw. */
async function sendToClient(tap: Tap, message: RpcMessage, options?: unknown): Promise<void> {
  await tap.toClient(message, options);
}

function answerEarly(tap: Tap, request: RpcMessage, extra: unknown, reply: Failure, reason: Error): void {
  if (!tap.exchanges.delete(request.id)) return;
  // The SDK may still reply, and the client must not get two.
  tap.expected.set(request.id, () => false);
  // It does not reply to a cancelled request, and honours the cancellation of every id but 0 and "".
  if (request.id) later(() => tap.expected.delete(request.id), 60_000);
  // The call is logged as failed already, and a client that has gone cannot be told.
  sendToClient(tap, failureMessage(request, reply)).catch(() => {});
  const params = { requestId: request.id, reason: reason.message };
  runIn(undefined, () => tap.toServer({ jsonrpc: "2.0", method: "notifications/cancelled", params }, extra));
}

/** Asks as the caller would, since the list may depend on who they are. */
function lookUpTool(tap: Tap, { call, request }: Exchange, extra: unknown): Promise<void> | undefined {
  const define = (): undefined => void (call.definition = tap.catalog.tools.get(call.tool));
  if (tap.catalog.tools.has(call.tool)) return define();
  const _meta = { ...request.params?._meta };
  delete _meta["progressToken"];
  delete _meta["io.modelcontextprotocol/related-task"];
  const listPage = (cursor: string | undefined): Promise<unknown> => {
    const params = cursor === undefined ? { _meta } : { _meta, cursor };
    return tap.listTools(
      { jsonrpc: "2.0", id: `mcp-harden-${call.id}-${cursor}`, method: "tools/list", params },
      extra,
    );
  };
  return completeCatalog(tap.catalog, listPage).then(define);
}
