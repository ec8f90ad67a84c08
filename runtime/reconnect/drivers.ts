// What each driver needs after a dropped connection. Drivers are told apart by shape, and never imported.
import { dig, type Fields } from "../fields.ts";
import { callbackIn, callMethod, isHeard, nextEvent } from "./client.ts";
import { type Effect, redisEffects, sqlEffects } from "./effects.ts";

export interface Driver {
  name?: string;
  /** Members that tell this driver's clients from others. */
  has: string[];
  lossEvents: string[];
  /** Unwrapped, a loss ends the process unless something listens for `error`. */
  crashes?: boolean;
  protocol?: "sql" | "redis" | "socket";
  /** Whether `method` needs the server, and so waits for a reconnect. */
  sends(method: string, client: object): boolean;
  effects(method: string, args: unknown[], client: object): Effect[];
  /** A function as last argument receives the answer. */
  callbacks?: boolean;
  /** Whether the caller expects a stream at once, so that the request cannot wait. */
  streams?(method: string, args: unknown[]): boolean;
  /** Work under way can end without an error when the connection drops, so its call must be told. */
  endsQuietly?: boolean;
  /** The server's last word on whether a transaction is open, where the driver keeps that. */
  inTransaction?(client: Fields): boolean | undefined;
  /** Whether the client is reconnecting by itself, as it would without `reconnecting`. */
  retries?(client: Fields): boolean;
  /** Settles when a new client can be used. The default repeats the author's `connect()`. */
  open?(client: Fields, connectArgs: unknown[]): unknown;
  /** Closes a client without waiting for the other side. */
  drop(client: Fields): unknown;
}

/** By calling one of these, the author ends the client for good. */
export const CLOSING_METHODS = "close end destroy quit QUIT disconnect terminate logout dispose".split(" ");

/** For a client that no entry below knows. The entries start from it. */
export const OTHER_DRIVER: Driver = {
  has: [],
  lossEvents: ["error", "close", "end", "disconnect", "disconnected"],
  sends: (method) => !(method in {} || /^(is|has)[A-Z]|[lL]istener|^(emit|eventNames|toJSON)$/.test(method)),
  effects: () => ["unknown"],
  drop: (client) => callMethod(client, CLOSING_METHODS.find((name) => name in client) ?? "close"),
};

export const PG_DRIVER: Driver = {
  name: "pg.Client",
  has: ["escapeLiteral", "connectionParameters"],
  lossEvents: ["error", "end"],
  crashes: true,
  protocol: "sql",
  sends: (method) => method === "query",
  effects: (_, [query]) => sqlEffects(query, "postgres"),
  callbacks: true,
  streams: (_, [query]) => "submit" in Object(query),
  inTransaction: (client) =>
    "getTransactionStatus" in client ? callMethod(client, "getTransactionStatus") !== "I" : undefined,
  drop: (client) => callMethod(dig(client, "connection", "stream"), "destroy"),
};

const MYSQL_METHODS: Record<string, Effect[]> = {
  ping: ["read"],
  beginTransaction: ["begin"],
  commit: ["commit"],
  rollback: ["rollback"],
  prepare: ["setting"],
  reset: ["setting"],
  changeUser: ["rights"],
};

export const MYSQL_DRIVER: Driver = {
  name: "mysql2.Connection",
  has: ["changeUser", "connection"],
  lossEvents: ["error", "end"],
  protocol: "sql",
  sends: (method) => /^(query|execute)$/.test(method) || Array.isArray(MYSQL_METHODS[method]),
  effects: (method, [query]) => MYSQL_METHODS[method] ?? sqlEffects(query, "mysql"),
  inTransaction(client) {
    const flags = dig(client["connection"] ?? client, "serverStatus");
    return typeof flags === "number" ? (flags & 1) === 1 : undefined;
  },
  drop: (client) => callMethod(dig(client["connection"] ?? client, "stream"), "destroy"),
};

const BROWSER_DRIVER: Driver = {
  name: "browser",
  has: ["newPage", "version", "on"],
  lossEvents: ["disconnected"],
  sends: (method) => /^(new[A-Z]|create[A-Z]|pages$)/.test(method),
  effects: () => ["unknown"],
  endsQuietly: true,
  // Puppeteer's `close` would also end a browser that the server only connected to.
  drop: (client) => callMethod(client, callMethod(client, "process") === null ? "disconnect" : "close"),
};

export const DRIVERS: Driver[] = [
  PG_DRIVER,
  MYSQL_DRIVER,
  BROWSER_DRIVER,
  {
    ...MYSQL_DRIVER,
    has: ["changeUser", "stream"],
    callbacks: true,
    streams: (_, args) => !callbackIn(args),
    open: (client) => client["threadId"] || nextEvent(client, "connect"),
  },
  {
    name: "redis",
    has: ["HGETALL", "isReady"],
    lossEvents: ["error"],
    crashes: true,
    protocol: "redis",
    // Every command has a twin in capitals.
    sends: (method, client) => method === "sendCommand" || method.toUpperCase() in client,
    effects: redisEffects,
    // With no listener, its first error would have ended the process.
    retries: (client) => client["isOpen"] === true && isHeard(client, "error"),
    open: (client) =>
      client["isReady"] ||
      Promise.all([nextEvent(client, "ready"), client["isOpen"] || callMethod(client, "connect")]),
    drop: (client) => client["isOpen"] && callMethod(client, "disconnect"),
  },
  {
    name: "ioredis",
    has: ["hgetallBuffer", "commandQueue"],
    lossEvents: ["close"],
    protocol: "redis",
    sends: (method, client) => `${method.replace(/Buffer$/, "")}Buffer` in client,
    effects: (method, args, client) => redisEffects(method.replace(/Buffer$/, ""), args, client),
    callbacks: true,
    retries: (client) => client["status"] !== "end",
    open: (client) =>
      /^(end|wait)$/.test(`${client["status"]}`)
        ? callMethod(client, "connect")
        : client["status"] === "ready" || nextEvent(client, "ready"),
    drop: (client) => callMethod(client, "disconnect"),
  },
  {
    name: "ws",
    has: ["terminate", "bufferedAmount"],
    lossEvents: ["error", "close"],
    protocol: "socket",
    sends: (method) => /^(send|ping|pong)$/.test(method),
    effects: (method) => [method === "send" ? "unknown" : "write"],
    callbacks: true,
    open: (client) => client["readyState"] === 1 || nextEvent(client, "open"),
    drop: (client) => callMethod(client, "terminate"),
  },
  {
    ...OTHER_DRIVER,
    name: "imapflow",
    has: ["getMailboxLock", "usable"],
    sends: (method) =>
      /^(mailbox|message|fetch|download|list(Tree)?$|get[MQ]|status|search|append|noop|idle)/.test(method),
    effects: (method) => [
      method === "mailboxOpen" ? "setting" : /^(status|list|append|noop)/.test(method) ? "write" : "unknown",
    ],
    streams: (method) => method === "fetch",
    endsQuietly: true,
  },
  {
    ...OTHER_DRIVER,
    name: "ssh2",
    has: ["forwardOut", "exec"],
    sends: (method) => /^(exec|shell|sftp|subsys|(un)?forward|openssh_)/.test(method),
    // Each `exec` runs in a shell of its own.
    effects: (method) => [method === "exec" ? "write" : /forwardIn/.test(method) ? "listen" : "unknown"],
    callbacks: true,
    endsQuietly: true,
    open: (client, [config]) => config && nextEvent(callMethod(client, "connect", config), "ready"),
  },
];
