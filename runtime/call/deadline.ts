// One timer for each call: first for the `slow_call` line, then for the deadline.
import { diagnosisOf } from "../failure/diagnosis.ts";
import { safely } from "../fields.ts";
import { logSlowCall } from "../log/lines.ts";
import { timeLimitFrom } from "../process/environment.ts";
import { host, later, now } from "../process/host.ts";
import { optionOf, type Call } from "./call.ts";
import { interruptCall } from "./ending.ts";
import { runReconnectHook } from "./reconnect-hook.ts";

const SLOW_CALL_MS = 30_000;

/** How long the call may go without progress. */
export function timeLimitOf(call: Call): number {
  return timeLimitFrom(optionOf(call, "timeoutMs"));
}

/** Starts the timer, or starts it again after the call's options have changed. */
export function watchDeadline(call: Call): void {
  if (call.clock.timer) safely(() => host.clearTimeout(call.clock.timer));
  wakeAfter(call, call.startedAt, Math.min(timeLimitOf(call), SLOW_CALL_MS));
}

/** Puts the deadline off. Returns false for progress that an earlier attempt has already reported. */
export function noteProgress({ clock, attempts }: Call, progress: unknown): boolean {
  clock.progressAt = now();
  if (attempts > 1 && Number(progress) <= Number(clock.progress)) return false;
  clock.progress = Number(progress);
  return true;
}

function wakeAfter(call: Call, from: number, ms: number): void {
  // A timer can fire a moment before the clock says that it should.
  const wake = (): void => checkDeadline(call, Math.max(now(), from + ms));
  // A server whose client has gone should be free to exit.
  if (call.phase !== "ended") call.clock.timer = later(wake, ms, !call.owner.hasClient);
}

function checkDeadline(call: Call, time: number): void {
  if (call.phase === "ended") return;
  // Waiting for the user or the model is no hang, and such a request has a time limit of its own.
  if (call.clock.questions?.size) call.clock.progressAt = time;
  const untilDeadline = call.clock.progressAt + timeLimitOf(call) - time;
  const untilSlow = call.startedAt + SLOW_CALL_MS - time;
  if (untilDeadline > 0) {
    if (untilSlow <= 0) logSlowCall(call);
    return wakeAfter(call, time, Math.ceil(Math.min(untilDeadline, untilSlow > 0 ? untilSlow : 2 ** 30)));
  }
  const message = `No result or progress in ${timeLimitOf(call)} ms.`;
  const diagnosis = diagnosisOf("timeout", message, message);
  interruptCall(call, diagnosis);
  void runReconnectHook(call, diagnosis, call.startedAt);
}
