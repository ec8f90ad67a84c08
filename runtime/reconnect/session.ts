// One connection's life, from opening to loss, and what is going on in it.
import type { Attempt } from "../call/call.ts";
import type { DriverClient } from "./drivers.ts";

/** Whoever sends a request: one run of a handler, or the code outside all tool calls. */
export type Sender = Pick<Attempt, "ended">;

export const OUTSIDE_CALLS: Sender = { ended: "finished" };

export interface ClientSession {
  readonly client: DriverClient;
  /** Why it can no longer be used. */
  lost?: Error;
  /** Its socket may still be open. */
  needsDrop?: boolean;
  /** How many answers it owes to calls that were cancelled or timed out. */
  unwanted: number;
  /** Counts answers, to tell a busy connection from a stuck one. */
  answers: number;
  /** The driver's own time limit ended the last request, which may still be blocking the connection. */
  overdue?: boolean;
  /** A tool call ran `SET`, `USE` or the like. */
  hasSettings?: boolean;
  /** Who has a transaction open. */
  transaction?: Sender | undefined;
  /** When code outside any call stops being refused over its lost transaction. */
  refuseUntil?: number;
}

export function newSession(client: DriverClient): ClientSession {
  return { client, unwanted: 0, answers: 0 };
}

export function isAbandoned({ ended }: Sender): boolean {
  return ended === "cancelled" || ended === "timed_out";
}

/** Whether the connection still owes an answer that nobody wants. */
export function mayBeStuck(session: ClientSession): boolean {
  return session.unwanted > 0 || session.overdue === true;
}

/** What earlier calls left in the session, which the next call may be counting on. */
export function stateLostWith({ transaction, hasSettings }: ClientSession): string | undefined {
  if (transaction !== OUTSIDE_CALLS && transaction?.ended === "finished")
    return "the transaction that an earlier call began was rolled back";
  return hasSettings ? "what earlier calls set in its session (SET, USE) was reset" : undefined;
}
