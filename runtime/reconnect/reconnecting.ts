import { currentAttempt } from "../call/attempt.ts";
import { noteReconnect } from "../call/call.ts";
import { logReconnect } from "../log/lines.ts";
import { CONNECTION_DRIVERS, type DriverClient, driverOf, POOL_DRIVERS, type PoolDriver } from "./drivers.ts";
import { type Keeper, watchClient } from "./keeper.ts";
import { otherDriver, type ReconnectOptions } from "./options.ts";
import { newSession } from "./session.ts";
import { standInFor } from "./stand-in.ts";

/**
 * Returns what `factory` returns, or resolves to, as a client that stays usable across dropped connections.
 * The factory runs now, and again when a call needs a connection that has been lost.
 */
export function reconnecting<Made extends object>(
  factory: () => Made,
  options: ReconnectOptions<Awaited<Made>> = {},
): Made {
  if (typeof factory !== "function") {
    throw new TypeError(
      "reconnecting() takes a function that makes the client: reconnecting(() => new Client())",
    );
  }
  const starter = currentAttempt();
  function keep(made: unknown): unknown {
    if (typeof made === "function")
      throw new TypeError("reconnecting() cannot stand in for a client that is a function");
    // A mocked driver in the author's tests may give nothing.
    if (typeof made !== "object" || !made) return made;
    const client = made as DriverClient;
    const pool = driverOf(client, POOL_DRIVERS);
    if (pool) return watchPool(client, pool, options.name ?? pool.name);
    const driver = driverOf(client, CONNECTION_DRIVERS) ?? otherDriver(client, options);
    const keeper: Keeper = {
      ...(options as ReconnectOptions<unknown>),
      name: options.name ?? driver.name,
      factory,
      driver,
      starter,
      session: newSession(client),
      pins: new WeakMap(),
      settings: [],
      failures: 0,
      notBefore: 0,
    };
    watchClient(keeper, client);
    return standInFor(keeper);
  }
  const made = factory();
  return ("then" in Object(made) ? Promise.resolve(made).then(keep) : keep(made)) as Made;
}

/** A pool mends itself, so the author gets the pool itself. */
function watchPool(pool: DriverClient, driver: PoolDriver, name: string): DriverClient {
  let loss: { error: unknown } | undefined;
  driver.watch(pool, (error) => (loss = { error: error instanceof Error ? error : undefined }));
  return pool.on(driver.opened, () => {
    if (!loss) return;
    const current = currentAttempt();
    const attempt = current?.ended ? undefined : current;
    noteReconnect(attempt, name);
    logReconnect(attempt, { client: name, outcome: "succeeded", latencyMs: 0, ...loss });
    loss = undefined;
  });
}
