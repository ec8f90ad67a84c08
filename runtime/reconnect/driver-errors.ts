import type { Delivery } from "../connection.ts";

// Many of these errors have no code and a plain name, so each pattern is tried on "name code message".
const NEVER_SENT_BY_DRIVER =
  /^Mongo(TopologyClosed|ServerSelection|PoolCleared)Error|^\S+ (57P03 |\S+ (Client .* not queryable|Can't add new command|The client is (closed|offline)$|WebSocket is not open))/;
const CUT_OFF_IN_DRIVER =
  /^(MongoNetwork|MaxRetriesPerRequest)|^\S+ (57P0[125] |PROTOCOL_CONNECTION_LOST|ER_SERVER_SHUTDOWN|\S+ (Connection terminated|Socket closed unexpectedly|Disconnects client|Connection is closed\.$))/;

/** Recognises how pg, mysql2, node-redis, ioredis, mongodb and ws say that a connection is gone. */
export function driverDelivery(error: object): Delivery | undefined {
  const { name, code, message } = error as Partial<Record<"name" | "code" | "message", unknown>>;
  if (typeof message !== "string") return undefined;
  const text = `${String(name)} ${String(code)} ${message.slice(0, 100)}`;
  if (NEVER_SENT_BY_DRIVER.test(text)) return "never_sent";
  return CUT_OFF_IN_DRIVER.test(text) ? "may_have_run" : undefined;
}

/** Whether a request's error shows that its connection cannot be used again. */
export function endsConnection(error: object): boolean {
  const { code, fatal } = error as { code?: unknown; fatal?: unknown };
  return fatal === true || code === "ECONNRESET" || code === "EPIPE" || driverDelivery(error) !== undefined;
}
