// Notices that a connection is lost and replaces it, once for all who wait.
// Only this file sets a keeper's fields.
import { currentAttempt, runIn } from "../call/attempt.ts";
import { type Attempt, openCalls } from "../call/call.ts";
import { FatalError } from "../failure/errors.ts";
import { markConnectionError } from "../failure/signatures.ts";
import { type Fields, isObject } from "../fields.ts";
import { logReconnect } from "../log/lines.ts";
import { stopProcess } from "../process/fatal.ts";
import { host, now } from "../process/host.ts";
import { withTimeLimit } from "../process/time-limit.ts";
import { callMethod, isHeard, listenTo } from "./client.ts";
import type { Driver } from "./drivers.ts";
import { type Losses, noteLosses, tellLoss } from "./losses.ts";
import { isListening, markLost, newSession, type Session, whenDrained } from "./session.ts";
import { applySettings, type ClientSetting, removeListeners } from "./settings.ts";

export interface ReconnectOptions<Client> {
  /** What the log and the reply call the client. */
  name?: string;
  /** How long one reconnect may take. The default is 20,000. */
  timeoutMs?: number;
  /** Runs on each new connection before any call may use it: the place for `SET`, `USE` or `LISTEN`. */
  restore?: (client: Client) => unknown;
  /** Asked before a call's first use, for a client that announces its loss with no event. */
  isDead?: (client: Client) => boolean;
  /** Disposes of a client that is given up. The default calls its `close`, `end` or the like. */
  close?: (client: Client) => unknown;
  /** For an unknown driver: methods that answer at once, and so must not wait for a reconnect. */
  local?: readonly string[];
  /** For an unknown driver: a function as last argument is a callback that takes an error first. */
  callbacks?: boolean;
}

/** The state behind one `reconnecting` client. */
export interface Keeper extends ReconnectOptions<unknown> {
  readonly name: string;
  readonly factory: () => unknown;
  readonly driver: Driver;
  readonly losses: Losses;
  readonly settings: Set<ClientSetting>;
  /** The connection that each call began on. */
  readonly pins: WeakMap<object, Session>;
  session: Session;
  /** A live connection that later calls have left, until its last answer arrives. */
  draining?: Session | undefined;
  opening?: Promise<void> | undefined;
  /** A new WebSocket while the author's `open` listeners run. What they send goes out before all else. */
  greeting?: Fields | undefined;
  backoff?: { ms: number; until: number } | undefined;
  /** The call that created or connected the client, whose requests may be part of its set-up. */
  starter: Attempt | undefined;
  connectArgs?: unknown[];
  closed?: boolean;
}

export function watchClient(keeper: Keeper, client: Fields): void {
  let wasReady = client["isReady"];
  function onLoss(cause: unknown): void {
    // A node-redis client survives some of its errors.
    if (client !== keeper.session.client || client["isReady"]) return;
    if (wasReady && !keeper.session.lost) failUnsentCommands(client);
    loseConnection(keeper, cause);
  }
  for (const event of keeper.driver.lossEvents) listenTo(client, event, onLoss);
  if (!keeper.driver.retries) return;
  listenTo(client, "ready", () => {
    wasReady = client["isReady"];
    reopenSoon(keeper);
  });
}

export function loseConnection(keeper: Keeper, cause: unknown): void {
  const { session, driver, name } = keeper;
  const isNews = !session.lost;
  markLost(session, markConnectionError(Object.assign(new Error(`${name} lost its connection`), { cause })));
  if (keeper.closed) return;
  if (isNews) noteWhatWasLost(keeper);
  // Reopen now where no request may come: a subscriber sends none, nor does code that first tests `readyState`.
  if (isListening(session)) {
    if (!driver.retries?.(session.client) && !stopIfIrreplaceable(keeper)) reopenSoon(keeper);
  } else if (isNews && session.lastWriter && driver.protocol === "socket") {
    if (!isHeard(session.client, "close")) reopenSoon(keeper);
  }
}

function noteWhatWasLost({ session, driver, restore, losses, pins }: Keeper): void {
  const { carries } = session;
  const lostCallState = carries.has("state") || carries.has("watch");
  // `restore` is trusted to repeat the set-up, and whatever an unknown protocol needs.
  const hadState = lostCallState || (!restore && (carries.has("set-up") || carries.has("unknown")));
  noteLosses(losses, hadState, session.transaction);
  for (const { attempt } of driver.endsQuietly ? openCalls : []) {
    if (attempt && pins.get(attempt) === session)
      tellLoss(losses, attempt, hadState ? undefined : "this call's work may have been cut short");
  }
}

/**
 * node-redis 5 writes a command that was queued just before the loss to the dead socket, and then gives every
 * command the answer of the next. It reads this option right after its `error` event.
 */
function failUnsentCommands({ options }: Fields): void {
  if (!isObject(options) || options["disableOfflineQueue"]) return;
  options["disableOfflineQueue"] = true;
  void Promise.resolve().then(() => delete options["disableOfflineQueue"]);
}

