// The end of a call. Whichever of these three comes first counts, and writes the call's one log line.
import type { Diagnosis } from "../failure/diagnosis.ts";
import { safely } from "../fields.ts";
import type { Outcome } from "../log/events.ts";
import { logToolCall } from "../log/lines.ts";
import { guarded } from "../log/guard.ts";
import { host } from "../process/host.ts";
import { recordFailure } from "../reply/error-reply.ts";
import { endAttempt } from "./attempt.ts";
import { openCalls, type AttemptEnd, type Call } from "./call.ts";

/** For the call's owner, as the reply leaves. */
export function finishCall(call: Call, failed: boolean): void {
  const retried = call.failure && call.attempts > 1;
  endCall(call, failed ? "failed" : retried ? "retried" : "succeeded", "finished");
}

/** The client no longer wants a reply. */
export function cancelCall(call: Call): void {
  endCall(call, "cancelled", "cancelled");
}

/** Answers a call whose handler may still be running: its time is up, or the process is stopping. */
export function interruptCall(call: Call, diagnosis: Diagnosis): void {
  const timedOut = diagnosis.kind === "timeout";
  const reason = new Error(timedOut ? diagnosis.message : "The server is stopping");
  if (timedOut) reason.name = "TimeoutError";
  const reply = recordFailure(call, diagnosis);
  endCall(call, "failed", "timed_out");
  guarded(() => call.owner.answerNow(reply, reason));
  guarded(() => call.handler?.abort?.(reason));
}

function endCall(call: Call, outcome: Outcome, attemptEnd: AttemptEnd): void {
  if (call.phase === "ended") return;
  call.phase = "ended";
  openCalls.delete(call);
  safely(() => host.clearTimeout(call.clock.timer));
  logToolCall(call, outcome);
  endAttempt(call.attempt, attemptEnd);
  if (outcome === "failed") call.lostState?.forEach(({ onTold }) => safely(onTold));
}
