// Following each call's own requests. Node announces them on its diagnostics channels, so nothing is patched.
import { currentAttempt } from "../call/attempt.ts";
import { openCalls, type Attempt } from "../call/call.ts";
import { kindOfResponse } from "../failure/responses.ts";
import { dig, safely, textAt } from "../fields.ts";
import { builtin, now } from "../process/host.ts";
import { shared } from "../shared.ts";
import type { UpstreamRequest } from "./record.ts";

interface ChannelMessage {
  /** undici's has an `origin`, and node:http's a `host`. */
  request: { method: string; path: string; origin?: unknown; host?: string };
  response?: { statusCode: number };
  error?: unknown;
}

const MAX_KEPT_REQUESTS = 100;
const GIVEN_UP = { name: "TimeoutError", message: "The client gave up" };

export function beginRequest(
  attempt: Attempt | undefined,
  method: string,
  host: string,
  path?: string,
): UpstreamRequest | undefined {
  if (!attempt || attempt.ended) return undefined;
  const record = (attempt.call.upstream ??= { sent: 0, failed: 0, requests: [] });
  catchUpWith(record.requests[record.requests.length - 1]);
  const repeats = (other: UpstreamRequest): boolean =>
    !!other.failed && other.attempt === attempt && other.host === host && other.path === path;
  const isRepeat = record.failed > 0 && path !== undefined && record.requests.some(repeats);
  const request = { record, attempt, method, host, path, isRepeat };
  record.sent++;
  if (record.requests.push(request) > MAX_KEPT_REQUESTS) record.requests.shift();
  return request;
}

/** With `error`, the request got no answer, or only a part of one. */
export function endRequest(request: UpstreamRequest | undefined, error?: unknown): void {
  if (!request || request.failed) return;
  const { record, status } = request;
  request.endedAt = now();
  request.error = error;
  record.lastEnded = request;
  if (!error && !(status && status >= 400 && kindOfResponse(status, dig(request.response, "headers"))))
    return;
  request.failed = true;
  record.failed++;
  record.lastFailed = request;
}

/** node:http announces neither a request that its client gave up, nor a body that was cut short. */
export function catchUpWith(request: UpstreamRequest | undefined): void {
  const { outgoing, response } = request ?? {};
  if (!response && dig(outgoing, "destroyed")) endRequest(request, GIVEN_UP);
  // `_dumped` marks a body that the handler dropped.
  else if (dig(response, "errored", "code") === "ECONNRESET" && !dig(response, "_dumped"))
    endRequest(request, dig(response, "errored"));
}

export function watchRequests(): void {
  shared("requests", () => safely(subscribeToRequests) ?? false);
}

function subscribeToRequests(): boolean {
  const channels = builtin<{ subscribe(name: string, listener: (message: ChannelMessage) => void): void }>(
    "node:diagnostics_channel",
  );
  // Tied to its call when it is made, because a kept connection answers in the context of whoever opened it.
  const known = new WeakMap<object, UpstreamRequest>();
  const openedConnection = new WeakSet<object>();

  function onStart({ request: outgoing }: ChannelMessage): void {
    const attempt = currentAttempt();
    if (!attempt || known.has(outgoing)) return;
    if (openCalls.size > 1 && openedConnection.has(attempt) && leavesQueue()) return;
    const host = outgoing.host ?? /\/\/(\[.*\]|[^:/]*)/.exec(`${outgoing.origin}`)?.[1] ?? "";
    const request = beginRequest(attempt, outgoing.method, host, outgoing.path);
    if (!request) return;
    if (outgoing.host) request.outgoing = outgoing;
    known.set(outgoing, request);
  }
  function onResponse({ request: outgoing, response }: ChannelMessage): void {
    const request = known.get(outgoing);
    if (!request || !response || response.statusCode < 200) return;
    request.response = response;
    request.status = response.statusCode;
    endRequest(request);
  }
  function onError({ request: outgoing, error }: ChannelMessage): void {
    const request = known.get(outgoing);
    // A handler may drop a body that it does not need.
    if (request?.status && textAt(error, "name") === "AbortError") return;
    endRequest(request, dig(outgoing, "aborted") ? GIVEN_UP : error);
  }

  for (const [name, listener] of Object.entries({
    "undici:client:beforeConnect": () => openedConnection.add(currentAttempt() ?? {}),
    "undici:request:create": onStart,
    "undici:request:headers": onResponse,
    "undici:request:error": onError,
    "http.client.request.created": onStart,
    "http.client.request.start": onStart,
    "http.client.response.finish": onResponse,
    "http.client.request.error": onError,
  })) {
    // Node takes a throw from a subscriber for an uncaught exception.
    channels?.subscribe(name, (message) => safely(() => listener(message)));
  }
  return true;
}

/**
 * A request that waited for a full undici pool is announced in the context of the connection that came free.
 * Its own call is unknown, so it is skipped. Only the stack shows that it was queued.
 */
function leavesQueue(): boolean {
  const trace = { stack: "" };
  (Error as { captureStackTrace?(target: object, above: unknown): void }).captureStackTrace?.(trace, safely);
  return trace.stack.includes("onDrain");
}