/** Stops the server where a new connection would behave differently for good, such as by being writable. */
export function stopIfIrreplaceable({ session, driver, restore, name }: Keeper): Error | undefined {
  const needsRestore = session.lost && (session.carries.has("set-up") || isListening(session));
  if (!needsRestore || restore || driver.retries?.(session.client)) return undefined;
  const error = new FatalError(
    `${name} lost its connection, and a new one would lack its start-up settings or subscriptions. Repeat them in the restore option of reconnecting().`,
  );
  stopProcess(error, currentAttempt()?.call);
  return error;
}

/** Reopens a lost connection with nobody waiting. One that listens is tried until it is back. */
export function reopenSoon(keeper: Keeper): void {
  if (!keeper.session.lost || keeper.closed || keeper.opening) return;
  reopen(keeper, undefined).catch(() => isListening(keeper.session) && reopenSoon(keeper));
}

/** Resolves when `keeper.session` can be used. `attempt` is named in the log as the one that asked. */
export function reopen(keeper: Keeper, attempt: Attempt | undefined): Promise<void> {
  // Opened outside the call, or the new socket's events would count as that call's for ever.
  keeper.opening ??= runIn(undefined, () => replaceSession(keeper, attempt)).finally(
    () => (keeper.opening = undefined),
  );
  return keeper.opening;
}

async function replaceSession(keeper: Keeper, attempt: Attempt | undefined): Promise<void> {
  const { session: old, backoff, name } = keeper;
  const isMove = !old.lost;
  if (backoff)
    await new Promise<void>((resolve) => host.setTimeout(resolve, Math.max(0, backoff.until - now())));
  else if (!isMove && !keeper.driver.retries) await dropClient(keeper, old.client);
  const startedAt = now();
  const log = (outcome: "succeeded" | "failed", error: unknown): void =>
    logReconnect(attempt, { client: name, outcome, latencyMs: now() - startedAt, error });
  try {
    const client = await openClient(keeper);
    keeper.session = newSession(client, old);
    keeper.backoff = undefined;
    log("succeeded", old.lost);
    if (isMove) drainSession(keeper, old);
  } catch (error) {
    backOff(keeper);
    log("failed", error);
    // A connection that is only busy is better than none.
    if (old.lost) throw markConnectionError(error);
  }
}

async function openClient(keeper: Keeper): Promise<Fields> {
  const { session, driver, connectArgs, timeoutMs = 20_000 } = keeper;
  // A Redis client is kept, since it repeats its own database number and subscriptions.
  const isKept = session.lost && driver.retries;
  const made = (async () => (isKept ? session.client : keeper.factory()))() as Promise<Fields>;
  let isLate = false;
  const opened = made.then(async (client) => {
    if (!isKept) watchClient(keeper, client);
    if (isLate) return client;
    if (driver.protocol === "socket") listenTo(client, "open", () => (keeper.greeting = client));
    if (!isKept) applySettings(keeper.settings, client);
    if (driver.open) await driver.open(client, connectArgs ?? []);
    else if (connectArgs && !client["_connected"]) await callMethod(client, "connect", ...connectArgs);
    keeper.greeting = undefined;
    await keeper.restore?.(client);
    if (keeper.closed) throw new Error(`${keeper.name} was closed`);
    return client;
  });
  return withTimeLimit(opened, timeoutMs, `Reconnecting ${keeper.name}`).catch((error: Error) => {
    isLate = true;
    const isSilent = error.name === "TimeoutError" && !driver.retries?.(session.client);
    const discard = (client: Fields): unknown =>
      (client !== session.client || isSilent) && dropClient(keeper, client);
    made.then(discard, () => undefined);
    throw error;
  });
}

function backOff(keeper: Keeper): void {
  const ms = keeper.backoff ? Math.min(keeper.backoff.ms * 2, 1000) : 250;
  keeper.backoff = { ms, until: now() + ms };
}

function drainSession(keeper: Keeper, old: Session): void {
  keeper.draining = old;
  whenDrained(old, () => {
    if (keeper.draining !== old) return;
    keeper.draining = undefined;
    void dropClient(keeper, old.client);
  });
}

export async function dropClient({ driver, close, settings }: Keeper, client: Fields): Promise<void> {
  try {
    if (!driver.retries) removeListeners(settings, client);
    await withTimeLimit((close ?? driver.drop)(client), 2000, "Closing");
  } catch {
    // It is given up either way.
  }
}

export function noteConnect(keeper: Keeper, args: unknown[]): void {
  const { client, lost } = keeper.session;
  const attempt = currentAttempt();
  // The state of a connection that the author closed does not count as lost.
  if (keeper.closed) keeper.session = newSession(client);
  if (lost) markLost(keeper.session, lost);
  if (lost || !keeper.connectArgs) keeper.starter = attempt;
  if (attempt) keeper.pins.delete(attempt);
  keeper.closed = false;
  keeper.connectArgs = args;
}

export function noteFailedConnect(keeper: Keeper, error: unknown): void {
  loseConnection(keeper, error);
  backOff(keeper);
}

export function noteClose(keeper: Keeper): void {
  keeper.closed = true;
  if (keeper.draining) void dropClient(keeper, keeper.draining.client);
}
