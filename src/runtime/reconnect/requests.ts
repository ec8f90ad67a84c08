// Sends each request over the right connection: the one its call began on, or else a working one.
import { type Attempt, currentAttempt, runIn } from "../attempt.ts";
import { noteReconnect } from "../connection.ts";
import { now } from "../host.ts";
import { endsConnection } from "./driver-errors.ts";
import { giveUp, type Keeper, reopen, reportLoss } from "./keeper.ts";
import { type ClientSession, isAbandoned, mayBeStuck, OUTSIDE_CALLS, type Sender } from "./session.ts";
import { beginsTransaction, endsTransaction, limitsRights, setsUpSession, sqlOf } from "./sql.ts";

/** Long enough for the rest of a lost transaction to arrive and be refused too. */
const REFUSAL_MS = 1000;

export function sendRequest(keeper: Keeper, method: string, args: unknown[]): unknown {
  const attempt = currentAttempt();
  const sender = attempt ?? OUTSIDE_CALLS;
  const { session, driver } = keeper;
  const pinned = keeper.pins.get(sender);
  if (pinned && staysPinned(sender, pinned)) return transmit(keeper, pinned, attempt, method, args);
  if (keeper.isDead?.(session.client)) giveUp(keeper, undefined);
  const mustWait = session.lost || keeper.reopening || (attempt && keeper.lostState) || mayBeStuck(session);
  if (!mustWait) return transmit(keeper, session, attempt, method, args);

  const reopened = sessionFor(keeper, attempt);
  if (driver.streams?.(args)) {
    reopened.catch(() => undefined);
    if (!session.lost) return transmit(keeper, session, attempt, method, args);
    throw session.lost;
  }
  return reopened.then(
    (next) => transmit(keeper, next, attempt, method, args),
    (error: unknown) => refuseRequest(keeper, args, error),
  );
}

/** Waits for a working connection on behalf of one call. */
export async function sessionFor(keeper: Keeper, attempt: Attempt | undefined): Promise<ClientSession> {
  const { session: before, lostState: knownLoss } = keeper;
  const session = await reopen(keeper, attempt);
  if (session !== before) noteReconnect(attempt, keeper.name);
  if (attempt && isAbandoned(attempt)) throw new Error("The call ended before its request could be sent");
  // Calls that were sent together are all told.
  const lostState = knownLoss ?? keeper.lostState;
  if (attempt && lostState) {
    keeper.lostState = undefined;
    throw new Error(`The connection was lost, and ${lostState}. This request was not sent.`);
  }
  return session;
}

/** A call keeps its connection while it runs, and anyone does while their transaction is open. */
function staysPinned(sender: Sender, session: ClientSession): boolean {
  if (sender.ended !== "finished") return true;
  if (session.transaction !== sender) return false;
  return !session.lost || now() < (session.refuseUntil ??= now() + REFUSAL_MS);
}

function transmit(
  keeper: Keeper,
  session: ClientSession,
  attempt: Attempt | undefined,
  method: string,
  args: unknown[],
): unknown {
  const sender = attempt ?? OUTSIDE_CALLS;
  keeper.pins.set(sender, session);
  if (keeper.driver.sql) {
    const sql = sqlOf(method, args[0]);
    if (beginsTransaction(sql)) session.transaction = sender;
    if (session.transaction && endsTransaction(sql)) session.transaction = undefined;
    if (setsUpSession(sql)) {
      if (!attempt || attempt === keeper.starter || limitsRights(sql)) keeper.hasSetUp = true;
      else session.hasSettings = true;
    }
  }
  if (!session.lost) return trackRequest(keeper, session, attempt, method, args);
  if (keeper.driver.streams?.(args)) throw session.lost;
  return refuseRequest(keeper, args, session.lost);
}

/** Calls the client's own method, and watches for the answer. */
export function trackRequest(
  keeper: Keeper,
  session: ClientSession,
  attempt: Attempt | undefined,
  method: string,
  args: unknown[],
): unknown {
  const { client, waiting } = session;
  const sender = attempt ?? OUTSIDE_CALLS;
  function count(change: number): void {
    const total = (waiting.get(sender) ?? 0) + change;
    if (total) waiting.set(sender, total);
    else waiting.delete(sender);
  }
  function answered(error?: unknown): void {
    count(-1);
    session.overdue = error instanceof Error && /^Query (read|inactivity) timeout/.test(error.message);
    if (!session.overdue) session.answers++;
    if (error instanceof Error && endsConnection(error)) reportLoss(keeper, client, error);
  }
  const callback = callbackOf(keeper, args);
  if (callback) {
    // Drivers call back in the context of whichever call opened their socket.
    args[args.length - 1] = function (this: unknown, ...answer: unknown[]): unknown {
      answered(answer[0]);
      return runIn(attempt, () => callback.apply(this, answer));
    };
  }
  const result: unknown = Reflect.apply(Reflect.get(client, method) as () => unknown, client, args);
  if (callback || result instanceof Promise) count(1);
  if (callback || !(result instanceof Promise)) return result;
  return result.then(
    (value: unknown) => {
      answered();
      return value;
    },
    (error: unknown) => {
      answered(error);
      throw error;
    },
  );
}

export function callbackOf(
  { driver }: Keeper,
  args: unknown[],
): ((...answer: unknown[]) => unknown) | undefined {
  const last = args[args.length - 1];
  return driver.callbacks && typeof last === "function" ? (last as () => unknown) : undefined;
}

function refuseRequest(keeper: Keeper, args: unknown[], error: unknown): Promise<unknown> {
  return Promise.reject(error).catch(callbackOf(keeper, args));
}
