// Closes the old client and opens the next, each within a time limit.
import { withTimeLimit } from "../process/time-limit.ts";
import { type DriverClient, nextEvent } from "./drivers.ts";
import type { Keeper } from "./keeper.ts";
import { applySettings, isOnce, removeListeners } from "./settings.ts";

const REOPEN_LIMIT_MS = 20_000;
const CLOSE_LIMIT_MS = 2000;

export async function openClient(
  keeper: Keeper,
  watch: (keeper: Keeper, client: DriverClient) => void,
): Promise<DriverClient> {
  const { session, driver } = keeper;
  const { inPlace } = driver;
  if (session.needsDrop) await dropClient(keeper, session.client);
  session.needsDrop = false;

  let client: DriverClient | undefined;
  let isLate = false;
  function checkStillWanted(): void {
    if (isLate || keeper.closed) throw new Error(`${keeper.name} was closed`);
  }
  async function open(): Promise<DriverClient> {
    checkStillWanted();
    client = inPlace ? session.client : ((await keeper.factory()) as DriverClient);
    if (inPlace) {
      wakeClient(keeper);
      await (inPlace.isUp(client) || nextEvent(client, "ready"));
    } else {
      watch(keeper, client);
      checkStillWanted();
      await connectClient(keeper, client);
    }
    await keeper.restore?.(client);
    checkStillWanted();
    return client;
  }
  function discard(): void {
    if (client && !inPlace) void dropClient(keeper, client);
    client = undefined;
  }

  const opened = open();
  try {
    return await withTimeLimit(opened, keeper.timeoutMs ?? REOPEN_LIMIT_MS, `Reconnecting ${keeper.name}`);
  } catch (error) {
    isLate = true;
    // A client that retries by itself is left to it, unless it has gone silent.
    session.needsDrop = inPlace !== undefined && (error as Error).name === "TimeoutError";
    discard();
    // The factory may yet deliver.
    opened.catch(discard);
    throw error;
  } finally {
    if (!isLate) keeper.settings = keeper.settings.filter((setting) => !isOnce(setting));
  }
}

async function connectClient(keeper: Keeper, client: DriverClient): Promise<void> {
  const { driver, connectArgs } = keeper;
  if (driver.opened) client.on(driver.opened, () => (keeper.greeting = client));
  applySettings(keeper.settings, client);
  try {
    await (driver.ready?.(client) ?? (connectArgs && client.connect(...connectArgs)));
  } finally {
    keeper.greeting = undefined;
  }
}

/** Restarts a client that is kept in place, if it has given up. Its failures arrive as events. */
export function wakeClient({ session, driver, closed }: Keeper): void {
  if (session.lost && !closed) Promise.resolve(driver.inPlace?.wake(session.client)).catch(() => undefined);
}

export async function dropClient(keeper: Keeper, client: DriverClient): Promise<void> {
  const { driver, close } = keeper;
  try {
    if (!driver.inPlace) removeListeners(keeper.settings, client);
    await withTimeLimit(
      close ? close(client) : driver.drop(client, keeper.session.lost),
      CLOSE_LIMIT_MS,
      "Closing",
    );
  } catch {
    // It is given up either way.
  }
}
