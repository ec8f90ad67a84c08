// One call on a tapped transport, from its request to its reply.
import { runIn } from "./attempt.ts";
import { endCall, openCall, type Call, type ServerSettings } from "./call.ts";
import { borrowTool, completeCatalog, type ToolCatalog } from "./catalog.ts";
import { watchDeadline } from "./deadline.ts";
import { diagnose, problemOf } from "./diagnose.ts";
import { host } from "./host.ts";
import { failureReply, isRefusal, reviewedReply, reviewReply, type RpcMessage } from "./review.ts";

export interface Tap {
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
  /** What the transport passed along with the request, such as who sent it. */
  readonly extra: unknown;
  /** Whether the client has its answer already, so that the SDK's must be dropped. */
  answered: boolean;
}

export function openExchange(tap: Tap, request: RpcMessage, extra: unknown): Exchange {
  const { server, stdio, catalog } = tap;
  const name = request.params?.name;
  const call = openCall(typeof name === "string" ? name : "", request.params?.arguments ?? {}, server);
  const exchange: Exchange = { call, request, extra, answered: false };
  const own = catalog.tools.get(call.tool);
  call.definition = own ?? (tap.stateless ? borrowTool(catalog, call.tool) : undefined);
  call.link = {
    server,
    stdio,
    requestId: request.id,
    borrowed: call.definition !== own,
    define: () => defineTool(tap, exchange),
    answer: (text) => answerEarly(tap, exchange, text),
  };
  tap.calls.set(request.id, exchange);
  watchDeadline(call);
  return exchange;
}

/** Sends the SDK's reply, or a better one in its place, and logs the call. */
export function closeExchange(tap: Tap, exchange: Exchange, reply: RpcMessage, options: unknown): unknown {
  tap.calls.delete(reply.id);
  if (exchange.answered) return Promise.resolve();
  // The call was ended by a protocol signal, which passes as it is.
  if (exchange.call.ended) return tap.toClient(reply, options);
  const defining = isRefusal(exchange.call, reply) ? defineTool(tap, exchange) : undefined;
  const send = (): unknown => sendReply(tap, exchange, reply, options);
  return defining ? defining.then(send) : send();
}

function sendReply(tap: Tap, { call, request }: Exchange, original: RpcMessage, options: unknown): unknown {
  const problem = reviewReply(call, original);
  const reply = reviewedReply(call, request, original, problem);
  // A handler that is not hardened ran uncounted.
  if (!call.taken && problem?.kind !== "invalid_argument" && !reply.error) call.attempts = 1;

  if (tap.stdio) {
    // Logged first, since a client may stop the process as soon as it has its reply.
    endCall(call, problem ?? "succeeded");
    return tap.toClient(reply, options);
  }
  return sendToClient(tap, reply, options).then(
    () => endCall(call, problem ?? "succeeded"),
    (error) => {
      const unsent = problemOf("connection", "The reply could not be sent");
      endCall(call, problem ?? { ...unsent, cause: diagnose(error).message });
      throw error;
    },
  );
}

/** Rejects where a transport would throw. */
async function sendToClient(tap: Tap, message: RpcMessage, options?: unknown): Promise<void> {
  await tap.toClient(message, options);
}

function answerEarly(tap: Tap, exchange: Exchange, text: string): void {
  const { call, request, extra } = exchange;
  const requestId = request.id;
  if (tap.calls.get(requestId) !== exchange || exchange.answered) return;
  exchange.answered = true;
  // The call is logged as failed already, and a client that has gone cannot be told.
  sendToClient(tap, failureReply(call, request, text)).catch(() => {});
  const params = { requestId, reason: call.problem?.kind === "timeout" ? call.problem.message : "Stopping" };
  runIn(undefined, () => tap.toServer({ jsonrpc: "2.0", method: "notifications/cancelled", params }, extra));
  // `harden` gives up at once. If the SDK has not replied by then, it has honoured the cancellation.
  if (call.taken)
    host.setTimeout(() => tap.calls.get(requestId) === exchange && tap.calls.delete(requestId), 0);
}

function defineTool(tap: Tap, exchange: Exchange): Promise<void> | undefined {
  const { call } = exchange;
  if (call.definition && !call.link?.borrowed) return undefined;
  return completeCatalog(tap.catalog, (cursor) => listTools(tap, exchange, cursor)).then(() => {
    call.definition = tap.catalog.tools.get(call.tool);
    if (call.link) call.link.borrowed = false;
  });
}

/** Asks as the caller would, since the list may depend on who they are. The client sees none of it. */
function listTools(
  tap: Tap,
  { call, request, extra }: Exchange,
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
