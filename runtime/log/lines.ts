// Building the log's events. None of these functions throws.
import type { Attempt, Call } from "../call/call.ts";
import { diagnose } from "../failure/classify.ts";
import { textAt } from "../fields.ts";
import { now } from "../process/host.ts";
import { openRequest } from "../upstream/findings.ts";
import type { LogEvent, LoggedUpstream, Outcome } from "./events.ts";
import { loggedError } from "./logged-error.ts";
import { cutText, loggedArguments, loggedName } from "./shapes.ts";
import { stdioState, writeEvent } from "./sinks.ts";
import { guarded } from "./guard.ts";

const OUTCOME_LEVELS = { succeeded: "info", cancelled: "info", retried: "warn", failed: "error" } as const;

export function logToolCall(call: Call, outcome: Outcome): void {
  const { resultBytes, reconnected, unknownArgs = [] } = call.logged;
  const diagnosis = outcome === "failed" || outcome === "retried" ? call.failure?.diagnosis : undefined;
  logEvent(OUTCOME_LEVELS[outcome], "tool_call", call, () => ({
    args: loggedArguments(call),
    outcome,
    attempts: call.attempts,
    latencyMs: inTenths(now() - call.startedAt),
    resultBytes,
    upstream: loggedUpstream(call),
    reconnected,
    unknownArgs:
      unknownArgs.length > 0
        ? unknownArgs.slice(0, 5).map((name) => loggedName(call, name, false))
        : undefined,
    error: diagnosis && loggedError(diagnosis, call, outcome === "failed" ? 1500 : 150),
  }));
}

export function logSlowCall(call: Call): void {
  if (call.logged.slow) return;
  call.logged.slow = true;
  logEvent("warn", "slow_call", call, () => ({
    args: loggedArguments(call),
    latencyMs: inTenths(now() - call.startedAt),
    upstream: loggedUpstream(call),
  }));
}

/** Logs an error that no reply tells of, so always with its stack. */
export function logUncaught(event: "stray_error" | "fatal", call: Call | undefined, error: unknown): void {
  const diagnosis = diagnose(error);
  if (event === "fatal") diagnosis.kind = "fatal";
  logEvent(event === "fatal" ? "fatal" : "error", event, call, () => ({
    error: loggedError(diagnosis, call, 1500, true),
  }));
}

export function logReconnect(
  attempt: Attempt | undefined,
  {
    error,
    ...report
  }: { client: string; outcome: "succeeded" | "failed"; latencyMs: number; error?: unknown },
): void {
  logEvent("warn", "reconnect", attempt?.call, () => ({
    ...report,
    latencyMs: inTenths(report.latencyMs),
    error: error === undefined ? undefined : loggedError(diagnose(error), attempt?.call, 1500),
  }));
}

export function logEvent(
  level: LogEvent["level"],
  event: LogEvent["event"],
  call?: Call,
  fields?: () => object,
): void {
  guarded(() => {
    const server = call?.owner.server ?? stdioState.server;
    const tool = call && loggedName(call, call.tool, call.definition !== undefined);
    const head = { time: new Date().toISOString(), level, event, id: call?.id, server: server?.name, tool };
    writeEvent(Object.assign(head, fields?.()) as LogEvent, server, call?.owner.hasClient);
  });
}

function inTenths(ms: number): number {
  return Math.round(ms * 10) / 10;
}

function loggedUpstream(call: Call): LoggedUpstream | undefined {
  if (!call.upstream) return undefined;
  const { sent, failed, requests, lastFailed, noted } = call.upstream;
  const { method = "", host = "", status, error } = lastFailed ?? requests[requests.length - 1] ?? {};
  // The code of an aborted fetch is only a number.
  const code = error ? (textAt(error, "code") ?? textAt(error, "name")) : undefined;
  const open = openRequest(call);
  const last = { method, host: cutText(host, 100), status, code };
  return {
    sent,
    failed,
    last,
    noted,
    waitingFor: open && { method: open.method, host: cutText(open.host, 100) },
  };
}
