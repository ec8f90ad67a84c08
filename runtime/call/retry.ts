// Whether and when a failed call runs again.
import type { Diagnosis } from "../failure/diagnosis.ts";
import { safely } from "../fields.ts";
import { now } from "../process/host.ts";
import { shared } from "../shared.ts";
import { clientRetried, landedWrite } from "../upstream/findings.ts";
import { isReadOnly, optionOf, type Call } from "./call.ts";
import { timeLimitOf } from "./deadline.ts";

/** Past this, the model is better served by being told how long to wait. */
const MAX_WAIT_MS = 5000;
/** The SDK's client gives up after 60 s, and an error in time is worth more than a result after that. */
const CLIENT_PATIENCE_MS = 50_000;
/** Each retry spends one from a tool's reserve, and each call pays back a tenth. */
const RETRY_RESERVE = 10;

/** By name, since a server may be built anew for each request. */
const spentRetries = shared("spentRetries", () => new Map<string, number>());

/** For a call that is about to run: its arguments as they are now, or undefined if it may not be retried. */
export function prepareForRetries(call: Call, args: unknown): string | undefined {
  if (spentRetries.size > 0) spendRetries(call, -0.1);
  return retriesAllowed(call) > 0 ? fingerprintOf(args) : undefined;
}

/** Changes when a handler changes its arguments, as by `ids.shift()`. A retry would then do half the job. */
export function fingerprintOf(args: unknown): string | undefined {
  const shorten = (_key: string, value: unknown): unknown =>
    typeof value === "string" && value.length > 200 ? value.length : value;
  return safely(() => JSON.stringify(args ?? null, shorten));
}

/** Milliseconds until the next attempt, or undefined if there must be none. */
export function retryDelay(
  call: Call,
  { kind, waitMs }: Diagnosis,
  attemptStartedAt: number,
): number | undefined {
  if (kind !== "connection" && kind !== "timeout" && kind !== "rate_limit") return undefined;
  if (call.attempts > retriesAllowed(call) || call.lostState || clientRetried(call)) return undefined;
  // A second run would put its questions to the user, or to the model, again.
  if (call.clock.questions || (waitMs ?? 0) > MAX_WAIT_MS) return undefined;

  // The jitter keeps calls that failed together from all coming back at once.
  const delay = (waitMs ?? (kind === "rate_limit" ? 500 : 100) * call.attempts) + Math.random() * 100;
  const startsAt = now() + delay;
  if (startsAt > call.clock.progressAt + timeLimitOf(call)) return undefined;
  // Only the author's own word outweighs the client's patience, or a write by a tool that claims to read.
  const endsLate = startsAt + (now() - attemptStartedAt) > call.startedAt + CLIENT_PATIENCE_MS;
  if (optionOf(call, "retry") === undefined && (endsLate || landedWrite(call))) return undefined;
  return spendRetries(call, 1) ? delay : undefined;
}

function retriesAllowed(call: Call): number {
  const retry = optionOf(call, "retry") ?? isReadOnly(call);
  return retry === true ? 2 : Number(retry);
}

/** Returns false if the tool has too few left. */
function spendRetries(call: Call, amount: number): boolean {
  const key = `${call.owner.server?.name} ${call.tool}`;
  const spent = (spentRetries.get(key) ?? 0) + amount;
  if (spent <= 0) spentRetries.delete(key);
  else if (spent <= RETRY_RESERVE) spentRetries.set(key, spent);
  return spent <= RETRY_RESERVE;
}
