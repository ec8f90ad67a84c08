// What each driver needs after a dropped connection. Drivers are told apart by shape, never imported.
import { type MongoTopology, watchMongoClient } from "./mongodb.ts";

export type ClientListener = (error?: unknown) => void;

/** The members that this code uses. Each client has only some of them. */
export interface DriverClient {
  on(event: string, listener: (value: DriverClient) => void): DriverClient;
  off(event: string, listener: ClientListener): DriverClient;
  listenerCount(event: string): number;
  connect(...args: unknown[]): Promise<unknown>;
  disconnect(): unknown;
  terminate(): unknown;
  flushQueue(error: unknown, options: object): void;
  commandQueue: unknown;
  prevCommandQueue: unknown;
  prevCondition: unknown;
  options?: { disableOfflineQueue: boolean };
  connection: DriverClient;
  stream: { destroy(error?: Error): void };
  topology: MongoTopology | undefined;
  address: string;
  reason: string;
  isOpen: boolean;
  isReady: boolean;
  status: string;
  readyState: number;
  threadId: number | null;
}

/** A client that opens new connections by itself, and is never replaced. */
export interface PoolDriver {
  name: string;
  /** Members that tell this driver's clients from others. */
  has: string[];
  /** Keeps a loss from crashing the process or closing the pool, and reports it. */
  watch(pool: DriverClient, lost: ClientListener): void;
  /** The event that announces a new connection. */
  opened: string;
}

/** A client that is one connection. */
export interface ConnectionDriver {
  name: string;
  has: string[];
  /** The events that tell of a loss. */
  lossEvents: string[];
  /** Whether `method` needs the server, and so waits for a reconnect. */
  sends(method: string, client: object): boolean;
  /** A function as last argument receives the answer. */
  callbacks?: boolean;
  /** Its methods return nothing, so nobody is there to catch a promise. */
  unawaited?: boolean;
  /** Whether the caller expects a stream at once, so that the request cannot wait. */
  streams?(args: unknown[]): boolean;
  /** Requests are SQL, so transactions and session settings can be seen. */
  sql?: boolean;
  /** The event that ends a new client's handshake, where its author may be listening. */
  opened?: string;
  /** Settles when a client that has just been made can be used. */
  ready?(client: DriverClient): unknown;
  /** Closes the connection without waiting for the other side. */
  drop(client: DriverClient, reason: Error | undefined): unknown;
  /** For a client that retries by itself, and is kept: its state, and how to start it once it has given up. */
  inPlace?: {
    isUp(client: DriverClient): boolean;
    wake(client: DriverClient): unknown;
    /** Fails the commands that were under way when the connection dropped. */
    failQueued(client: DriverClient, reason: unknown): unknown;
  };
}

export const POOL_DRIVERS: PoolDriver[] = [
  {
    name: "pg.Pool",
    has: ["idleCount", "waitingCount"],
    // The pool stops listening to a client while it is checked out.
    watch: (pool, lost) =>
      pool.on("error", lost).on("acquire", (client) => client.off("error", lost).on("error", lost)),
    opened: "connect",
  },
  {
    name: "mysql2.Pool",
    has: ["getConnection", "releaseConnection"],
    watch: (pool, lost) => pool.on("connection", (connection) => connection.on("error", lost)),
    opened: "connection",
  },
  {
    name: "MongoClient",
    has: ["db", "startSession"],
    watch: watchMongoClient,
    opened: "connectionReady",
  },
];

const mysqlDriver = {
  name: "mysql2.Connection",
  lossEvents: ["error", "end"],
  sends: (method: string) =>
    /^(query|execute|prepare|ping|beginTransaction|commit|rollback|changeUser|reset)$/.test(method),
  sql: true,
};

export const CONNECTION_DRIVERS: ConnectionDriver[] = [
  {
    name: "pg.Client",
    has: ["escapeLiteral", "connectionParameters"],
    lossEvents: ["error", "end"],
    sends: (method) => method === "query",
    callbacks: true,
    streams: ([query]) => "submit" in Object(query),
    sql: true,
    drop: (client) => client.connection.stream.destroy(),
  },
  {
    ...mysqlDriver,
    has: ["changeUser", "stream"],
    callbacks: true,
    streams: (args) => !args.some((arg) => typeof arg === "function"),
    opened: "connect",
    ready: (client) => client.threadId || nextEvent(client, "connect"),
    drop: (client, reason) => client.stream.destroy(reason),
  },
  {
    ...mysqlDriver,
    has: ["changeUser", "connection"],
    drop: (client, reason) => client.connection.stream.destroy(reason),
  },
  {
    name: "redis",
    has: ["HGETALL", "isReady"],
    lossEvents: ["error"],
    // Every command has a twin in capitals. `multi` only starts a builder.
    sends: (method, client) =>
      method === "sendCommand" || (method.toUpperCase() in client && !/^multi$/i.test(method)),
    drop: (client) => client.isOpen && client.disconnect(),
    inPlace: {
      isUp: (client) => client.isReady,
      wake: (client) => client.isOpen || client.connect(),
      // Version 5 writes a command that was queued just before the loss to the dead socket, and then gives
      // every command the answer of the next. It reads this option right after its `error` event.
      failQueued({ options }: DriverClient): void {
        if (!options || options.disableOfflineQueue) return;
        options.disableOfflineQueue = true;
        void Promise.resolve().then(() => (options.disableOfflineQueue = false));
      },
    },
  },
  {
    name: "ioredis",
    has: ["hgetallBuffer", "flushQueue", "commandQueue"],
    lossEvents: ["close"],
    sends: (method, client) => `${method}Buffer` in client && method !== "multi",
    callbacks: true,
    drop(client: DriverClient): unknown {
      client.stream.destroy();
      return nextEvent(client, "close");
    },
    inPlace: {
      isUp: (client) => client.status === "ready",
      wake: (client) => client.status === "end" && client.connect(),
      // Left in the queue, unanswered commands would be sent a second time. Those of a handshake must stay,
      // and so must all that wait for the very first connection.
      failQueued: (client, reason) =>
        client.prevCondition &&
        client.flushQueue(reason, { commandQueue: client.prevCommandQueue === client.commandQueue }),
    },
  },
  {
    name: "ws",
    has: ["terminate", "bufferedAmount"],
    lossEvents: ["error", "close"],
    sends: (method) => /^(send|ping|pong)$/.test(method),
    callbacks: true,
    unawaited: true,
    opened: "open",
    ready: (client) => client.readyState === 1 || nextEvent(client, "open"),
    drop: (client) => client.terminate(),
  },
];

export function driverOf<Driver extends { has: string[] }>(
  client: object,
  drivers: Driver[],
): Driver | undefined {
  return drivers.find(({ has }) => has.every((member) => member in client));
}

/** Resolves on `event`, or rejects if the connection fails first. */
export function nextEvent(client: DriverClient, event: string): Promise<void> {
  return new Promise((resolve, reject) => {
    const succeed = (): void => settle(resolve);
    const fail = (error: unknown): void => settle(() => reject(error ?? new Error("Connection is closed.")));
    function settle(finish: () => void): void {
      client.off(event, succeed).off("error", fail).off("close", fail);
      finish();
    }
    client.on(event, succeed).on("error", fail).on("close", fail);
  });
}
