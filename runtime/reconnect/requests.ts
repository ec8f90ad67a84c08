// Sends a request now, makes it wait for a connection, or refuses it, and reports it to its call.
import { currentAttempt } from "../call/attempt.ts";
import { type Attempt, noteReconnect } from "../call/call.ts";
import { dig, type Fields } from "../fields.ts";
import { beginRequest, endRequest } from "../upstream/requests.ts";
import {
  callbackIn,
  type ClientMethod,
  hostOfClient,
  isCutOff,
  isHeard,
  isOverdue,
  watchAnswer,
} from "./client.ts";
import { type Effect, mayChangeData, redisCommand } from "./effects.ts";
import { type Keeper, loseConnection, reopen, reopenSoon, stopIfIrreplaceable } from "./keeper.ts";
import { noteCrashAverted, noteFailureSeen, noteRecall, refusalFor, tellLoss } from "./losses.ts";
import { isWorthLeaving, noteRequest, OUTSIDE_CALLS } from "./session.ts";

interface ClientRequest {
  readonly method: string;
  readonly args: unknown[];
  readonly effects: Effect[];
  run(client: Fields): unknown;
}

export function sendRequest(keeper: Keeper, { method, args, effects, run }: ClientRequest): unknown {
  const { driver, session: before } = keeper;
  if (keeper.closed || keeper.greeting) return run(keeper.greeting ?? before.client);
  const attempt = currentAttempt();
  const sender = attempt ?? OUTSIDE_CALLS;
  const callback = (keeper.callbacks ?? driver.callbacks) ? callbackIn(args) : undefined;
  const isStream = driver.streams?.(method, args);
  const report = beginRequest(
    attempt,
    requestName(keeper, method, args),
    hostOfClient(before.client, keeper.name),
  );
  if (report) report.changesNothing = !mayChangeData(effects);

  function finish(failure: unknown): void {
    endRequest(report, failure);
    if (failure && !isOverdue(failure) && driver.crashes && !isHeard(before.client, "error"))
      noteCrashAverted(keeper.name, attempt, effects);
  }

  function dispatch(): unknown {
    const { session } = keeper;
    const isStartUp = !attempt || attempt === keeper.starter;
    if (attempt) keeper.pins.set(attempt, session);
    // Nothing tells when a stream has ended, so it never counts as a plain read.
    const answered = noteRequest(
      session,
      driver,
      isStream ? [...effects, "write"] : effects,
      sender,
      isStartUp,
    );
    if (effects.includes("insert")) keeper.losses.insertedOn = session;
    return watchAnswer(
      args,
      callback,
      () => run(session.client),
      (error, isAnswer) => {
        // mysql2 tells only the queries under way that it has lost its connection.
        if (isCutOff(error) && !driver.retries && session === keeper.session) loseConnection(keeper, error);
        answered(error, isAnswer);
        if (error) noteFailureSeen(keeper.losses, attempt);
        const isLost = session.lost || isCutOff(error) || isOverdue(error);
        if (report && error && !isLost) report.changesNothing = true;
        finish(isLost ? error : undefined);
      },
    );
  }

  function refuse(error: unknown, isLate = false): unknown {
    noteFailureSeen(keeper.losses, attempt);
    finish(error);
    if (isStream) throw error;
    if (callback || driver.protocol !== "socket")
      return Promise.reject(error).catch(callback ?? (dig(args[0], "callback") as ClientMethod | undefined));
    // With no callback, ws drops what it cannot send. A call hears of that, but a heartbeat must not crash.
    if (method !== "send" || !attempt || attempt.ended) return undefined;
    if (!isLate) throw error;
    return void tellLoss(keeper.losses, attempt, "a message could not be sent");
  }

  if (
    keeper.isDead &&
    !(attempt && !attempt.ended && keeper.pins.has(attempt)) &&
    keeper.isDead(before.client)
  )
    loseConnection(keeper, undefined);
  noteRecall(keeper.losses, keeper.opening || before.lost ? undefined : before, effects);
  const refusal =
    stopIfIrreplaceable(keeper) ?? refusalFor(keeper.losses, attempt, effects) ?? lostPin(keeper, attempt);
  if (refusal) return refuse(refusal);
  if (!mustWait(keeper, effects)) return dispatch();
  if (isStream) {
    reopenSoon(keeper);
    return before.lost ? refuse(before.lost) : dispatch();
  }
  return reopen(keeper, attempt).then(
    () => {
      if (keeper.session !== before) noteReconnect(attempt, keeper.name);
      const result = dispatch();
      // What mysql2 returns beside a callback has a `then` that throws.
      return callback && !(result instanceof Promise) ? undefined : result;
    },
    (error) => {
      // A call that carried on might write without the `BEGIN` that it could not send.
      if (attempt) keeper.pins.set(attempt, before);
      return refuse(error, true);
    },
  );
}

/** A call stays on the connection that it began on, unless the driver itself would have moved it. */
function lostPin({ pins, driver }: Keeper, attempt: Attempt | undefined): Error | undefined {
  const pinned = attempt && attempt.ended !== "finished" ? pins.get(attempt) : undefined;
  return pinned?.lost && (pinned.transaction || !driver.retries?.(pinned.client)) ? pinned.lost : undefined;
}

function mustWait({ session, driver, opening, draining, restore }: Keeper, effects: Effect[]): boolean {
  if (opening) return true;
  if (!session.lost) return !draining && !effects.includes("recall") && isWorthLeaving(session);
  // A client that retries by itself keeps its own rules for queueing and failing.
  return (
    !!restore ||
    !driver.retries?.(session.client) ||
    effects.some((effect) => !/^(read|write|unwatch|listen|tie)$/.test(effect))
  );
}

/** The request's name in the log. An unknown Redis command is the caller's own text, and is left out. */
function requestName({ driver, session }: Keeper, method: string, args: unknown[]): string {
  if (driver.protocol === "sql") return "QUERY";
  const name = (driver.protocol === "redis" ? `${redisCommand(method, args)[0]}` : method).toUpperCase();
  return driver.protocol !== "redis" || name in session.client || name.toLowerCase() in session.client
    ? name
    : "COMMAND";
}
