// Running a handler for one call: one loop of attempts.
import { refusalOf } from "../arguments/blame.ts";
import { endAttempt, liveAttempt, runIn } from "../call/attempt.ts";
import { optionOf, type Call } from "../call/call.ts";
import { cancelCall } from "../call/ending.ts";
import { runReconnectHook } from "../call/reconnect-hook.ts";
import { fingerprintOf, prepareForRetries, retryDelay } from "../call/retry.ts";
import { diagnose } from "../failure/classify.ts";
import { diagnosisOf } from "../failure/diagnosis.ts";
import { errorBehind, judgeFailure, type Settled } from "../failure/judge.ts";
import { isProtocolError, URL_ELICITATION } from "../failure/signatures.ts";
import { dig, safely } from "../fields.ts";
import { redactText } from "../log/redact.ts";
import { argumentValues, secretsOf } from "../log/secrets.ts";
import { loggedArguments } from "../log/shapes.ts";
import { guarded } from "../log/guard.ts";
import { processState, stopProcess } from "../process/fatal.ts";
import { later, now } from "../process/host.ts";
import { recordFailure } from "../reply/error-reply.ts";
import { hasDataOutsideContent, UNUSABLE_RESULT } from "../reply/result.ts";
import { returnOrThrow } from "../reply/rethrow.ts";
import { watchCancellation } from "./context.ts";
import { comesFromSdk, type Invocation } from "./invocation.ts";

const NOT_STARTED = diagnosisOf("rejected", "The call was cancelled.", "The call was cancelled.");

/** Resolves to the handler's result or to an error reply. It rejects only for `rethrow`, or a protocol error. */
export async function runAttempts(
  call: Call,
  invocation: Invocation,
  invoke: () => unknown,
): Promise<unknown> {
  const { args, signal } = invocation;
  try {
    let refusal = refusalOf(call, args);
    // The schema may be missing so far, or be that of an earlier server. A refusal needs this server's own.
    const asking = refusal || !call.definition ? call.owner.lookUpTool?.() : undefined;
    if (asking) refusal = await asking.then(() => refusalOf(call, args));
    refusal = processState.stopping ?? refusal;
    if (refusal) return returnOrThrow(call, recordFailure(call, refusal));
    // The handler may change its arguments. Only an SDK that checks them gives it a copy.
    loggedArguments(call);
    if (invocation.dispatched) safely(() => argumentValues(call));
    const argsAtStart = prepareForRetries(call, args);

    for (;;) {
      if (signal?.aborted) cancelCall(call);
      if (call.phase === "ended") return returnOrThrow(call, recordFailure(call, NOT_STARTED));
      const attempt = liveAttempt(call);
      const startedAt = now();
      call.attempts++;
      if (signal && !call.owner.stdio) guarded(() => watchCancellation(attempt, signal));

      let settled: Settled;
      try {
        settled = { threw: false, value: await runIn(attempt, invoke) };
      } catch (error) {
        settled = { threw: true, value: error };
      }
      const failed = safely(() => errorBehind(call, settled));
      // A handler that honours its signal fails on purpose.
      if (failed && signal?.aborted) cancelCall(call);
      endAttempt(attempt, "finished");
      if (!failed) return usableResult(call, invocation, settled.value);
      if (settled.threw && safely(() => steersProtocol(call, settled.value))) {
        call.failure = { diagnosis: { ...diagnose(settled.value), kind: "rejected" } };
        throw settled.value;
      }

      await call.owner.lookUpTool?.();
      const diagnosis = judgeFailure(call, failed.error);
      if (diagnosis.kind === "fatal") stopProcess(failed.error, call);
      if (attempt.ended === "finished") await runReconnectHook(call, diagnosis, startedAt);
      const canRepeat = attempt.ended === "finished" && (!argsAtStart || argsAtStart === fingerprintOf(args));
      const delay = canRepeat ? guarded(() => retryDelay(call, diagnosis, startedAt)) : undefined;
      if (delay === undefined || !(await pause(delay)))
        return returnOrThrow(call, recordFailure(call, diagnosis, settled), settled);
      call.failure = { diagnosis };
    }
  } finally {
    if (call.phase === "running") call.phase = "returned";
  }
}

function usableResult(call: Call, invocation: Invocation, result: unknown): unknown {
  const isLost = safely(() => hasDataOutsideContent(result) && comesFromSdk(invocation));
  if (!isLost || optionOf(call, "rethrow")) return result;
  const diagnosis = diagnosisOf("internal", "Returned data outside content", UNUSABLE_RESULT);
  return recordFailure(call, diagnosis, { threw: false, value: { ...(result as object), content: [] } });
}

/** Any JSON-RPC service uses these codes too, and its client's error may quote the key in its URL. */
function steersProtocol(call: Call, error: unknown): boolean {
  if (!isProtocolError(error)) return false;
  const text = `${dig(error, "message")} ${JSON.stringify(dig(error, "data"))}`;
  return dig(error, "code") === URL_ELICITATION || redactText(text, secretsOf(call)) === text;
}

/** Resolves to false if there is no timer to be had. */
function pause(ms: number): Promise<boolean> {
  return new Promise((resolve) => later(() => resolve(true), ms, true) ?? resolve(false));
}
