// Replaces the sockets beneath fetch, node:http and every driver, which all stay as they are.
import dgram from "node:dgram";
import { subscribe } from "node:diagnostics_channel";
import dns from "node:dns";
import net from "node:net";
import tls from "node:tls";
import type { Frame } from "../protocol.ts";
import { Connection, FAKE_ADDRESS, type Target } from "./connection.ts";
import { blocked, report } from "./control.ts";
import { currentFrames } from "./frames.ts";

type Callback = (...args: unknown[]) => void;

export function containNetwork(): void {
  replaceConnections();
  replaceListeners();
  replaceDatagrams();
  replaceNameLookups();
}

function replaceConnections(): void {
  // fetch connects a few promises after it was called, when the caller may have left the stack.
  let fetchFrames: Frame[] = [];
  let isFetching = false;
  const realFetch = globalThis.fetch;
  globalThis.fetch = function fetch(...args) {
    fetchFrames = currentFrames();
    return realFetch(...args);
  };
  subscribe("undici:client:beforeConnect", () => (isFetching = true));

  const open = (socket: net.Socket, args: unknown[], isSecure: boolean): net.Socket => {
    const { target, callback } = readArguments(args);
    if (callback) socket.once(isSecure ? "secureConnect" : "connect", callback);
    const frames = [...(isFetching ? fetchFrames : []), ...currentFrames()];
    Connection.open(socket, { ...target, isSecure, isFetch: isFetching }, frames);
    isFetching = false;
    fetchFrames = [];
    return socket;
  };
  net.Socket.prototype.connect = function (this: net.Socket, ...args: unknown[]) {
    return open(this, args, this instanceof tls.TLSSocket);
  };
  tls.connect = (...args: unknown[]) => open(new net.Socket(), args, true) as tls.TLSSocket;
}

/** Every overload: a port and a host, a path, or options, which `net.connect` hands on inside an array. */
function readArguments(args: unknown[]): { target: Target; callback?: Callback } {
  const [first, second] = args.flat();
  const options = args.flat().find((value) => typeof value === "object") as Target | undefined;
  const host = typeof second === "string" ? second : undefined;
  const named =
    typeof first === "object" ? {} : Number(first) ? { port: Number(first), host } : { path: `${first}` };
  return { target: { ...options, ...named }, callback: callbackIn(args.flat()) };
}

function callbackIn(args: unknown[]): Callback | undefined {
  return args.findLast((value) => typeof value === "function") as Callback | undefined;
}

/** Stands in for a method such as `listen`, which takes a callback and announces its success with an event. */
function succeedWith(event: string) {
  return function <T extends NodeJS.EventEmitter>(this: T, ...args: unknown[]): T {
    const callback = callbackIn(args);
    if (callback) this.once(event, callback);
    process.nextTick(() => this.emit(event));
    return this;
  };
}

const address = (): net.AddressInfo => ({ address: "127.0.0.1", family: "IPv4", port: 49152 });

function replaceListeners(): void {
  const listen = succeedWith("listening");
  Object.assign(net.Server.prototype, {
    listen(this: net.Server, ...args: unknown[]) {
      report({ kind: "listened" });
      return listen.apply(this, args);
    },
    close: succeedWith("close"),
    address,
  });
}

function replaceDatagrams(): void {
  const { prototype } = dgram.Socket;
  for (const name of Object.keys(prototype).filter((key) => /^set|Membership$/.test(key))) {
    Object.assign(prototype, { [name]() {} });
  }
  Object.assign(prototype, {
    bind: succeedWith("listening"),
    connect: succeedWith("connect"),
    address,
    send(...args: unknown[]) {
      blocked("a UDP packet");
      process.nextTick(() => callbackIn(args)?.(null, 0));
    },
  });
}

function replaceNameLookups(): void {
  const found = { address: FAKE_ADDRESS, family: 4 };
  const wantsAll = (options: unknown): boolean => Boolean((options as dns.LookupOptions | undefined)?.all);
  const refusal = (): Error => Object.assign(blocked("a DNS query"), { code: "ECONNREFUSED" });
  const refuse = (...args: unknown[]): void => process.nextTick(callbackIn(args) as Callback, refusal());
  const reject = (): Promise<never> => Promise.reject(refusal());
  for (const [owner, query] of [
    [dns, refuse],
    [dns.Resolver.prototype, refuse],
    [dns.promises, reject],
    [dns.promises.Resolver.prototype, reject],
  ] as const) {
    const names = Object.getOwnPropertyNames(owner).filter((name) =>
      /^(?:resolve|reverse|lookupS)/.test(name),
    );
    for (const name of names) Object.assign(owner, { [name]: query });
  }
  Object.assign(dns.promises, {
    lookup: async (_: string, options: unknown) => (wantsAll(options) ? [found] : found),
  });
  Object.assign(dns, {
    lookup(_: string, ...args: unknown[]) {
      const answer = wantsAll(args[0]) ? [[found]] : [found.address, found.family];
      process.nextTick(callbackIn(args) as Callback, null, ...answer);
    },
  });
}
