// A pool opens new connections by itself, so the author keeps the pool itself, and it is only watched.
import { currentAttempt, onAttemptEnd } from "../call/attempt.ts";
import { noteReconnect } from "../call/call.ts";
import { FatalError } from "../failure/errors.ts";
import { dig, type Fields } from "../fields.ts";
import { logReconnect } from "../log/lines.ts";
import { stopProcess } from "../process/fatal.ts";
import { beginRequest, endRequest } from "../upstream/requests.ts";
import {
  callbackIn,
  callMethod,
  type ClientMethod,
  hostOfClient,
  isCutOff,
  isHeard,
  isOverdue,
  listenTo,
  watchAnswer,
} from "./client.ts";
import { type Driver, MYSQL_DRIVER, PG_DRIVER } from "./drivers.ts";
import { mayChangeData } from "./effects.ts";
import { noteCrashAverted } from "./losses.ts";
import {
  isListening,
  isWorthLeaving,
  newSession,
  noteRequest,
  OUTSIDE_CALLS,
  type Session,
} from "./session.ts";

/** False if `pool` is no pool that is known here. */
export function watchPool(pool: Fields, name: string | undefined): boolean {
  if ("idleCount" in pool && "options" in pool) watchPgPool(pool, name ?? "pg.Pool");
  else if ("getConnection" in pool && "releaseConnection" in pool)
    watchMysqlPool((pool["pool"] ?? pool) as Fields, name ?? "mysql2.Pool");
  else if ("db" in pool && "startSession" in pool) watchMongoClient(pool, name ?? "MongoClient");
  else return false;
  return true;
}

/** Logs the first new connection after a loss. Returns the function that takes the news of one. */
function logReplacements(pool: Fields, event: string, client: string): ClientMethod {
  let loss: { error: unknown } | undefined;
  listenTo(pool, event, () => {
    const attempt = currentAttempt()?.ended ? undefined : currentAttempt();
    if (loss) noteReconnect(attempt, client);
    if (loss) logReconnect(attempt, { client, outcome: "succeeded", latencyMs: 0, ...loss });
    loss = undefined;
  });
  return (error) => (loss = { error: error instanceof Error ? error : undefined });
}

function watchPgPool(pool: Fields, name: string): void {
  const onLoss = logReplacements(pool, "connect", name);
  const sessions = watchSqlPool(pool, PG_DRIVER, "connect", pool["options"], "max", (session, error) => {
    onLoss(error);
    if (isListening(session) && !isHeard(session.client, "error")) stop(error);
  });
  // A setting made with `pool.query` is meant to last. One on a borrowed client is made again at each loan.
  let isUsedAsSession = false;
  intercept(pool, "query", (args, send) => {
    isUsedAsSession ||= PG_DRIVER.effects("query", args, pool).includes("setting");
    return send();
  });
  // With no listener, these losses ended the process. They still do, where carrying on would hide lost state.
  const stop = (cause: unknown): void =>
    stopProcess(
      new FatalError(`${name} lost a connection that held a transaction, a setting or a LISTEN.`, { cause }),
      undefined,
    );
  listenTo(pool, "error", (error, client) => {
    const session = sessions.get(client as object);
    const hadState = session?.carries.has("set-up") || (isUsedAsSession && session?.carries.has("state"));
    if ((hadState || session?.transaction) && !isHeard(pool, "error")) stop(error);
  });
}

function watchMysqlPool(pool: Fields, name: string): void {
  const onLoss = logReplacements(pool, "connection", name);
  watchSqlPool(pool, MYSQL_DRIVER, "getConnection", pool["config"], "connectionLimit", (_, error) =>
    onLoss(error),
  );
}

