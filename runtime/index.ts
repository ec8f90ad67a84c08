// The mcp-harden runtime. It gives every tool call a truthful reply and one log line.
//
//   request
//     -> hardenServer   sees the request on the transport, and opens a call        (server/)
//     -> harden         checks the arguments, and runs the handler in a loop       (handler/)
//          the handler  its HTTP requests and queries are counted                  (upstream/)
//          a failure    gets a kind, and is retried if the tool only reads         (failure/, call/)
//          the reply    keeps the author's words, and gains advice                 (reply/)
//     -> hardenServer   takes a last look at the reply, and ends the call          (server/)
//     -> the log line                                                              (log/)
//
// The call travels from step to step in an AsyncLocalStorage. Without `hardenServer`, `harden` opens and ends
// it. Nothing here opens a connection of its own, and the only files that it writes are the log's.
export { failure, FatalError, InvalidArgumentError } from "./failure/errors.ts";
export { harden } from "./handler/harden.ts";
export { fatal } from "./process/fatal.ts";
export { requireEnv } from "./process/require-env.ts";
export { reconnecting } from "./reconnect/reconnecting.ts";
export { hardenServer } from "./server/harden-server.ts";
export type { HardenOptions, HardenServerOptions, LogSink } from "./call/options.ts";
export type { Failure } from "./failure/diagnosis.ts";
export type { LogEvent } from "./log/events.ts";
export type { ReconnectOptions } from "./reconnect/keeper.ts";
