// What a call's requests say about its outcome.
import type { Call } from "../call/call.ts";
import { diagnose } from "../failure/classify.ts";
import type { Diagnosis } from "../failure/diagnosis.ts";
import { kindOfResponse, waitAskedFor } from "../failure/responses.ts";
import { dig } from "../fields.ts";
import { now } from "../process/host.ts";
import type { UpstreamRequest } from "./record.ts";
import { catchUpWith } from "./requests.ts";

export const NOTE_PREFIX = "Note from mcp-harden:";

const TOKEN_PATH = /^[^?]*(?:token|\/(?:access_tokens|login|o?auth2?|authenticate))\/?(?:\?|$)/i;

/** Gives a failure the kind and the wait that the call's requests show. */
export function explainByRequests(call: Call, diagnosis: Diagnosis): Diagnosis {
  const requests = call.upstream?.requests;
  if (!requests) return diagnosis;
  requests.forEach(catchUpWith);
  const waits = requests.map(({ response, status, endedAt = 0 }) => {
    const waitMs = waitAskedFor(status, dig(response, "headers"));
    return waitMs === undefined ? 0 : waitMs - (now() - endedAt);
  });
  const waitMs = Math.max(diagnosis.waitMs ?? 0, ...waits) || undefined;
  return { ...diagnosis, ...causeAmongRequests(call, diagnosis), waitMs };
}

/** Only the last request can be the cause: the handler carried on after any earlier one. */
function causeAmongRequests(call: Call, diagnosis: Diagnosis): Partial<Diagnosis> | undefined {
  const { certain, name, message, status: ownStatus } = diagnosis;
  const last = call.upstream?.lastEnded?.attempt === call.attempt ? call.upstream?.lastEnded : undefined;
  const status = last?.status ?? 0;
  // An error page that was parsed as JSON looks like a bug, but is none.
  if (certain && status !== ownStatus && !(name === "SyntaxError" && last?.failed)) return undefined;

  // Some clients stop waiting for a request, and leave it open.
  if (openRequest(call) && /time.?out|timed out/i.test(message)) return { kind: "timeout" };
  if (last?.error) {
    const { kind, code } = diagnose(last.error);
    return { kind: kind === "timeout" ? kind : "connection", code };
  }
  const kind = kindOfResponse(status, dig(last?.response, "headers"), `${name} ${message}`);
  if (kind) return { kind, status };
  return status >= 400 && !certain ? { kind: "rejected", status } : undefined;
}

/** The latest request of this attempt that has no answer yet. */
export function openRequest(call: Call): UpstreamRequest | undefined {
  return requestsOfAttempt(call)
    .filter(({ endedAt }) => endedAt === undefined)
    .pop();
}

export function clientRetried(call: Call): boolean {
  return requestsOfAttempt(call).some(({ isRepeat }) => isRepeat);
}

/** Whether a service accepted a write from this attempt. */
export function landedWrite(call: Call): boolean {
  const wasAccepted = ({ endedAt, failed, status = 0 }: UpstreamRequest): boolean =>
    endedAt !== undefined && !failed && status < 400;
  return requestsOfAttempt(call).some((request) => isWrite(request) && wasAccepted(request));
}

/** Whether the call sent a write that was not plainly turned down. */
export function mayHaveWritten({ upstream }: Call): boolean {
  const wasRefused = ({ status = 0 }: UpstreamRequest): boolean => status >= 400 && status < 500;
  return !!upstream?.requests.some((request) => isWrite(request) && !wasRefused(request));
}

/** The note for a success that none of its requests can account for. */
export function noteOnRequests(call: Call): string | undefined {
  const record = call.upstream;
  record?.requests.forEach(catchUpWith);
  if (!record?.lastFailed || (record.sent > record.requests.length && record.failed < record.sent))
    return undefined;
  const requests = requestsOfAttempt(call);
  // A token or a redirect only leads to the request behind it.
  const leadsOn = ({ status = 0, path = "" }: UpstreamRequest, index: number): boolean =>
    index < requests.length - 1 && ([301, 302, 307, 308].includes(status) || TOKEN_PATH.test(path));
  const real = requests.filter((request, index) => request.failed || !leadsOn(request, index));
  if (real.length === 0 || !real.every(({ failed }) => failed)) return undefined;

  const { status, error } = record.lastFailed;
  const { kind, code } = diagnose(error);
  const how = !error ? `HTTP ${status}` : kind === "timeout" ? "a timeout" : (code ?? "no connection");
  const what = real.length > 1 ? "every request" : "the only request";
  return `${NOTE_PREFIX} ${what} that this call made to another service failed (${how}). The result above may be incomplete or wrong, though other work may have succeeded.`;
}

function requestsOfAttempt(call: Call): UpstreamRequest[] {
  return call.upstream?.requests.filter(({ attempt }) => attempt === call.attempt) ?? [];
}

function isWrite({ method, path = "", changesNothing }: UpstreamRequest): boolean {
  return !changesNothing && !/^(?:GET|HEAD|OPTIONS)$/.test(method) && !TOKEN_PATH.test(path);
}
