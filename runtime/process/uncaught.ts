// Errors that nothing caught. The process dies of them as it did before, but not in silence.
import { currentAttempt } from "../call/attempt.ts";
import { isReadOnly, openCalls, optionOf, type Call } from "../call/call.ts";
import { interruptCall } from "../call/ending.ts";
import { diagnose } from "../failure/classify.ts";
import { diagnosisOf } from "../failure/diagnosis.ts";
import { safely } from "../fields.ts";
import { logUncaught } from "../log/lines.ts";
import { stdioState } from "../log/sinks.ts";
import { guarded } from "../log/guard.ts";
import { flushStderr } from "../log/stderr.ts";
import { shared } from "../shared.ts";
import { processState, stopProcess } from "./fatal.ts";
import { host, now, ownProcess } from "./host.ts";

/** After this, a rejection more likely comes from a timer or a socket that other tools use too. */
const LEFT_BEHIND_MS = 60_000;

/** The errors of notifications that had no session left to go to. */
export const lateNotifications = shared("lateNotifications", () => new WeakSet<object>());

export function watchProcess(): void {
  const process = ownProcess;
  if (processState.watched || !process) return;
  processState.watched = true;
  guarded(() => {
    process.on("exit", (code) => {
      const reason = diagnosisOf("fatal", `The process exited with code ${code}`);
      openCalls.forEach((call) => interruptCall(call, reason));
      safely(flushStderr);
    });
    // A monitor, since a standing listener would make the author's own think that the error is handled.
    process.on("uncaughtExceptionMonitor", (error, origin) => {
      processState.inCrash = true;
      void Promise.resolve().then(() => (processState.inCrash = false));
      const react = guarded(() => reactionTo(error, origin === "unhandledRejection"));
      if (react && process.listenerCount("uncaughtException") === 0) process.once("uncaughtException", react);
    });
    // Bun tells no monitor of a rejection.
    if (!host.Bun) return;
    process.on("unhandledRejection", (error) => {
      if (process.listenerCount("unhandledRejection") > 1) return;
      (reactionTo(error, true) ?? (() => stopProcess(error, undefined)))();
    });
  });
}

/** Undefined for an error that has nothing to do with the server, which is left to the platform. */
function reactionTo(error: unknown, isRejection: boolean): (() => void) | undefined {
  const call = currentAttempt()?.call;
  const stop = (): void => stopProcess(error, call);
  if (processState.stopping || diagnose(error).kind === "fatal") return stop;
  if (isRejection && isSafeToSurvive(error, call)) return () => logUncaught("stray_error", call, error);
  return stdioState.server || call?.owner.hasClient ? stop : undefined;
}

function isSafeToSurvive(error: unknown, call: Call | undefined): boolean {
  if (lateNotifications.has(error as object)) return true;
  if (!call?.owner.hasClient) return false;
  const isRecent = call.phase !== "ended" || now() - call.clock.progressAt < LEFT_BEHIND_MS;
  return optionOf(call, "stray") === "log" || (isReadOnly(call) && isRecent);
}
