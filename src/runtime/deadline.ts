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
const MAX_TIMER_MS = 2 ** 31 - 1;

function timeLimitOf(call: Call): number {
  return (optionOf(call, "timeoutMs") ?? environment(call.startedAt).timeoutMs) || Infinity;
}

/** How long the call has, if it makes no more progress. */
export function timeLeft(call: Call): number {
  return call.progressAt + timeLimitOf(call) - now();
}

/** Starts the timer, or starts it again after the call's options have changed. */
export function watchDeadline(call: Call): void {
  if (call.timer) host.clearTimeout(call.timer);
  wakeAfter(call, Math.min(timeLimitOf(call), SLOW_CALL_MS), false);
}

function wakeAfter(call: Call, ms: number, loggedSlow: boolean): void {
  call.timer = host.setTimeout(() => checkDeadline(call, loggedSlow), ms);
  // A server whose client has gone should be free to exit.
  if (call.link) call.timer.unref?.();
}

function checkDeadline(call: Call, loggedSlow: boolean): void {
  const untilSlow = call.startedAt + SLOW_CALL_MS - now();
  const left = timeLeft(call);
  if (left > 0) {
    const slow = untilSlow <= 0;
    if (slow && !loggedSlow) logSlowCall(call);
    return wakeAfter(call, Math.ceil(Math.min(left, slow ? MAX_TIMER_MS : untilSlow)), slow);
  }
  const message = `No result or progress in ${timeLimitOf(call)} ms.`;
  const problem = problemOf("timeout", message, message);
  interruptCall(call, problem, timeoutError(message));
  void runReconnectHook(call, problem, call.startedAt);
}
