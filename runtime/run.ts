// Running a handler for one call: its attempts, and what becomes of each. The healthy path uses callbacks,
// since before Node 24 every promise is paid for in AsyncLocalStorage.
import { endAttempt, newAttempt, runIn, type Attempt } from "./attempt.ts";
import { blameArguments, refusalOf } from "./blame.ts";
import { endCall, optionOf, type Call } from "./call.ts";
import { watchCancellation } from "./context.ts";
import { diagnose, isSignal, type Diagnosis } from "./diagnose.ts";
import { processState, stopProcess } from "./fatal.ts";
import { dig, textAt } from "./fields.ts";
import { host, now } from "./host.ts";
import type { Invocation } from "./invocation.ts";
import { runReconnectHook } from "./reconnect-hook.ts";
import { errorResult, failWith } from "./reply.ts";
import { noteIfEmpty, reportedFailure, resultDefect } from "./result.ts";
import { fingerprintOf, isTransient, retriesAllowed, retryDelay } from "./retry.ts";
import { errorSaying } from "./rethrow.ts";

export interface HandlerRun {
  readonly call: Call;
  readonly invocation: Invocation;
  readonly invoke: () => unknown;
  /** Whether the result goes straight to the SDK, with no tapped transport to judge it. */
  readonly judgesResult: boolean;
  readonly resolve: (result: unknown) => void;
  readonly reject: (error: unknown) => void;
  attemptStartedAt: number;
  fingerprint?: string | undefined;
  thrown?: unknown;
  /** Whether the latest attempt ended with a result. */
  returned?: boolean;
}

export function startRun(run: HandlerRun): void {
  const { call } = run;
  const defining = call.definition ? undefined : call.link?.define();
  if (defining) void defining.then(() => admit(run));
  else admit(run);
}

function admit(run: HandlerRun): void {
  const { call } = run;
  const refusal = processState.stopping ?? refusalOf(call, run.invocation.args);
  // Another server's schema is reason to look, but never to refuse.
  const confirming = refusal && call.link?.borrowed ? call.link.define() : undefined;
  if (confirming) void confirming.then(() => admit(run));
  else if (refusal) conclude(run, refusal);
  else runAttempt(run);
}

function runAttempt(run: HandlerRun): void {
  const { call } = run;
  const { signal } = run.invocation;
  if (signal?.aborted) endCall(call, "cancelled");
  if (call.ended) return deliverFailure(run);

  const attempt = call.attempt && !call.attempt.ended ? call.attempt : (call.attempt = newAttempt(call));
  run.returned = false;
  run.attemptStartedAt = call.attempts++ === 0 ? call.startedAt : now();
  if (retriesAllowed(call) > 0) run.fingerprint ??= fingerprintOf(run.invocation.args);
  if (signal && !call.link?.stdio) watchCancellation(attempt, signal);
  try {
    Promise.resolve(runIn(attempt, run.invoke)).then(
      (result) => handleResult(run, attempt, result),
      (error) => handleThrow(run, attempt, error),
    );
  } catch (error) {
    handleThrow(run, attempt, error);
  }
}

function handleResult(run: HandlerRun, attempt: Attempt, result: unknown): void {
  const { call } = run;
  run.returned = true;
  try {
    call.gaveContent = dig(result, "content") !== undefined;
    const problem =
      reportedFailure(call, result, attempt) ?? (run.judgesResult ? resultDefect(call, result) : undefined);
    if (problem) return handleFailure(run, attempt, problem, dig(result, "_meta"));
    run.resolve(run.judgesResult ? noteIfEmpty(result) : result);
  } catch (error) {
    return handleThrow(run, attempt, error);
  }
  call.running = false;
  endAttempt(attempt, "finished");
  if (!call.link) endCall(call, "succeeded");
}

function handleThrow(run: HandlerRun, attempt: Attempt, error: unknown): void {
  const problem = diagnose(error);
  run.thrown = error;
  if (!isSignal(error, run.call.secrets)) return handleFailure(run, attempt, problem);
  run.call.running = false;
  endCall(run.call, { ...problem, kind: "rejected" });
  run.reject(error);
}

function handleFailure(run: HandlerRun, attempt: Attempt, problem: Diagnosis, meta?: unknown): void {
  const { call } = run;
  // A handler that honours its signal fails on purpose.
  if (run.invocation.signal?.aborted) endCall(call, "cancelled");
  endAttempt(attempt, "finished");

  if (problem.kind === "fatal") stopProcess(problem.source, call);
  if (call.ended) deliverFailure(run);
  else if (isTransient(problem) || call.link?.borrowed) void recover(run, problem, meta);
  else conclude(run, explained(call, problem), meta);
}

async function recover(run: HandlerRun, problem: Diagnosis, meta: unknown): Promise<void> {
  const { call } = run;
  // Only this server's own hints can make a retry safe.
  if (isTransient(problem) || explained(call, problem) !== problem) await call.link?.define();
  if (!isTransient(problem)) return conclude(run, explained(call, problem), meta);

  await runReconnectHook(call, problem, run.attemptStartedAt);
  const changed = run.fingerprint !== undefined && run.fingerprint !== fingerprintOf(run.invocation.args);
  const delay = call.ended || changed ? undefined : retryDelay(call, problem, run.attemptStartedAt);
  if (delay === undefined) return conclude(run, problem, meta);
  call.problem = problem;
  host.setTimeout(() => runAttempt(run), delay);
}

function explained(call: Call, problem: Diagnosis): Diagnosis {
  try {
    return blameArguments(call, problem);
  } catch {
    // An error that only looks like one of zod's.
    return { ...problem, kind: "internal", stack: textAt(problem.source, "stack") };
  }
}

function conclude(run: HandlerRun, problem: Diagnosis, meta?: unknown): void {
  const { call } = run;
  if (!call.ended) failWith(call, problem);
  // A tapped transport logs the call itself, when it sees what was really sent.
  if (!call.link) endCall(call, problem);
  deliverFailure(run, meta);
}

function deliverFailure(run: HandlerRun, meta?: unknown): void {
  run.call.running = false;
  settleAsFailure(run, meta);
}

/** Settles the wrapper's promise. The handler itself may still be running. */
export function settleAsFailure(
  { call, resolve, reject, thrown, returned }: HandlerRun,
  meta?: unknown,
): void {
  const text = call.reply ?? "The call was cancelled.";
  const rethrow = optionOf(call, "rethrow");
  if (rethrow === "thrown" ? !returned : rethrow) reject(errorSaying(call, text, thrown));
  else resolve(errorResult(call, text, meta));
}
