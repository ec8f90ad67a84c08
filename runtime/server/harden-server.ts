import type { ServerSettings } from "../call/call.ts";
import { checkServerOptions, type HardenServerOptions } from "../call/options.ts";
import { textAt } from "../fields.ts";
import { guarded } from "../log/guard.ts";
import { watchProcess } from "../process/uncaught.ts";
import { shared } from "../shared.ts";
import { watchRequests } from "../upstream/requests.ts";
import type { ServerTransport } from "./messages.ts";
import { tapTransport } from "./tap.ts";

interface Connectable {
  connect?: (transport?: ServerTransport) => unknown;
  /** The low-level server inside an `McpServer`, which every way of connecting goes through. */
  server?: Connectable;
  transport?: ServerTransport;
}

const hardenedServers = shared("servers", () => new WeakMap<object, ServerSettings>());
const tappedTransports = shared("transports", () => new WeakSet<object>());

/**
 * Returns `server`, an `McpServer` or a `Server`, with its transport tapped. It then logs the calls that
 * never reach a handler, explains invalid arguments, and answers in place of a reply that cannot be sent.
 */
export function hardenServer<Server extends object>(server: Server, options?: HardenServerOptions): Server {
  checkServerOptions(options);
  watchProcess();
  watchRequests();

  const outer: Connectable = server;
  const target = typeof outer.server?.connect === "function" ? outer.server : outer;
  const known = hardenedServers.get(target);
  if (known) known.options = { ...known.options, ...options };
  // A test's stand-in for a server may have nothing to connect.
  if (known || typeof target.connect !== "function") return server;

  const name = textAt(target, "_serverInfo", "name")?.slice(0, 100);
  const settings: ServerSettings = { name, sdk: target, options: options ?? {} };
  hardenedServers.set(target, settings);
  if (target.transport?.onmessage) tapOnce(target.transport, settings);
  // A proxy, so that a test's spy on `connect` is still one.
  target.connect = new Proxy(target.connect, {
    apply(connect, self, args: [ServerTransport?]) {
      if (args[0]) tapOnStart(args[0], settings);
      return connect.apply(self, args);
    },
  });
  return server;
}

/** `connect` sets the transport's callbacks and then starts it, in every version of the SDK. */
function tapOnStart(transport: ServerTransport, settings: ServerSettings): void {
  const { start } = transport;
  if (!start) return;
  Object.assign(transport, {
    start() {
      transport.start = start;
      tapOnce(transport, settings);
      return transport.start();
    },
  });
}

function tapOnce(transport: ServerTransport, settings: ServerSettings): void {
  if (tappedTransports.has(transport)) return;
  tappedTransports.add(transport);
  guarded(() => tapTransport(transport, settings));
}
