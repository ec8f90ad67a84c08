// One connection's life: what it carries, and what is pending on it. Only this file changes a session.
import type { Attempt } from "../call/call.ts";
import type { Fields } from "../fields.ts";
import { isHeard, isOverdue } from "./client.ts";
import type { Driver } from "./drivers.ts";
import type { Effect } from "./effects.ts";

/** Who sent a request: one run of a handler, or the code outside all tool calls. */
export type Sender = Pick<Attempt, "ended">;

export const OUTSIDE_CALLS: Sender = { ended: "finished" };

interface PendingRequest {
  sender: Sender;
  readonly isRead: boolean;
}

export interface Session {
  readonly client: Fields;
  /** `set-up` is state from start-up, and `state` is what tool calls left. The rest are effects. */
  readonly carries: Set<"set-up" | "state" | "unknown" | "listen" | "watch" | "tie">;
  readonly pending: Set<PendingRequest>;
  /** Why it can no longer be used. */
  lost?: Error;
  /** Who has a transaction open. */
  transaction?: Sender | undefined;
  /** Who wrote last. Until it has finished, it may ask this connection for the id of its new row. */
  lastWriter?: Sender;
  onDrained?: () => void;
}

/** Replaces the sender of a request that the driver has timed out, which the server may still be running. */
const GAVE_UP: Sender = { ended: "timed_out" };

/** What `restore` or the driver repeats is passed on from the `previous` session. */
export function newSession(client: Fields, previous?: Session): Session {
  const repeated = [...(previous?.carries ?? [])].filter((kind) => /^(set-up|listen|tie)$/.test(kind));
  return { client, carries: new Set(repeated), pending: new Set() };
}

export function noteEffect(session: Session, effect: Effect, sender: Sender, isStartUp: boolean): void {
  const { carries } = session;
  if (effect !== "read") session.lastWriter = sender;
  if (effect === "begin") session.transaction = sender;
  else if (effect === "commit" || effect === "rollback") session.transaction = undefined;
  else if (effect === "setting" || effect === "function") carries.add(isStartUp ? "set-up" : "state");
  else if (effect === "rights") carries.add("set-up");
  else if (effect === "unknown" && sender !== OUTSIDE_CALLS) carries.add(effect);
  else if (effect === "listen" || effect === "watch" || effect === "tie") carries.add(effect);
  else if (effect === "unwatch") carries.delete("watch");
}

/** Notes a request as sent. Returns the function that takes its outcome. */
export function noteRequest(
  session: Session,
  driver: Driver,
  effects: Effect[],
  sender: Sender,
  isStartUp: boolean,
): (error: unknown, isAnswer: boolean) => void {
  const { pending, transaction: openBefore } = session;
  for (const effect of effects) noteEffect(session, effect, sender, isStartUp);
  const request = { sender, isRead: effects.every((effect) => effect === "read") };
  pending.add(request);
  return (error, isAnswer) => {
    if (isOverdue(error)) {
      request.sender = GAVE_UP;
      return;
    }
    pending.delete(request);
    // A script that failed may not have reached its `COMMIT`.
    if (error && effects.length > 1 && driver.protocol === "sql") session.transaction ??= openBefore;
    if (isAnswer && !error) pending.forEach((other) => other.sender === GAVE_UP && pending.delete(other));
    if (pending.size > 0) return;
    session.onDrained?.();
    // The driver's status outranks the reading of SQL. After an error, it may not be up to date yet.
    const isOpen = isAnswer && !error ? driver.inTransaction?.(session.client) : undefined;
    if (isOpen !== undefined) session.transaction = isOpen ? (session.transaction ?? sender) : undefined;
  };
}

export function markLost(session: Session, reason: Error): void {
  session.lost ??= reason;
  session.onDrained?.();
}

export function whenDrained(session: Session, listener: () => void): void {
  session.onDrained = listener;
  if (session.lost || session.pending.size === 0) listener();
}

export function isListening({ carries, client }: Session): boolean {
  return carries.has("listen") || isHeard(client, "notification");
}

/** Whether it is busy with a read that nobody wants, and later requests would lose nothing by going elsewhere. */
export function isWorthLeaving(session: Session): boolean {
  const { pending, carries, transaction, lastWriter = OUTSIDE_CALLS } = session;
  if (pending.size === 0 || carries.size > 0 || transaction || lastWriter.ended !== "finished") return false;
  const requests = [...pending];
  const isUnwanted = ({ sender }: PendingRequest): boolean => !!sender.ended && sender.ended !== "finished";
  return requests.some(isUnwanted) && requests.every(({ isRead }) => isRead) && !isListening(session);
}
