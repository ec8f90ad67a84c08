// Stopping loudly, and the errors that nothing else caught.
import { currentAttempt } from "./attempt.ts";
import { openCalls, type Call } from "./call.ts";
import { diagnose, problemOf, type Diagnosis } from "./diagnose.ts";
import { forgetEnvironment } from "./environment.ts";
import { FatalError } from "./errors.ts";
import { host, now, ownProcess } from "./host.ts";
import { logUncaught } from "./log.ts";
import { interruptCall } from "./reply.ts";
import { shared } from "./shared.ts";
import { flushBacklog } from "./stderr.ts";

/** Time for replies to leave: a short while for those over HTTP, longer for a full stdout. */
const EXIT_GRACE_MS = 50;
const EXIT_LIMIT_MS = 2000;

export const processState = shared("process", () => ({
  watched: false,
  /** Whether a hardened server talks over this process's stdin and stdout. */
  ownsStdio: false,
  /** Why the process is on its way out. */
  stopping: undefined as Diagnosis | undefined,
  /** Whether the listeners for an uncaught exception are running. */
  inCrash: false,
}));

/** Answers the calls in flight, logs one line with the reason, and exits 1. */
export function fatal(error: unknown): never {
  stopProcess(error, currentAttempt()?.call);
  // Replies are still leaving, and the caller must not carry on meanwhile. But a throw from a listener for
  // uncaught exceptions would end the process at once, with code 7.
  if (processState.inCrash) return undefined as never;
  throw new FatalError("The server is stopping", { cause: error });
}

/** The value of an environment variable. Throws a `FatalError` that names it if it is unset or empty. */
export function requireEnv(name: string): string {
  forgetEnvironment();
  const value = host.process?.env?.[name];
  if (value) return value;
  watchProcess();
  throw new FatalError(`The environment variable ${name} is not set. Set it and start the server again.`);
}

/** Returns only if there are replies to wait for, or no process to end. */
export function stopProcess(error: unknown, call: Call | undefined): void {
  if (processState.stopping) return;
  const problem: Diagnosis = { ...diagnose(error, true), kind: "fatal", shown: "" };
  const process = ownProcess?.exit ? ownProcess : undefined;
  forgetEnvironment();
  if (!process) return logUncaught("fatal", call, error);

  const answering = openCalls.size > 0;
  processState.stopping = problem;
  process.exitCode = 1;
  interruptAll(problem);
  logUncaught("fatal", call, error);
  if (!answering && !process.stdout?.writableLength) process.exit(1);

  watchProcess();
  const giveUpAt = now() + EXIT_LIMIT_MS;
  const exitWhenFlushed = (): void => {
    const queued = process.stdout?.writableLength || process.stderr?.writableLength;
    if (!queued || now() > giveUpAt) process.exit(1);
    else host.setTimeout(exitWhenFlushed, EXIT_GRACE_MS);
  };
  host.setTimeout(exitWhenFlushed, EXIT_GRACE_MS);
}

function interruptAll(problem: Diagnosis): void {
  openCalls.forEach((call) => interruptCall(call, problem, new FatalError("The server is stopping")));
}

/** Observes the process. By itself, that changes nothing in how the process handles its errors. */
export function watchProcess(): void {
  const process = ownProcess;
  if (processState.watched || !process?.on) return;
  processState.watched = true;
  process.on("exit", (code) => {
    interruptAll(problemOf("fatal", `The process exited with code ${code}`));
    flushBacklog();
  });

  // A monitor, because a standing listener would make the author's own, or Sentry's, think that the
  // error is handled. An `unhandledRejection` listener of theirs keeps a rejection from getting here.
  process.on("uncaughtExceptionMonitor", (error, origin) => {
    processState.inCrash = true;
    void Promise.resolve().then(() => (processState.inCrash = false));
    const call = currentAttempt()?.call;
    const doomed = processState.stopping || diagnose(error).kind === "fatal";
    if (!doomed && !processState.ownsStdio) return;

    const stray = !doomed && call && origin === "unhandledRejection";
    if (stray) logUncaught("stray_error", call, error);
    if (process.listenerCount("uncaughtException") > 0) return;
    process.once("uncaughtException", () => stray || stopProcess(error, call));
  });
}
