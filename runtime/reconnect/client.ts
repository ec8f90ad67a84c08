// Talking to a driver's client, whose types this file cannot import.
import { currentAttempt, runIn } from "../call/attempt.ts";
import { isLostConnection } from "../failure/signatures.ts";
import { dig, type Fields, textAt } from "../fields.ts";

export type ClientMethod = (...args: unknown[]) => unknown;

const ownListeners = new WeakSet<object>();

/** Calls a method, if the object has it. */
export function callMethod(target: unknown, method: PropertyKey, ...args: unknown[]): unknown {
  return (target as Record<PropertyKey, ClientMethod | undefined>)[method]?.(...args);
}

export function listenTo(client: unknown, event: string, listener: ClientMethod): void {
  ownListeners.add(listener);
  callMethod(client, "on", event, listener);
}

/** Whether the server's own code listens for `event`. */
export function isHeard(client: unknown, event: string): boolean {
  const listeners = callMethod(client, "listeners", event);
  return Array.isArray(listeners) && listeners.some((listener) => !ownListeners.has(listener));
}

/** Resolves on `event`, or rejects if the connection fails first. */
export function nextEvent(client: unknown, event: string): Promise<unknown> {
  const listeners: Record<string, ClientMethod> = {};
  return new Promise((resolve, reject) => {
    const fail = (error: unknown): void =>
      reject(error instanceof Error ? error : new Error("Connection closed"));
    Object.assign(listeners, { [event]: resolve, error: fail, close: fail });
    for (const [name, listener] of Object.entries(listeners)) listenTo(client, name, listener);
  }).finally(() => Object.entries(listeners).forEach((entry) => callMethod(client, "off", ...entry)));
}

export function hostOfClient(client: unknown, fallback: string): string {
  const places = [[], ["config"], ["options"], ["options", "socket"]];
  const name = places.map((path) => textAt(client, ...path, "host")).find(Boolean);
  return name?.startsWith("/") ? "localhost" : (name ?? fallback);
}

export function isCutOff(error: unknown): boolean {
  const code = textAt(error, "code");
  return dig(error, "fatal") === true || code === "ECONNRESET" || code === "EPIPE" || isLostConnection(error);
}

/** Whether the driver's own time limit ended a request, which may still be running. */
export function isOverdue(error: unknown): boolean {
  return /^(Query (read|inactivity) timeout|Command timed out)/.test(textAt(error, "message") ?? "");
}

/** A wrapper such as `query(text, values, callback)` passes on an `undefined` when it was given two. */
export function callbackIn(args: unknown[]): ClientMethod | undefined {
  const last = args[args.length - 1] ?? args[args.length - 2];
  return typeof last === "function" ? (last as ClientMethod) : undefined;
}

/** Runs `send`, and calls `settle` with the outcome before its sender sees that, by promise or by `callback`. */
export function watchAnswer(
  args: unknown[],
  callback: ClientMethod | undefined,
  send: () => unknown,
  settle: (error: unknown, isAnswer: boolean) => void,
): unknown {
  const attempt = currentAttempt();
  function watched(this: unknown, ...answer: unknown[]): unknown {
    settle(answer[0], true);
    // Drivers call back in the context of whichever call opened their socket.
    return runIn(attempt, () => callback?.apply(this, answer));
  }
  function succeed(value: unknown): unknown {
    settle(undefined, true);
    return value;
  }
  function fail(error: unknown): never {
    settle(error, true);
    throw error;
  }
  if (callback && dig(args[0], "onResult") === callback) (args[0] as Fields)["onResult"] = watched;
  else if (callback) args[args.lastIndexOf(callback)] = watched;
  try {
    const result = send();
    if (callback) return result;
    // Any other kind of promise would lose its own methods to `then`, or be started by it.
    if (result instanceof Promise && result.constructor === Promise && Object.keys(result).length === 0)
      return result.then(succeed, fail);
    settle(undefined, false);
    return result;
  } catch (error) {
    return fail(error);
  }
}
