// The log's format: one of these, as a line of JSON. Fields may be added, but never renamed or removed,
// because stored logs are read by later releases.

export type ErrorKind =
  "connection" | "timeout" | "rate_limit" | "invalid_argument" | "rejected" | "internal" | "fatal";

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
  name?: string;
  code?: string | number;
  /** An upstream HTTP status. */
  status?: number;
  message: string;
  /** For `internal` and `fatal`, and in `stray_error`. */
  stack?: string;
  /** The chain of causes, as `Name: message`, joined by ` <- `. */
  cause?: string;
  /** For `invalid_argument`. */
  params?: ParamProblem[];
}

interface EventBase {
  /** ISO 8601, in UTC. */
  time: string;
  level: "info" | "warn" | "error" | "fatal";
}

interface CallFields {
  /** The same in every line about one call. */
  id: string;
  server?: string;
  tool: string;
}

/** The end of a call: exactly one for each. */
export interface ToolCallEvent extends EventBase, CallFields {
  event: "tool_call";
  /** As the client sent them, redacted. Long or deep values are cut, with `…` in their place. */
  args?: unknown;
  outcome: Outcome;
  /** How often the handler ran; 0 when the call was refused first. */
  attempts: number;
  latencyMs: number;
  reconnected?: string[];
  unknownArgs?: string[];
  /** Why it failed or, for `retried`, why the last attempt but one did. */
  error?: LoggedError;
}

/** A call that is still running after 30 s, or a second after the client closed stdin. */
export interface SlowCallEvent extends EventBase, CallFields {
  event: "slow_call";
  args?: unknown;
  latencyMs: number;
}

/** A rejection that a call left behind and nothing handled. */
export interface StrayErrorEvent extends EventBase, CallFields {
  event: "stray_error";
  error: LoggedError;
}

/** One try at replacing a client. It has a call's fields when a call set it off. */
export interface ReconnectEvent extends EventBase, Partial<CallFields> {
  event: "reconnect";
  /** Such as `pg.Client`. */
  client: string;
  outcome: "succeeded" | "failed";
  latencyMs: number;
  /** Why it failed, or why the old client was given up. */
  error?: LoggedError;
}

/** Lines that the log could not take since the last such event. */
export interface DroppedEvent extends EventBase {
  event: "dropped";
  count: number;
}

/** The process is about to exit with code 1. */
export interface FatalEvent extends EventBase, Partial<CallFields> {
  event: "fatal";
  error: LoggedError;
}

export type LogEvent =
  ToolCallEvent | SlowCallEvent | StrayErrorEvent | ReconnectEvent | DroppedEvent | FatalEvent;
