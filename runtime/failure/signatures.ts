// How failures look on an error: in Node, in drivers, in JavaScript engines and in the protocol.
import { isObject, textAt, type Fields } from "../fields.ts";
import type { ErrorKind } from "../log/events.ts";
import { shared } from "../shared.ts";

/** Tried on an error's code and name, and later on its message, since a rethrow may keep only that. */
export const OUTAGE_SIGNATURES: [RegExp, ErrorKind][] = [
  [
    /\bE(?:CONNRE(?:FUSED|SET)|NOTFOUND|AI_AGAIN|(?:HOST|NET)(?:UNREACH|DOWN)|PIPE)\b|UND_ERR_SOCKET|PREMATURE_CLOSE|CONNECTION_CLOSED|socket hang up|fetch failed$|^Network connection lost|-32000: Connection closed|Bad Gateway|Service Unavailable/,
    "connection",
  ],
  [
    /\bE(?:\w*TIMEDOUT|CONNABORTED)\b|_TIMEOUT\b|(?:Timeout|Abort)Error\b|ERR_CANCELED|^-32001 |^Query read timeout|^timeout exceeded when|Gateway Time/,
    "timeout",
  ],
  [/Too Many Requests/, "rate_limit"],
];
export const STATUS_IN_TEXT = /\b(?:HTTP|status|status code|API error)[ :(]{1,3}(401|429|5\d\d)\b/i;
export const GRPC_KINDS: Record<string, ErrorKind> = {
  1: "connection",
  4: "timeout",
  8: "rate_limit",
  14: "connection",
  16: "auth",
};

/** Many drivers' errors have no code and a plain name, so this is tried on "name code message". */
const LOST_IN_DRIVER =
  /^(?:Mongo(?:Network|TopologyClosed|ServerSelection|PoolCleared)|MaxRetriesPerRequest)|^\S+ (?:57P0[1235] |PROTOCOL_CONNECTION_LOST|ER_SERVER_SHUTDOWN|\S+ (?:Client .* not queryable|Can't add new command|The client is (?:closed|offline)$|WebSocket is not open|Connection terminated|Socket closed unexpectedly|Disconnects client|Connection is closed\.$))/;

/** Authors throw a `TypeError` too, and only the wording tells it from V8's or JavaScriptCore's. */
export const ENGINE_WORDING =
  /^Cannot (?:(?:read|set|destructure|assign to read only|add|create|(?:re)?define|delete) (?:propert|private)|convert .{1,80} to |mix BigInt|use 'in')| is not (?:a function|(?:async )?iterable|a constructor|valid JSON)|\(evaluating '|^Invalid (?:(?:typed )?array length|string length|time value$|Date$|mix of)|^(?:Assignment to constant|Attempted to assign|Array length must|Maximum call stack|Converting circular|Do not know how|[Rr]educe of empty|Class constructor|Right-hand side|Illegal invocation|URI malformed|Body is unusable|Spread syntax|Unexpected end of JSON|JSON Parse error|JSON\.stringify cannot)| JSON at position | incompatible receiver | called on n/;
/** Node's complaints about how its own functions were called. */
const MISUSE_CODE =
  /^ERR_(?:INVALID_ARG_|INVALID_THIS|OUT_OF_RANGE|MISSING_ARGS|MODULE_NOT_FOUND|UNHANDLED_)/;

export const INVALID_PARAMS = -32602;
export const INTERNAL_ERROR = -32603;
export const URL_ELICITATION = -32042;

const connectionErrors = shared("connectionErrors", () => new WeakSet<object>());

/** Makes `error` a failure of kind `connection`, also as another error's cause, without changing it. */
export function markConnectionError<Thrown>(error: Thrown): Thrown {
  if (isObject(error)) connectionErrors.add(error);
  return error;
}

/** Recognises how pg, mysql2, node-redis, ioredis, mongodb and ws say that a connection is gone. */
export function isLostConnection(error: unknown): boolean {
  if (!isObject(error)) return false;
  const text = `${textAt(error, "name")} ${textAt(error, "code")} ${textAt(error, "message")?.slice(0, 100)}`;
  return connectionErrors.has(error) || LOST_IN_DRIVER.test(text);
}

export function isBug(error: Fields): boolean {
  const name = textAt(error, "name") ?? "";
  if (name === "ReferenceError" || error["generatedMessage"] === true) return true;
  if (MISUSE_CODE.test(textAt(error, "code") ?? "")) return true;
  return /^(?:Type|Range|Syntax|URI)Error$/.test(name) && ENGINE_WORDING.test(textAt(error, "message") ?? "");
}

/** The issues of a zod error, of version 3 or 4. */
export function issuesOf(error: unknown): Fields[] | undefined {
  const issues = textAt(error, "name")?.endsWith("ZodError") && (error as Fields)["issues"];
  return Array.isArray(issues) ? issues : undefined;
}

/** Whether an error is meant for the client itself: an unknown tool, a URL to open, a missing capability. */
export function isProtocolError(error: unknown): boolean {
  if (!isObject(error)) return false;
  const { code } = error;
  if (code === -32601 || code === -32021 || code === URL_ELICITATION) return true;
  if (code !== INVALID_PARAMS) return error.constructor?.name === "InputRequiredSignal";
  return /\bunknown tool\b|\btool\b.{0,140} (?:not found|disabled)/i.test(textAt(error, "message") ?? "");
}
