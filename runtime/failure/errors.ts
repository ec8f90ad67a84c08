// The errors that authors throw, and `failure`, which hands a caught one over.
import { currentAttempt } from "../call/attempt.ts";
import type { ParamProblem } from "../log/events.ts";
import { dig, isObject } from "../fields.ts";
import { shared } from "../shared.ts";

/** Marks these classes in place of `instanceof`, so that copies of the runtime know each other's. */
export const OWN_KIND = Symbol.for("mcp-harden.kind");

/** Every later request is doomed: the server answers the calls in flight, logs why, and exits 1. */
export class FatalError extends Error {
  constructor(message: string, options?: { cause?: unknown }) {
    super(message);
    Object.assign(this, options, { name: "FatalError", [OWN_KIND]: "fatal" });
  }
}

/** Tells the model which argument to correct, as in `new InvalidArgumentError("since", "an ISO date")`. */
export class InvalidArgumentError extends Error {
  readonly param: Pick<ParamProblem, "path" | "expected">;

  constructor(path: string, expected: string) {
    super(`Invalid argument \`${path}\`: expected ${expected}`);
    this.param = { path, expected };
    Object.assign(this, { name: "InvalidArgumentError", [OWN_KIND]: "invalid_argument" });
  }
}

const caughtErrors = shared("caughtErrors", () => new WeakMap<object, { error: unknown }>());

/**
 * For a catch block. `return failure(error, result)` flags `result` as an error and keeps its text.
 * `throw failure(error, other)` keeps `error` as the cause of `other`, which it leaves unchanged.
 */
export function failure<Result>(error: unknown, result: Result): Result {
  if (!isObject(result)) {
    const attempt = currentAttempt();
    if (attempt) attempt.failedText = { text: result, error };
    return result;
  }
  if (result instanceof Promise) return result.then((settled) => failure(error, settled)) as Result;

  // Copies, because the author may return one constant from several places.
  const items = result instanceof Error ? undefined : result["content"];
  const content = Array.isArray(items) ? items.slice() : undefined;
  const flagged = content ? { ...result, content, isError: true } : result;
  if (flagged !== error) caughtErrors.set(flagged, { error });
  if (content) caughtErrors.set(content, { error });
  return flagged;
}

/** The error that `failure` was given along with `value`, or with the result that `value` is a copy of. */
export function caughtBehind(value: unknown): { error: unknown } | undefined {
  if (!isObject(value)) return undefined;
  return (
    caughtErrors.get(value) ??
    (value["isError"] ? caughtErrors.get(dig(value, "content") as object) : undefined)
  );
}
