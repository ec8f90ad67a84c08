// Whether and when a failed call runs again.
import { optionOf, type Call } from "./call.ts";
import { deadlineOf } from "./deadline.ts";
import type { Diagnosis } from "./diagnose.ts";
import { now } from "./host.ts";

const MAX_RETRIES = 2;
const FIRST_BACKOFF_MS = 200;
const RATE_LIMIT_BACKOFF_MS = 1000;
/** Past this, the model is better served by being told how long to wait. */
const MAX_WAIT_MS = 5000;
/** The SDK's client gives up after 60 s, and an error in time is worth more than a result after that. */
const CLIENT_PATIENCE_MS = 50_000;
const LONG_STRING = 200;

export function isTransient({ kind }: Diagnosis): boolean {
  return kind === "connection" || kind === "timeout" || kind === "rate_limit";
}

export function retriesAllowed(call: Call): number {
  const hints = call.definition?.annotations;
  const retry = optionOf(call, "retry") ?? (hints?.readOnlyHint === true || hints?.idempotentHint === true);
  return retry === true ? MAX_RETRIES : Number(retry);
}

/** Changes when a handler changes its arguments, as by `ids.shift()`. A retry would then do half the job. */
export function fingerprintOf(args: unknown): string | undefined {
  try {
    return JSON.stringify(args, (_key, value: unknown) =>
      typeof value === "string" && value.length > LONG_STRING ? value.length : value,
    );
  } catch {
    return undefined;
  }
}

/** Milliseconds until the next attempt, or undefined if there must be none. */
export function retryDelay(call: Call, problem: Diagnosis, attemptStartedAt: number): number | undefined {
  // A second run would put its questions to the user, or to the model, again.
  if (call.attempts > retriesAllowed(call) || call.questions) return undefined;
  if (problem.waitMs !== undefined && problem.waitMs > MAX_WAIT_MS) return undefined;

  const backoff = (problem.kind === "rate_limit" ? RATE_LIMIT_BACKOFF_MS : FIRST_BACKOFF_MS) * call.attempts;
  // The jitter keeps calls that failed together from all coming back at once.
  const delay = (problem.waitMs ?? backoff / 2) + (Math.random() * FIRST_BACKOFF_MS) / 2;
  const startsAt = now() + delay;
  const endsAt = startsAt + (now() - attemptStartedAt);
  const inTime = endsAt - call.startedAt < CLIENT_PATIENCE_MS || optionOf(call, "retry") !== undefined;
  return inTime && startsAt < deadlineOf(call) ? delay : undefined;
}
