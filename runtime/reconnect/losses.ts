// What went with a lost connection, and which requests must be refused because of it.
import { type Attempt, isReadOnly, openCalls, optionOf, reportLostState } from "../call/call.ts";
import { markConnectionError } from "../failure/signatures.ts";
import { now } from "../process/host.ts";
import type { Effect } from "./effects.ts";
import type { Sender, Session } from "./session.ts";

export interface Losses {
  readonly name: string;
  /** When the reply that told of lost state left. Infinity until it has. */
  toldAt?: number;
  /** Who began a transaction that was lost. */
  transaction?: Sender | undefined;
  /** The connection that knows the id of the last inserted row. */
  insertedOn?: Session | undefined;
}

const LOST_STATE =
  "what earlier requests left in it (such as settings, temporary tables, the last insert's id, logins or open pages) is gone. Set up again what you need before you go on";
const LOST_TRANSACTION =
  "its open transaction was rolled back. Every statement is refused until you send ROLLBACK (for Redis, DISCARD) or begin a new transaction";

export function noteLosses(losses: Losses, hadState: boolean, transaction: Sender | undefined): void {
  if (hadState) losses.toldAt = Infinity;
  losses.transaction = transaction ?? losses.transaction;
}

/** On another connection, MySQL's `LAST_INSERT_ID()` would answer 0. So the id is state once it is asked for. */
export function noteRecall(losses: Losses, session: Session | undefined, effects: Effect[]): void {
  if (effects.find((effect) => effect === "insert" || effect === "recall") !== "recall") return;
  if (!losses.insertedOn || losses.insertedOn === session) return;
  losses.insertedOn = undefined;
  losses.toldAt = Infinity;
}

/** A call that loses its own transaction fails, whatever it catches, and later calls need no `ROLLBACK`. */
export function noteFailureSeen(losses: Losses, attempt: Attempt | undefined): void {
  if (!attempt || attempt.ended || losses.transaction !== attempt) return;
  losses.transaction = undefined;
  if (!isReadOnly(attempt.call)) tellLoss(losses, attempt, "this call's open transaction was rolled back");
}

/**
 * For a request that failed on a loss which used to end the process. A handler that swallows a lost write
 * must not confirm it now. If all of its requests failed, the reply has a note that says so already.
 */
export function noteCrashAverted(name: string, attempt: Attempt | undefined, effects: Effect[]): void {
  if (!attempt || !effects.some((effect) => /^(write|function|commit)$/.test(effect))) return;
  const { call } = attempt;
  if (call.lostState || isReadOnly(call) || optionOf(call, "retry")) return;
  if (call.upstream && call.upstream.failed < call.upstream.sent)
    tellLoss({ name }, attempt, "a write of this call was not confirmed");
}

/** The error for a request that may be counting on what was lost. Its call's reply will say the same. */
export function refusalFor(
  losses: Losses,
  attempt: Attempt | undefined,
  [first]: Effect[],
): Error | undefined {
  const { toldAt = -Infinity } = losses;
  const arrivedAt = attempt && attempt.ended !== "finished" ? attempt.call.startedAt : now();
  const isAborted = !!losses.transaction?.ended;
  const isUntold = arrivedAt <= toldAt;
  if (isAborted && (first === "rollback" || (first === "begin" && !isUntold))) losses.transaction = undefined;
  if (isUntold) return tellLoss(losses, attempt);
  return isAborted && losses.transaction ? tellLoss(losses, attempt, LOST_TRANSACTION) : undefined;
}

export function tellLoss(losses: Losses, attempt: Attempt | undefined, what = LOST_STATE): Error {
  const message = `The connection of ${losses.name} was lost, and ${what}.`;
  function onTold(): void {
    if (what === LOST_STATE && losses.toldAt === Infinity) losses.toldAt = now();
  }
  // A queue or a worker has no reply of its own, so every call that is open reports the loss.
  const isOutside = what === LOST_STATE && (!attempt || attempt.ended === "finished");
  for (const each of isOutside ? [...openCalls].map((call) => call.attempt) : [attempt]) {
    if (each && !each.ended) reportLostState(each, message, onTold);
  }
  return markConnectionError(new Error(message));
}
