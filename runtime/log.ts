// Building log lines. They are joined as text, because that is on the path of every call.
import type { Attempt } from "./attempt.ts";
import { boundedJson } from "./bounded-json.ts";
import type { Call } from "./call.ts";
import { diagnose, type Diagnosis } from "./diagnose.ts";
import { environment } from "./environment.ts";
import { completeSecrets } from "./error-secrets.ts";
import type { LogEvent, Outcome } from "./events.ts";
import { dig } from "./fields.ts";
import { now } from "./host.ts";
import { appendToFile } from "./log-file.ts";
import type { LogSink } from "./options.ts";
import type { Secrets } from "./redact.ts";
import { writeLastWords, writeLine } from "./stderr.ts";

type Level = LogEvent["level"];

const OUTCOME_LEVELS = { succeeded: "info", cancelled: "info", retried: "warn", failed: "error" } as const;

const PLAIN_NAME = /^[\w.-]{1,128}$/;

// With the limits on the other fields, these keep a line within 2 KB on success and 8 KB on failure.
const RETRIED_ERROR_BYTES = 260;
const ERROR_BYTES = 6000;

export function logToolCall(call: Call, outcome: Outcome, problem: Diagnosis | undefined): void {
  let fields = `,"args":${call.argsJson},"outcome":"${outcome}","attempts":${call.attempts}`;
  fields += latencyField(now() - call.startedAt);
  if (call.reconnected) fields += logField("reconnected", call.reconnected, 100, call);
  if (call.unknownArgs) fields += logField("unknownArgs", call.unknownArgs, 200, call);
  if (problem) fields += errorField(problem, call, outcome === "failed" ? ERROR_BYTES : RETRIED_ERROR_BYTES);
  writeEvent(OUTCOME_LEVELS[outcome], "tool_call", call, fields);
}

export function logSlowCall(call: Call): void {
  if (call.slow) return;
  call.slow = true;
  writeEvent("warn", "slow_call", call, `,"args":${call.argsJson}${latencyField(now() - call.startedAt)}`);
}

/** Logs an error that no reply tells of, so always with its stack. */
export function logUncaught(event: "stray_error" | "fatal", call: Call | undefined, error: unknown): void {
  const problem = diagnose(error, true);
  if (event === "fatal") problem.kind = "fatal";
  writeEvent(event === "fatal" ? "fatal" : "error", event, call, errorField(problem, call));
}

export function logReconnect(
  attempt: Attempt | undefined,
  report: { client: string; outcome: "succeeded" | "failed"; latencyMs: number; error?: unknown },
): void {
  const call = attempt?.call;
  let fields = `${logField("client", report.client, 100, call)},"outcome":"${report.outcome}"`;
  fields += latencyField(report.latencyMs);
  if (report.error !== undefined) fields += errorField(diagnose(report.error), call);
  writeEvent("warn", "reconnect", call, fields);
}

function latencyField(ms: number): string {
  const tenths = Math.round(ms * 10);
  return `,"latencyMs":${Math.floor(tenths / 10)}.${tenths % 10}`;
}

function errorField(problem: Diagnosis, call: Call | undefined, maxBytes = ERROR_BYTES): string {
  if (call) completeSecrets(call, problem);
  const { kind, name, code, status, message, params, cause, stack } = problem;
  return logField("error", { kind, name, code, status, message, params, cause, stack }, maxBytes, call);
}

function logField(name: string, value: unknown, maxBytes: number, call: Call | undefined): string {
  const secrets: Secrets = call?.secrets ?? {
    known: environment().secrets,
    found: undefined,
    rules: undefined,
  };
  return `,"${name}":${boundedJson(value, maxBytes, secrets)}`;
}

function callFields(call: Call): string {
  const server = call.link?.server;
  if (server) server.logField ??= server.name === undefined ? "" : logField("server", server.name, 100, call);
  // A name that the server itself lists is no secret. Any other is the client's text.
  const listed = call.definition !== undefined && PLAIN_NAME.test(call.tool);
  const tool = listed ? `,"tool":"${call.tool}"` : logField("tool", call.tool, 180, call);
  return `,"id":"${call.id}"${server?.logField ?? ""}${tool}`;
}

let clockSecond = 0;
let clockPrefix = "";

/** As `toISOString`, which takes as long as the rest of the line. */
function timestamp(): string {
  const time = Date.now();
  const ms = time % 1000;
  if (time - ms !== clockSecond) {
    clockSecond = time - ms;
    clockPrefix = new Date(time).toISOString().slice(0, -4);
  }
  return `${clockPrefix}${ms < 10 ? "00" : ms < 100 ? "0" : ""}${ms}Z`;
}

function writeEvent(level: Level, event: LogEvent["event"], call: Call | undefined, fields: string): void {
  const line = `{"time":"${timestamp()}","level":"${level}","event":"${event}"${call ? callFields(call) : ""}${fields}}\n`;
  const sink = call?.link?.server.options.log;
  const target = environment(call?.startedAt).log;
  const written = sink
    ? writeToSink(sink, line)
    : target === "off" || (target !== "stderr" && appendToFile(target, line));
  // Wherever the log goes, the host's own record should say why the server exited.
  if (level === "fatal") writeLastWords(line);
  else if (!written) writeLine(line);
}

/** Returns false if the sink threw. */
function writeToSink(sink: LogSink, line: string): boolean {
  try {
    const event = JSON.parse(line) as LogEvent;
    // A logger adds its own time and level.
    const { time, level, ...rest } = event;
    const result =
      typeof sink === "function"
        ? sink({ time, level, ...rest })
        : sink[level === "fatal" ? "error" : level](rest);
    if (dig(result, "then")) Promise.resolve(result).catch(() => writeLine(line));
    return true;
  } catch {
    return false;
  }
}
