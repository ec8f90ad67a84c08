// The log's format: one of these, as a line of JSON. Fields may be added, but never renamed or removed,
// because stored logs are read by later releases.

export const ERROR_KINDS = [
  "connection",
  "timeout",
  "rate_limit",
  "auth",
  "invalid_argument",
  "rejected",
  "internal",
  "fatal",
] as const;

export type ErrorKind = (typeof ERROR_KINDS)[number];

export type Outcome = "succeeded" | "failed" | "retried" | "cancelled";

/** One wrong argument of a call. */
export interface ParamProblem {
  /** Such as `edits[0].oldText`. */
  path: string;
  expected: string;
  /** Such as `string "ten"`, or `nothing`. */
  received: string;
  /** The declared name that was probably meant. */
  suggestion?: string;
}

export interface LoggedError {
  kind: ErrorKind;
  name?: string | undefined;
  code?: string | number | undefined;
  status?: number | undefined;
  message: string;
  params?: ParamProblem[] | undefined;
  cause?: string | undefined;
  stack?: string | undefined;
}

export interface LoggedUpstream {
  sent: number;
  failed: number;
  /** The latest request that failed or, if none did, the latest. */
  last: { method: string; host: string; status?: number | undefined; code?: string | undefined };
  noted?: boolean | undefined;
  waitingFor?: { method: string; host: string } | undefined;
}

interface CallFields {
  /** The same in every line about one call. */
  id: string;
  tool: string;
  args?: unknown;
  latencyMs: number;
  upstream?: LoggedUpstream;
}

interface ToolCallFields extends CallFields {
  outcome: Outcome;
  /** How often the handler ran; 0 when the call was refused first. */
  attempts: number;
  resultBytes?: number;
  reconnected?: string[];
  unknownArgs?: string[];
  error?: LoggedError;
}

export type LogEvent = {
  /** ISO 8601, in UTC. */
  time: string;
  level: "info" | "warn" | "error" | "fatal";
  id?: string;
  server?: string;
  tool?: string;
} & (
  | ({ event: "tool_call" } & ToolCallFields)
  | ({ event: "slow_call" } & CallFields)
  | { event: "stray_error" | "fatal"; error: LoggedError }
  | {
      event: "reconnect";
      client: string;
      outcome: "succeeded" | "failed";
      latencyMs: number;
      error?: LoggedError;
    }
  | { event: "dropped"; count: number }
  | { event: "orphaned" }
);
