// What code that replaces clients tells the rest of the runtime.
import type { Attempt } from "./attempt.ts";
import { shared } from "./shared.ts";

/** Whether the one request that failed could have reached the other side. */
export type Delivery = "never_sent" | "may_have_run";

export const connectionErrors = shared("connectionErrors", () => new WeakMap<object, Delivery>());

/** Makes `error` a failure of kind `connection`, also as another error's cause, without changing it. */
export function markConnectionError<Thrown>(error: Thrown, delivery: Delivery): Thrown {
  if (typeof error === "object" && error !== null) connectionErrors.set(error, delivery);
  return error;
}

/** Tells the call's log line, and its reply if it fails, that `client` has a new session. */
export function noteReconnect(attempt: Attempt | undefined, client: string): void {
  if (!attempt) return;
  const clients = (attempt.call.reconnected ??= []);
  if (!clients.includes(client)) clients.push(client);
}
