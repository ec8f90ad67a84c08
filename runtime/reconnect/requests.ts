// Sends each request over the right connection: the one its call began on, or else a working one.
import { currentAttempt } from "../call/attempt.ts";
import type { Attempt } from "../call/call.ts";
import { openCalls } from "../call/call.ts";
import { noteReconnect } from "../call/call.ts";
import { giveUp, type Keeper, reopen } from "./keeper.ts";
import { type DriverCallback, type Pin, pinHolds, pinTo } from "./pin.ts";
import { type ClientSession, isAbandoned, mayBeStuck, newSession, OUTSIDE_CALLS } from "./session.ts";
import { beginsTransaction, endsTransaction, limitsRights, setsUpSession, sqlOf } from "./sql.ts";

type ClientMethods = Record<string, unknown>;

/**
 * The `apply` trap of the client's `method` or, without one, of a method of an object that the client handed out.
 * It calls the driver itself: mysql2 pays for each frame above a query.
 */
export function senderOf(
  keeper: Keeper,
  method = "",
): (target: unknown, self: unknown, args: unknown[]) => unknown {
  return function send(target, self, args, chosen?: Pin): unknown {
    const direct = keeper.closed ? keeper.session.client : keeper.greeting;
    const pin = direct ? undefined : (chosen ?? pinAtOnce(keeper, args));
    const client = direct ?? pin?.session.client;
    if (!client) return sendLater(keeper, method, args, (later) => send(target, self, args, later));

    if (pin && keeper.driver.sql) noteStatement(keeper, pin, sqlOf(method, args[0]));
    if (pin?.session.lost) return refuseRequest(keeper, args, pin.session.lost);
    const callback = callbackOf(keeper, args);
    if (pin && callback) args[args.lastIndexOf(callback)] = pin.watchCallback(callback);
    const result: unknown = Reflect.apply(
      (method ? (client as object as ClientMethods)[method] : target) as () => unknown,
      method ? client : self,
      args,
    );
    if (pin && !callback && isPlainPromise(result)) return pin.watchPromise(result);
    return result === client ? self : result;
  };
}

/** Any other kind would lose its own methods to `then`, or be started by it. */
function isPlainPromise(value: unknown): value is Promise<unknown> {
  return value instanceof Promise && value.constructor === Promise && Object.keys(value).length === 0;
}

/** Nothing if the request has to wait. */
function pinAtOnce(keeper: Keeper, args: unknown[]): Pin | undefined {
  const attempt = currentAttempt();
  const pin = keeper.pins.get(attempt ?? OUTSIDE_CALLS);
  if (pin && pinHolds(pin)) return pin;
  const { session } = keeper;
  if (keeper.isDead?.(session.client)) giveUp(keeper, undefined);
  const mustWait = session.lost || keeper.reopening || (attempt && keeper.lostState) || mayBeStuck(session);
  if (!mustWait) return pinTo(keeper, session, attempt);
  if (!keeper.driver.streams?.(args)) return undefined;
  // A stream takes its chance with this connection, while the next is opened.
  reopen(keeper, attempt).catch(() => undefined);
  return pinTo(keeper, session, attempt);
}

function sendLater(
  keeper: Keeper,
  method: string,
  args: unknown[],
  send: (pin: Pin) => unknown,
): Promise<unknown> {
  const attempt = currentAttempt();
  const answer = sessionFor(keeper, attempt).then(
    (session) => {
      const result = send(pinTo(keeper, session, attempt));
      // What mysql2 returns beside a callback has a `then` that throws.
      return callbackOf(keeper, args) && !(result instanceof Promise) ? undefined : result;
    },
    (error: Error) => {
      if (attempt && keeper.driver.sql && beginsTransaction(sqlOf(method, args[0])))
        refuseTheRest(keeper, attempt, error);
      return refuseRequest(keeper, args, error);
    },
  );
  return handOver(keeper, args, answer);
}

/** With no callback, ws drops what it cannot send. A rejection in its place would stop the server. */
function handOver(keeper: Keeper, args: unknown[], answer: Promise<unknown>): Promise<unknown> {
  if (keeper.driver.unawaited && !callbackOf(keeper, args)) answer.catch(() => undefined);
  return answer;
}

/** A call that carried on after `error` would write outside the transaction or session that it counts on. */
function refuseTheRest(keeper: Keeper, attempt: Attempt, error: Error): Error {
  pinTo(keeper, { ...newSession(keeper.session.client), lost: error }, attempt);
  return error;
}

/** Waits for a working connection on behalf of one call. */
export async function sessionFor(keeper: Keeper, attempt: Attempt | undefined): Promise<ClientSession> {
  const { session: before, lostState: knownLoss } = keeper;
  const session = await reopen(keeper, attempt);
  if (session !== before) noteReconnect(attempt, keeper.name);
  if (attempt && isAbandoned(attempt)) throw new Error("The call ended before its request could be sent");
  // Calls that were sent together are all told.
  const lostState = knownLoss ?? keeper.lostState;
  // A timer that an old call left behind must not use up the news. A queue may be working for an open call.
  if (attempt && lostState && (!attempt.ended || openCalls.size > 0)) {
    keeper.lostState = undefined;
    const news = new Error(`The connection was lost, and ${lostState}. This request was not sent.`);
    throw refuseTheRest(keeper, attempt, news);
  }
  return session;
}

function noteStatement(keeper: Keeper, { session, sender }: Pin, sql: string): void {
  if (beginsTransaction(sql)) session.transaction = sender;
  if (session.transaction && endsTransaction(sql)) session.transaction = undefined;
  if (!setsUpSession(sql)) return;
  if (sender === OUTSIDE_CALLS || sender === keeper.starter || limitsRights(sql)) keeper.hasSetUp = true;
  else session.hasSettings = true;
}

export function callbackOf({ driver }: Keeper, args: unknown[]): DriverCallback | undefined {
  // A wrapper such as `query(text, values, callback)` passes on an `undefined` when it was given two.
  const last = args[args.length - 1] ?? args[args.length - 2];
  return driver.callbacks && typeof last === "function" ? (last as DriverCallback) : undefined;
}

function refuseRequest(keeper: Keeper, args: unknown[], error: unknown): Promise<unknown> {
  if (keeper.driver.streams?.(args)) throw error;
  const config = keeper.driver.sql ? (args[0] as { callback?: DriverCallback } | undefined) : undefined;
  return handOver(keeper, args, Promise.reject(error).catch(callbackOf(keeper, args) ?? config?.callback));
}
