export type { LogEvent } from "./events.ts";
export { failure, FatalError, InvalidArgumentError } from "./errors.ts";
export { fatal, requireEnv } from "./fatal.ts";
export { harden } from "./harden.ts";
export type { HardenOptions, HardenServerOptions, LogSink } from "./options.ts";
export type { Failure } from "./reply.ts";
export { hardenServer } from "./server.ts";
export type { ReconnectOptions } from "./reconnect/options.ts";
export { reconnecting } from "./reconnect/reconnecting.ts";
