// The record of one tool call, from its arrival to its log line.
import type { Diagnosis, Failure } from "../failure/diagnosis.ts";
import { now, type HostTimer } from "../process/host.ts";
import { shared } from "../shared.ts";
import type { HardenOptions, HardenServerOptions } from "./options.ts";
import type { UpstreamRecord } from "../upstream/record.ts";

/**
 *   waiting -> running -> returned -> ended
 *
 * A call waits until a hardened handler takes it, and has returned once that handler has a result. The
 * call's owner then sends the reply and ends it. A cancellation or an interruption ends it in any phase.
 */
type CallPhase = "waiting" | "running" | "returned" | "ended";

/** Whoever opened a call, and will send its reply: a hardened server's transport, or else `harden`. */
export interface CallOwner {
  readonly server?: ServerSettings;
  readonly requestId?: unknown;
  /** Whether the reply goes to this process's stdout. */
  readonly stdio?: boolean;
  /** False for a script or a test that awaits the handler itself. */
  readonly hasClient: boolean;
  /** Sets the call's `definition` from the server's own list. Returns a promise only if it has to ask. */
  lookUpTool?(): Promise<void> | undefined;
  /** Sends `reply` without waiting for the handler. */
  answerNow(reply: Failure, reason: Error): void;
}

export interface ServerSettings {
  readonly name: string | undefined;
  /** The SDK's low-level server. */
  readonly sdk: object;
  options: HardenServerOptions;
}

/** A tool, as `tools/list` gives it. */
export interface ToolDefinition {
  name: string;
  inputSchema?: unknown;
  outputSchema?: unknown;
  annotations?: { readOnlyHint?: unknown };
}

/** What a hardened handler brings to the call that it takes. */
export interface CallHandler {
  options: HardenOptions | undefined;
  /** Whether it got the whole request, with arguments that nothing has checked. */
  readonly dispatched: boolean;
  /** The SDK's context, which may hold the caller's credentials. */
  readonly extra: unknown;
  /** Aborts its signal, where the SDK will not. */
  readonly abort: ((reason: Error) => void) | undefined;
}

/** `finished` covers a return and a throw. After the other two, the handler may still be running. */
export type AttemptEnd = "finished" | "cancelled" | "timed_out";

/** One run of a handler. A retry is a new attempt; work left over from the old one keeps the old one. */
export interface Attempt {
  readonly call: Call;
  ended?: AttemptEnd;
  listeners?: ((end: AttemptEnd) => void)[];
  /** The last text given to `failure`, which unlike an object cannot be tagged with its error. */
  failedText?: { text: unknown; error: unknown };
}

/** A string or a number among a call's arguments, with the names that lead to it. */
export interface ArgumentValue {
  readonly value: string;
  readonly names: string[];
}

export interface Call {
  readonly id: string;
  readonly tool: string;
  readonly args: unknown;
  readonly startedAt: number;
  readonly owner: CallOwner;
  /** `questions` has the ids of unanswered elicitation and sampling requests, once there has been one. */
  readonly clock: {
    progressAt: number;
    progress?: number;
    questions?: Set<unknown>;
    timer?: HostTimer | undefined;
  };
  /** What only the log line needs. */
  readonly logged: {
    args?: unknown;
    values?: ArgumentValue[];
    unknownArgs?: string[];
    reconnected?: string[];
    resultBytes?: number;
    slow?: true;
  };
  phase: CallPhase;
  attempts: number;
  attempt?: Attempt;
  definition?: ToolDefinition | undefined;
  handler?: CallHandler;
  upstream?: UpstreamRecord;
  /** Why the latest failed attempt failed, and the reply if that was the last. */
  failure?: { diagnosis: Diagnosis; reply?: Failure } | undefined;
  /** What `reconnecting` needs the reply to tell. */
  lostState?: { message: string; onTold: () => void }[];
}

export const openCalls = shared("openCalls", () => new Set<Call>());

// Six characters in base 36. The random start keeps apart the ids of servers that share a log.
const callIds = shared("callIds", () => ({ next: 36 ** 5 + Math.floor(Math.random() * 9e8) }));

export function openCall(tool: string, args: unknown, owner: CallOwner): Call {
  const id = (callIds.next++).toString(36);
  const startedAt = now();
  const clock = { progressAt: startedAt };
  const call: Call = { id, tool, args, startedAt, owner, clock, logged: {}, phase: "waiting", attempts: 0 };
  openCalls.add(call);
  return call;
}

/** The precedence of options: the server's for this tool, then the handler's, then the server's for all. */
export function optionOf<Name extends keyof HardenOptions>(call: Call, name: Name): HardenOptions[Name] {
  const server = call.owner.server?.options;
  return server?.tools?.[call.tool]?.[name] ?? call.handler?.options?.[name] ?? server?.[name];
}

export function isReadOnly(call: Call): boolean {
  return call.definition?.annotations?.readOnlyHint === true;
}

/** Tells the call's log line that `client` has a new connection. */
export function noteReconnect(attempt: Attempt | undefined, client: string): void {
  const logged = attempt?.call.logged;
  if (logged && !logged.reconnected?.includes(client)) (logged.reconnected ??= []).push(client);
}

/** Makes the call fail with `message`, whatever its handler catches. `onTold` runs as that reply leaves. */
export function reportLostState(attempt: Attempt, message: string, onTold: () => void): void {
  (attempt.call.lostState ??= []).push({ message, onTold });
}
