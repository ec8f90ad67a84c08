// One timer for each call: first for the `slow_call` line, then for the deadline.
import { optionOf, type Call } from "./call.ts";
import { problemOf } from "./diagnose.ts";
import { environment } from "./environment.ts";
import { host, now } from "./host.ts";
import { logSlowCall } from "./log.ts";
import { runReconnectHook } from "./reconnect-hook.ts";
import { interruptCall } from "./reply.ts";
import { timeoutError } from "./time-limit.ts";

const SLOW_CALL_MS = 30_000;
/** A longer delay overflows, and fires at once. */
const MAX_TIMER_MS = 2 ** 30;

function timeLimitOf(call: Call): number {
  return (optionOf(call, "timeoutMs") ?? environment(call.startedAt).timeoutMs) || Infinity;
}

/** When the call's time is up, if it makes no more progress. */
export function deadlineOf(call: Call): number {
  return call.progressAt + timeLimitOf(call);
}

/** Starts the timer, or starts it again after the call's options have changed. */
export function watchDeadline(call: Call): void {
  if (call.ended) return;
  if (call.timer) host.clearTimeout(call.timer);
  wakeAfter(call, call.startedAt, Math.min(timeLimitOf(call), SLOW_CALL_MS));
}

function wakeAfter(call: Call, from: number, ms: number): void {
  call.timer = host.setTimeout(() => checkDeadline(call, from + ms), ms);
  // A server whose client has gone should be free to exit.
  if (call.hasClient) call.timer.unref?.();
}

function checkDeadline(call: Call, due: number): void {
  // A timer can fire a moment before the clock says that it should.
  const time = Math.max(now(), due);
  const slowAt = call.startedAt + SLOW_CALL_MS;
  // Waiting for the user or the model is no hang, and such a request has a time limit of its own.
  if (call.questions?.size) call.progressAt = time;
  const deadline = deadlineOf(call);
  if (time < deadline) {
    if (time >= slowAt) logSlowCall(call);
    const next = Math.min(deadline, time < slowAt ? slowAt : time + MAX_TIMER_MS);
    return wakeAfter(call, time, Math.ceil(next - time));
  }
  const message = `No result or progress in ${timeLimitOf(call)} ms.`;
  const problem = problemOf("timeout", message, message);
  interruptCall(call, problem, timeoutError(message));
  void runReconnectHook(call, problem, call.startedAt);
}
