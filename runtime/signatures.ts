// How failures look in Node, in HTTP clients and in the protocol.
import type { Delivery } from "./connection.ts";
import type { ErrorKind } from "./events.ts";

type Signature = [pattern: RegExp, kind: ErrorKind, delivery: Delivery];

/** Matched against an error's code, name and message, since a rethrow often keeps only the message. */
export const NETWORK_SIGNATURES: Signature[] = [
  [
    /\bE(?:CONNREFUSED|NOTFOUND|AI_AGAIN|HOSTUNREACH|NETUNREACH|HOSTDOWN|NETDOWN)\b/,
    "connection",
    "never_sent",
  ],
  [/\bUND_ERR_CONNECT_TIMEOUT\b|timeout exceeded when trying to connect/, "timeout", "never_sent"],
  [
    /\b(?:ETIMEDOUT|ESOCKETTIMEDOUT|ECONNABORTED|UND_ERR_\w{1,8}_TIMEOUT|PROTOCOL_SEQUENCE_TIMEOUT|(?:MongoOperation)?TimeoutError|AbortError|ERR_CANCELED|Query read timeout)\b|^-32001 /,
    "timeout",
    "may_have_run",
  ],
  [
    /\b(?:ECONNRESET|EPIPE|UND_ERR_SOCKET|ERR_STREAM_PREMATURE_CLOSE|socket hang up)\b|stream has been aborted|^-32000 .*Connection closed/,
    "connection",
    "may_have_run",
  ],
];

/** What `fetch` says of any network failure. Its cause, where there is one, says more. */
export const FETCH_FAILURE = /\bfetch failed$|\bFailed to fetch$|^Network connection lost/;

/** Where the errors of child processes and of the file system repeat what they were given. */
export const COMMAND_LINE = /^Command failed.*/;
export const QUOTED_PATH = /(?<=\bE[A-Z]+: [a-z -]+, [a-z]+ )'.*/;

/** For errors that keep nothing of a response but its status, as text. */
export const STATUS_IN_TEXT = /\b(?:HTTP|status|status code|API error)[ :(]{1,3}(429|50[234])\b/i;
export const STATUS_PHRASES: [RegExp, number][] = [
  [/\bToo Many Requests\b/, 429],
  [/\bBad Gateway\b/, 502],
  [/\bService Unavailable\b/, 503],
  [/\bGateway Time-?out\b/, 504],
];

export const STATUS_KINDS: Record<number, ErrorKind> = {
  408: "timeout",
  429: "rate_limit",
  502: "connection",
  503: "connection",
  504: "timeout",
};

/** The engine throws these classes, and so do authors. Only the wording tells the two apart. */
export const ENGINE_ERROR = /^(?:Type|Range|Syntax|URI)Error$/;
export const ENGINE_WORDING = new RegExp(
  [
    "^Cannot (?:read|set|destructure|assign to read only|add|create|(?:re)?define|delete) (?:propert|private)",
    "^Cannot (?:convert .{1,80} to (?:object|a BigInt|a number|a string|primitive value)$|mix BigInt|use 'in')",
    " is not (?:a function|(?:async )?iterable|a constructor|valid JSON)",
    "^Invalid (?:(?:array|string|typed array|array buffer) length|time value$|count value: |code point )",
    "^(?:Assignment to constant|Maximum call stack|Converting circular|Do not know how to|Reduce of empty)",
    "^(?:Class constructor|Right-hand side of|Illegal invocation|URI malformed|Body is unusable|Division by zero)",
    "^Unexpected end of JSON| JSON at position | incompatible receiver | called on n| digits argument must",
  ].join("|"),
);
/** Node's complaints about how its own functions were called. */
export const MISUSE_CODE =
  /^ERR_(?:INVALID_ARG_|INVALID_THIS|OUT_OF_RANGE|MISSING_ARGS|MODULE_NOT_FOUND|UNHANDLED_)/;

export const INVALID_PARAMS = -32602;
export const INTERNAL_ERROR = -32603;
export const URL_ELICITATION = -32042;

/** Whether a JSON-RPC error is meant for the client itself: an unknown tool, a URL to open, a capability. */
export function isProtocolSignal(code: unknown, message: string): boolean {
  if (code === -32601 || code === URL_ELICITATION || code === -32021) return true;
  return code === INVALID_PARAMS && /\bunknown tool\b|\btool\b.{0,140} (?:not found|disabled)/i.test(message);
}
