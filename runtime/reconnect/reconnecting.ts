import { currentAttempt } from "../call/attempt.ts";
import { isObject } from "../fields.ts";
import { DRIVERS, OTHER_DRIVER } from "./drivers.ts";
import { type Keeper, type ReconnectOptions, watchClient } from "./keeper.ts";
import { watchPool } from "./pools.ts";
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
  if (typeof factory !== "function")
    throw new TypeError("reconnecting() takes a function: reconnecting(() => new Client())");
  const starter = currentAttempt();
  function keep(client: unknown): unknown {
    if (typeof client === "function")
      throw new TypeError("reconnecting() cannot stand in for a client that is a function");
    // A mocked driver in the author's tests may give nothing.
    if (!isObject(client) || watchPool(client, options.name)) return client;
    const driver = DRIVERS.find(({ has }) => has.every((member) => member in client)) ?? OTHER_DRIVER;
    const name = options.name ?? driver.name ?? client.constructor?.name ?? "client";
    const keeper: Keeper = {
      ...(options as ReconnectOptions<unknown>),
      name,
      factory,
      driver,
      starter,
      session: newSession(client),
      losses: { name },
      settings: new Set(),
      pins: new WeakMap(),
    };
    watchClient(keeper, client);
    return standInFor(keeper);
  }
  const made = factory();
  return ("then" in Object(made) ? Promise.resolve(made).then(keep) : keep(made)) as Made;
}
