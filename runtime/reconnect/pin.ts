// Ties a sender to the connection that it began on, and watches the answers to its requests.
import { onAttemptEnd, runIn } from "../call/attempt.ts";
import type { Attempt } from "../call/call.ts";
import { now } from "../process/host.ts";
import { endsConnection } from "./driver-errors.ts";
import { type Keeper, reportLoss } from "./keeper.ts";
import { type ClientSession, isAbandoned, OUTSIDE_CALLS, type Sender } from "./session.ts";

/** Long enough for the rest of a lost transaction to arrive and be refused too. */
const REFUSAL_MS = 1000;

export type DriverCallback = (...answer: unknown[]) => unknown;

export interface Pin {
  readonly sender: Sender;
  readonly session: ClientSession;
  /** Notes a request, and returns what to pass on in place of its promise or its callback. */
  watchPromise(answer: Promise<unknown>): Promise<unknown>;
  watchCallback(callback: DriverCallback): DriverCallback;
}

export function pinTo(keeper: Keeper, session: ClientSession, attempt: Attempt | undefined): Pin {
  const sender = attempt ?? OUTSIDE_CALLS;
  const known = keeper.pins.get(sender);
  if (known?.session === session) return known;

  let waiting = 0;
  function count(change: number): void {
    waiting += change;
    if (isAbandoned(sender)) session.unwanted += change;
  }
  function succeeded(value: unknown): unknown {
    count(-1);
    session.answers++;
    session.overdue = false;
    return value;
  }
  function failed(error: unknown): void {
    if (error instanceof Error && /^Query (read|inactivity) timeout/.test(error.message)) {
      count(-1);
      session.overdue = true;
    } else succeeded(undefined);
    if (error instanceof Error && endsConnection(error)) reportLoss(keeper, session.client, error);
  }
  function rejected(error: unknown): never {
    failed(error);
    throw error;
  }
  if (attempt) onAttemptEnd(attempt, () => (session.unwanted += isAbandoned(attempt) ? waiting : 0));

  const pin: Pin = {
    sender,
    session,
    watchPromise(answer: Promise<unknown>): Promise<unknown> {
      count(1);
      return answer.then(succeeded, rejected);
    },
    watchCallback(callback: DriverCallback): DriverCallback {
      count(1);
      return function (this: unknown, ...answer: unknown[]): unknown {
        (answer[0] ? failed : succeeded)(answer[0]);
        // Drivers call back in the context of whichever call opened their socket.
        return runIn(attempt, () => callback.apply(this, answer));
      };
    },
  };
  keeper.pins.set(sender, pin);
  return pin;
}

/** A call keeps its connection while it runs, and anyone does while their transaction is open. */
export function pinHolds({ sender, session }: Pin): boolean {
  if (sender.ended !== "finished") return true;
  if (session.transaction !== sender) return false;
  return !session.lost || now() < (session.refuseUntil ??= now() + REFUSAL_MS);
}