/** Reports each query to its call, and adds a place to the pool for each that an abandoned call is stuck on. */
function watchSqlPool(
  pool: Fields,
  driver: Driver,
  checkOut: string,
  options: unknown,
  limit: string,
  onLoss: (session: Session, error: unknown) => void,
): WeakMap<object, Session> {
  const sessions = new WeakMap<object, Session>();
  const size = Number(dig(options, limit));
  const stuck = new Set<Session>();
  const resize = (): unknown => Reflect.set(options as object, limit, size + Math.min(stuck.size, size));

  function watchQuery(session: Session, args: unknown[], send: () => unknown): unknown {
    const attempt = currentAttempt();
    // A pool's connections come and go, so a role that a call sets is ordinary state here.
    const effects = driver.effects("query", args, session.client).filter((effect) => effect !== "rights");
    const isSetUp = !attempt && effects.includes("setting");
    const answered = noteRequest(session, driver, effects, attempt ?? OUTSIDE_CALLS, isSetUp);
    const report = beginRequest(attempt, "QUERY", hostOfClient(session.client, "database"));
    if (report) report.changesNothing = !mayChangeData(effects);
    const wouldCrash = driver.crashes && !isHeard(session.client, "error");
    function growIfStuck(end: string): void {
      // A pool of one is often used as a single connection, whose order and state matter.
      if (end === "finished" || session.pending.size === 0 || (size <= 1 && !isWorthLeaving(session))) return;
      stuck.add(session);
      resize();
    }
    if (attempt) onAttemptEnd(attempt, growIfStuck);
    const callback = callbackIn(args) ?? callbackIn([dig(args[0], "onResult")]);
    return watchAnswer(args, callback, send, (error, isAnswer) => {
      answered(error, isAnswer);
      if (stuck.delete(session)) resize();
      const isLost = isCutOff(error) || isOverdue(error);
      if (report && error && !isLost) report.changesNothing = true;
      endRequest(report, isLost ? error : undefined);
      if (wouldCrash && isCutOff(error)) noteCrashAverted("the pool", attempt, effects);
    });
  }

  listenTo(pool, "acquire", (connection) => {
    if (sessions.has(connection as object)) return;
    const session = newSession(connection as Fields);
    sessions.set(session.client, session);
    // A pool stops listening to a connection while it is checked out.
    listenTo(connection, "error", (error) => onLoss(session, error));
    for (const method of ["query", "execute"])
      intercept(session.client, method, (args, send) => watchQuery(session, args, send));
  });
  intercept(pool, checkOut, (args, send) => {
    const attempt = currentAttempt();
    let place: string | undefined = undefined;
    const result = watchAnswer(args, callbackIn(args), send, (error) => {
      if (error && place) endRequest(beginRequest(attempt, "QUERY", place), error);
    });
    // pg parses its connection string only when it makes a client, which the checkout has now done.
    place = hostOfClient(dig(pool, "_clients", 0) ?? dig(options, "connectionConfig"), "database");
    return result;
  });
  return sessions;
}

function intercept(
  object: Fields,
  method: string,
  around: (args: unknown[], send: () => unknown) => unknown,
): void {
  const original = object[method];
  if (typeof original !== "function") return;
  object[method] = new Proxy(original, {
    apply: (_, self, args) => around(args, () => original.apply(self, args)),
  });
}

/** The mongodb driver fails to recover in two ways. Mending them takes its private state, where that is found. */
function watchMongoClient(client: Fields, name: string): void {
  const onLoss = logReplacements(client, "connectionReady", name);
  listenTo(client, "connectionPoolCleared", onLoss);
  listenTo(client, "connectionClosed", (event) => dig(event, "reason") === "error" && onLoss());
  // A failed connect leaves a closed topology behind. Without one, the next operation connects again.
  listenTo(client, "topologyClosed", () => onLoss((client["topology"] = undefined)));
  // After a write to a socket that has just ended, the driver waits for ever for it to drain.
  const watched = new WeakSet<object>();
  listenTo(client, "connectionCheckedOut", (event) => {
    const servers = dig(client, "topology", "s", "servers") as Map<unknown, unknown> | undefined;
    const connections = dig(servers?.get(dig(event, "address")), "pool", "checkedOutConnections");
    for (const { socket } of (connections ?? []) as { socket?: object }[]) {
      if (!socket || watched.has(socket)) continue;
      watched.add(socket);
      listenTo(socket, "close", () => callMethod(socket, "emit", "drain"));
    }
  });
}
