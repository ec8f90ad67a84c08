// Which run of which handler the current code belongs to.
import type { Call } from "./call.ts";
import { builtin } from "./host.ts";
import { shared } from "./shared.ts";

/** `finished` covers a return and a throw. After the other two, the handler may still be running. */
export type AttemptEnd = "finished" | "cancelled" | "timed_out";

/** One run of a handler. A retry is a new attempt; work left over from the old one keeps the old one. */
export interface Attempt {
  readonly call: Call;
  ended: AttemptEnd | undefined;
  listeners: ((end: AttemptEnd) => void)[] | undefined;
  /** The last text given to `failure`, which unlike an object cannot be tagged with its error. */
  failedText?: { text: unknown; error: unknown };
}

interface AttemptStorage {
  getStore(): Attempt | undefined;
  run<Result>(attempt: Attempt | undefined, task: () => Result): Result;
}

const asyncHooks = builtin<{ AsyncLocalStorage: new () => AttemptStorage }>("node:async_hooks");

/** False on the few platforms where an attempt cannot be followed across an `await`. */
export const followsAwaits = asyncHooks !== undefined;

const attemptStorage = shared("attempts", () =>
  asyncHooks ? new asyncHooks.AsyncLocalStorage() : synchronousStorage(),
);

function synchronousStorage(): AttemptStorage {
  let current: Attempt | undefined;
  return {
    getStore: () => current,
    run(attempt, task) {
      const outer = current;
      current = attempt;
      try {
        return task();
      } finally {
        current = outer;
      }
    },
  };
}

/** It may have ended: a timer or a socket keeps the attempt that created it. */
export function currentAttempt(): Attempt | undefined {
  return attemptStorage.getStore();
}

/** Runs `task` as part of `attempt`, or of no call at all. */
export function runIn<Result>(attempt: Attempt | undefined, task: () => Result): Result {
  return attemptStorage.run(attempt, task);
}

export function newAttempt(call: Call): Attempt {
  return { call, ended: undefined, listeners: undefined };
}

/** Calls `listener` once; at once if the attempt is over. It must not throw. */
export function onAttemptEnd(attempt: Attempt, listener: (end: AttemptEnd) => void): void {
  if (attempt.ended) listener(attempt.ended);
  else (attempt.listeners ??= []).push(listener);
}

export function endAttempt(attempt: Attempt, end: AttemptEnd): void {
  if (attempt.ended) return;
  attempt.ended = end;
  attempt.listeners?.forEach((listener) => listener(end));
  attempt.listeners = undefined;
}
