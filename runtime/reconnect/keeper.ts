// Decides when a connection is lost, and replaces it: once for all who wait, and only when someone needs it.
import { runIn } from "../call/attempt.ts";
import type { Attempt } from "../call/call.ts";
import { markConnectionError } from "../failure/signatures.ts";
import { FatalError } from "../failure/errors.ts";
import { fatal } from "../process/fatal.ts";
import { host, now } from "../process/host.ts";
import { logReconnect } from "../log/lines.ts";
import type { ConnectionDriver, DriverClient } from "./drivers.ts";
import { dropClient, openClient } from "./opening.ts";
import type { ReconnectOptions } from "./options.ts";
import type { Pin } from "./pin.ts";
import type { Setting } from "./settings.ts";
import { type ClientSession, mayBeStuck, newSession, stateLostWith } from "./session.ts";

/** How long a connection may stay silent over an abandoned request before it counts as stuck. */
const STUCK_AFTER_MS = 1000;
const FIRST_REOPEN_DELAY_MS = 250;
const MAX_REOPEN_DELAY_MS = 1000;

/** The state behind one `reconnecting` client. */
export interface Keeper extends ReconnectOptions<DriverClient> {
  readonly name: string;
  readonly factory: () => unknown;
  readonly driver: ConnectionDriver;
  /** Where each sender's requests went so far. */
  readonly pins: WeakMap<object, Pin>;
  /** The author's listeners and settings, which each new client is given. */
  settings: Setting[];
  session: ClientSession;
  reopening?: Promise<ClientSession> | undefined;
  /** A new client while it announces itself. What the author's listeners send then goes first. */
  greeting?: DriverClient | undefined;
  failures: number;
  notBefore: number;
  /** The author closed the client. */
  closed?: boolean;
  /** The arguments of the author's own `connect()`. */
  connectArgs?: unknown[];
  /** The call that created or connected the client, whose requests may be part of its set-up. */
  starter: Attempt | undefined;
  /** The set-up changed the session, so a plain new connection would behave differently. */
  hasSetUp?: boolean;
  /** What went with the last connection, until a call has been told. */
  lostState?: string | undefined;
}

export function watchClient(keeper: Keeper, client: DriverClient): void {
  for (const event of keeper.driver.lossEvents) {
    (client as Partial<DriverClient>).on?.(event, (cause) => reportLoss(keeper, client, cause));
  }
}

/** A late word from an old client is ignored, as is an error that its connection survived. */
export function reportLoss(keeper: Keeper, client: DriverClient, cause: unknown): void {
  const { inPlace } = keeper.driver;
  if (client !== keeper.session.client || inPlace?.isUp(client)) return;
  giveUp(keeper, cause);
  inPlace?.failQueued(client, keeper.session.lost);
}

export function giveUp(keeper: Keeper, cause: unknown): void {
  const { session, driver } = keeper;
  if (session.lost) return;
  const reason = Object.assign(new Error(`${keeper.name} lost its connection`), { cause });
  session.lost = markConnectionError(reason);
  session.needsDrop = !driver.inPlace;
  keeper.lostState ??= stateLostWith(session);
}

/** After the author's own first `connect()` has failed, nothing is left retrying. */
export function abandonFirstConnect(keeper: Keeper, error: unknown): void {
  giveUp(keeper, error);
  backOff(keeper);
  void dropClient(keeper, keeper.session.client);
}

/** Resolves to a session that can be used. `attempt` is named in the log as the one that asked. */
export function reopen(keeper: Keeper, attempt: Attempt | undefined): Promise<ClientSession> {
  // A socket keeps the call that it was opened in, and this one will serve many.
  return (keeper.reopening ??= runIn(undefined, () => replaceSession(keeper, attempt)).finally(() => {
    keeper.reopening = undefined;
  }));
}

async function replaceSession(keeper: Keeper, attempt: Attempt | undefined): Promise<ClientSession> {
  const old = keeper.session;
  if (await isOnlyBusy(keeper)) return old;
  if (isIrreplaceable(keeper)) {
    fatal(
      new FatalError(
        `${keeper.name} lost its connection, and a new one would lack the session settings made at start-up. Repeat them in the restore option of reconnecting().`,
      ),
    );
  }
  await sleepUntil(keeper.notBefore);
  const started = now();
  const report = (outcome: "succeeded" | "failed", error: unknown): void =>
    logReconnect(attempt, { client: keeper.name, outcome, latencyMs: now() - started, error });
  try {
    keeper.session = newSession(await openClient(keeper, watchClient));
    keeper.failures = 0;
    report("succeeded", old.lost);
    return keeper.session;
  } catch (error) {
    backOff(keeper);
    report("failed", error);
    throw markConnectionError(error);
  }
}

function isIrreplaceable({ hasSetUp, restore }: Keeper): boolean {
  return !!hasSetUp && !restore;
}

/** Gives a connection that owes an unwanted answer a moment to show that it still works. */
async function isOnlyBusy(keeper: Keeper): Promise<boolean> {
  const { session } = keeper;
  const { answers } = session;
  const stuckAt = now() + STUCK_AFTER_MS;
  while (!session.lost) {
    // A slow query is no reason to stop the server.
    if (session.answers > answers || !mayBeStuck(session) || isIrreplaceable(keeper)) return true;
    if (now() < stuckAt) {
      await sleepUntil(now() + 20);
    } else {
      giveUp(keeper, new Error("stuck on an abandoned request"));
      session.needsDrop = true;
    }
  }
  return false;
}

function backOff(keeper: Keeper): void {
  keeper.notBefore = now() + Math.min(FIRST_REOPEN_DELAY_MS * 2 ** keeper.failures++, MAX_REOPEN_DELAY_MS);
}

function sleepUntil(time: number): Promise<void> {
  return new Promise((resolve) => host.setTimeout(resolve, Math.max(0, time - now())));
}
