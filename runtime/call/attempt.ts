// Which run of which handler the current code belongs to.
import { safely } from "../fields.ts";
import { builtin } from "../process/host.ts";
import { shared } from "../shared.ts";
import type { Attempt, AttemptEnd, Call } from "./call.ts";

interface AttemptStorage {
  getStore(): Attempt | undefined;
  run<Result>(attempt: Attempt | undefined, task: () => Result): Result;
}

/** `storage` is missing on the few platforms where an attempt cannot be followed across an `await`. */
export const attemptContext = shared("attempts", () => {
  const hooks = builtin<{ AsyncLocalStorage: new () => AttemptStorage }>("node:async_hooks");
  const storage = safely(() => hooks && new hooks.AsyncLocalStorage());
  return { storage, synchronous: undefined as Attempt | undefined };
});

/** It may have ended: a timer or a socket keeps the attempt that created it. */
export function currentAttempt(): Attempt | undefined {
  return attemptContext.storage ? attemptContext.storage.getStore() : attemptContext.synchronous;
}

/** Runs `task` as part of `attempt`, or of no call at all. */
export function runIn<Result>(attempt: Attempt | undefined, task: () => Result): Result {
  const { storage, synchronous } = attemptContext;
  if (storage) return storage.run(attempt, task);
  attemptContext.synchronous = attempt;
  try {
    return task();
  } finally {
    attemptContext.synchronous = synchronous;
  }
}

/** The call's attempt that is under way, or else a new one. */
export function liveAttempt(call: Call): Attempt {
  return call.attempt && !call.attempt.ended ? call.attempt : (call.attempt = { call });
}

/** Calls `listener` once; at once if the attempt is over. */
export function onAttemptEnd(attempt: Attempt, listener: (end: AttemptEnd) => void): void {
  if (attempt.ended) listener(attempt.ended);
  else (attempt.listeners ??= []).push(listener);
}

export function endAttempt(attempt: Attempt | undefined, end: AttemptEnd): void {
  if (!attempt || attempt.ended) return;
  attempt.ended = end;
  attempt.listeners?.splice(0).forEach((listener) => safely(() => listener(end)));
}
