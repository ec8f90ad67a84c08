// The record of one tool call, from its arrival to its log line.
import { endAttempt, type Attempt, type AttemptEnd } from "./attempt.ts";
import { argumentsJson } from "./bounded-json.ts";
import type { Diagnosis } from "./diagnose.ts";
import { environment } from "./environment.ts";
import { host, now, type HostTimer } from "./host.ts";
import { logToolCall } from "./log.ts";
import type { HardenOptions, HardenServerOptions } from "./options.ts";
import type { Secrets } from "./redact.ts";
import { shared } from "./shared.ts";

/** A tool, as `tools/list` gives it. */
export interface ToolDefinition {
  name: string;
  inputSchema?: unknown;
  annotations?: { readOnlyHint?: unknown; idempotentHint?: unknown };
}

export interface ServerSettings {
  readonly name: string | undefined;
  options: HardenServerOptions;
  /** The name as it stands in every log line. */
  logField?: string;
}

/** What a call has when it came through the transport of a hardened server. */
export interface CallLink {
  readonly server: ServerSettings;
  readonly requestId: unknown;
  /** Whether the transport tells of every cancellation, so that no signal needs watching. */
  readonly stdio: boolean;
  /** Sets the call's `definition` from this server's own list, unless that has been done. */
  define(): Promise<void> | undefined;
  /** Whether `definition` comes from an earlier server of the same name, and needs confirming. */
  borrowed: boolean;
  /** Answers the client without waiting for the handler, and has the SDK abort its signal. */
  answer(text: string): void;
}

export interface Call {
  readonly id: string;
  readonly tool: string;
  readonly args: unknown;
  /** Taken on arrival, since a handler may change its arguments. */
  readonly argsJson: string;
  readonly secrets: Secrets;
  readonly startedAt: number;
  link: CallLink | undefined;
  /** Whether it came from a client, and not from a script or a test that awaits the handler itself. */
  hasClient: boolean;
  definition: ToolDefinition | undefined;
  /** The handler's own. */
  options: HardenOptions | undefined;
  /** Whether the handler got the whole request, with arguments that nothing has checked. */
  dispatched: boolean;
  /** Whether a hardened handler has taken the call. */
  taken: boolean;
  /** Whether that handler is at work. Any that it calls in turn is then part of it. */
  running: boolean;
  attempts: number;
  attempt: Attempt | undefined;
  progressAt: number;
  /** The ids of its unanswered elicitation and sampling requests. Undefined until it makes one. */
  questions: Set<unknown> | undefined;
  timer: HostTimer | undefined;
  /** Whether it has had its `slow_call` line. */
  slow?: boolean;
  /** Whether the handler's result had `content`. The SDK adds an empty one to any that has none. */
  gaveContent: boolean;
  unknownArgs: string[] | undefined;
  reconnected: string[] | undefined;
  /** Why the last failed attempt failed. */
  problem: Diagnosis | undefined;
  /** The text of the error reply, once there is one. */
  reply: string | undefined;
  /** Ends the wait for the handler. */
  abandon: ((reason: Error) => void) | undefined;
  ended: boolean;
}

export const openCalls = shared("openCalls", () => new Set<Call>());

// Six characters in base 36. The random start keeps apart the ids of servers that share a log.
const callIds = shared("callIds", () => ({ next: 36 ** 5 + Math.floor(Math.random() * 9e8) }));

export function openCall(tool: string, args: unknown, server?: ServerSettings): Call {
  const startedAt = now();
  const secrets = { known: environment(startedAt).secrets, found: undefined, rules: server?.options.redact };
  const call: Call = {
    id: (callIds.next++).toString(36),
    tool,
    args,
    argsJson: argumentsJson(args, secrets),
    secrets,
    startedAt,
    link: undefined,
    hasClient: server !== undefined,
    definition: undefined,
    options: undefined,
    dispatched: false,
    taken: false,
    running: false,
    attempts: 0,
    attempt: undefined,
    progressAt: startedAt,
    questions: undefined,
    timer: undefined,
    gaveContent: false,
    unknownArgs: undefined,
    reconnected: undefined,
    problem: undefined,
    reply: undefined,
    abandon: undefined,
    ended: false,
  };
  openCalls.add(call);
  return call;
}

export function optionOf<Name extends keyof HardenOptions>(call: Call, name: Name): HardenOptions[Name] {
  const server = call.link?.server.options;
  return server?.tools?.[call.tool]?.[name] ?? call.options?.[name] ?? server?.[name];
}

/** Writes the call's one log line. Whichever of its possible ends comes first counts. */
export function endCall(
  call: Call,
  result: "succeeded" | "cancelled" | Diagnosis,
  end: AttemptEnd = "finished",
): void {
  if (call.ended) return;
  call.ended = true;
  openCalls.delete(call);
  host.clearTimeout(call.timer);
  // Every socket and write that the call made still refers to it, and must not keep its handler's data.
  call.timer = call.abandon = undefined;
  if (call.attempt) endAttempt(call.attempt, result === "cancelled" ? result : end);

  if (typeof result !== "string") logToolCall(call, "failed", result);
  else if (result === "succeeded" && call.problem && call.attempts > 1)
    logToolCall(call, "retried", call.problem);
  else logToolCall(call, result, undefined);
}
