import type { ConnectionDriver } from "./drivers.ts";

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

/** By calling one of these, the author ends the client for good. */
export const CLOSING_METHODS = [
  "close",
  "end",
  "destroy",
  "quit",
  "QUIT",
  "disconnect",
  "terminate",
  "logout",
  "dispose",
];

/** The driver for a client that no table knows, such as a browser or an SSH session. */
export function otherDriver(
  client: object,
  { local = [], callbacks = false }: ReconnectOptions<never>,
): ConnectionDriver {
  return {
    name: client.constructor?.name ?? "client",
    has: [],
    lossEvents: ["error", "close", "end", "disconnect", "disconnected"],
    sends: (method) =>
      !(
        local.includes(method) ||
        method in {} ||
        /^(is|has)[A-Z]|[lL]istener|^(emit|eventNames|toJSON)$/.test(method)
      ),
    callbacks,
    drop(old) {
      const methods = old as unknown as Record<string, () => unknown>;
      const method = CLOSING_METHODS.find((name) => typeof methods[name] === "function");
      return method && methods[method]?.();
    },
  };
}
