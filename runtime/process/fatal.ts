// Stopping the process loudly.
import { currentAttempt } from "../call/attempt.ts";
import { openCalls, type Call } from "../call/call.ts";
import { interruptCall } from "../call/ending.ts";
import { diagnose } from "../failure/classify.ts";
import type { Diagnosis } from "../failure/diagnosis.ts";
import { FatalError } from "../failure/errors.ts";
import { logUncaught } from "../log/lines.ts";
import { stdioState } from "../log/sinks.ts";
import { stderrState } from "../log/stderr.ts";
import { shared } from "../shared.ts";
import { later, now, ownProcess } from "./host.ts";

/** Time for replies to leave. It is short, since handlers run on meanwhile. Only a full stdout gets longer. */
const EXIT_GRACE_MS = 5;
const EXIT_LIMIT_MS = 2000;
/** On Deno and Windows, the fatal line may be waiting behind a write that is under way. */
const LOG_LIMIT_MS = 500;

export const processState = shared("process", () => ({
  watched: false,
  /** Why the process is on its way out. */
  stopping: undefined as Diagnosis | undefined,
  /** Whether the listeners for an uncaught exception are running. */
  inCrash: false,
}));

/** Answers the calls in flight, logs one line with the reason, and exits 1. */
export function fatal(error: unknown): never {
  stopProcess(error, currentAttempt()?.call);
  // A throw from a listener for uncaught exceptions would end the process before the replies have left.
  if (processState.inCrash) return undefined as never;
  throw new FatalError("The server is stopping", { cause: error });
}

/** Returns only if there are replies to wait for, or no process to end. */
export function stopProcess(error: unknown, call: Call | undefined): void {
  const process = ownProcess;
  if (processState.stopping) return;
  if (!process?.exit) return logUncaught("fatal", call, error);

  const sentWhenDone = stdioState.sent + openCalls.size;
  const reason: Diagnosis = { ...diagnose(error), kind: "fatal", shown: "" };
  processState.stopping = reason;
  process.exitCode = 1;
  openCalls.forEach((open) => interruptCall(open, reason));
  logUncaught("fatal", call, error);

  const stoppedAt = now();
  const exitWhenSent = (mustWait: boolean): void => {
    const isLogging = stderrState.waiting === "write" && now() < stoppedAt + LOG_LIMIT_MS;
    const waits =
      (mustWait || isLogging || process.stdout?.writableLength) && now() < stoppedAt + EXIT_LIMIT_MS;
    if (!waits || !later(() => exitWhenSent(false), EXIT_GRACE_MS, true)) process.exit(1);
  };
  exitWhenSent(stdioState.sent < sentWhenDone);
}
