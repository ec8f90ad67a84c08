// The object that the author holds. It passes everything on to whichever client is current.
import { currentAttempt } from "../call/attempt.ts";
import type { Fields } from "../fields.ts";
import { beginRequest, endRequest } from "../upstream/requests.ts";
import { callbackIn, callMethod, type ClientMethod, hostOfClient, isHeard, nextEvent } from "./client.ts";
import { CLOSING_METHODS } from "./drivers.ts";
import { dropClient, type Keeper, noteClose, noteConnect, noteFailedConnect, reopenSoon } from "./keeper.ts";
import { commandBatch, commandGroup, isCommandGroup } from "./redis.ts";
import { sendRequest } from "./requests.ts";
import { noteEffect, OUTSIDE_CALLS } from "./session.ts";
import { addSetting, type ClientSetting, SETTING_METHODS } from "./settings.ts";

export function standInFor(keeper: Keeper): object {
  const { driver } = keeper;
  const isRedis = driver.protocol === "redis";
  const current = (): Fields => keeper.greeting ?? keeper.session.client;
  const hideClient = (value: unknown): unknown => (value === current() ? standIn : value);
  const remember = (setting: ClientSetting): void =>
    addSetting(keeper.settings, setting, !!keeper.session.lost);
  // An empty target, since a proxy may not contradict a frozen one. It answers `instanceof`.
  const target = Object.create(Object.getPrototypeOf(current()) as object) as object;
  const methods = new Map<PropertyKey, unknown>();

  const standIn: object = new Proxy(target, {
    get(_, member) {
      if (methods.has(member)) return methods.get(member);
      // Read from the client itself, since getters and methods may use private fields.
      const value: unknown = Reflect.get(current(), member);
      if (member === "readyState") noteOutage(keeper);
      if (isRedis && isCommandGroup(value)) return commandGroup(keeper, String(member), value);
      if (typeof value !== "function" || /^(constructor|on(open|message|error|close))$/.test(String(member)))
        return value;
      const method = methodFor(member);
      return methods
        .set(member, new Proxy(value, { apply: (_target, _self, args) => method(args) }))
        .get(member);
    },
    set: (_, member, value: unknown) => assign(member, [value]) || Reflect.set(current(), member, value),
    defineProperty: (_, member, property) =>
      assign(member, [property.value]) || Reflect.defineProperty(current(), member, property),
    deleteProperty: (_, member) => assign(member, []) || Reflect.deleteProperty(current(), member),
    has: (_, member) => member in current(),
    ownKeys: () => Reflect.ownKeys(current()),
    getOwnPropertyDescriptor(_, member) {
      const property = Reflect.getOwnPropertyDescriptor(current(), member);
      return property && { ...property, configurable: true };
    },
  });

  /** True for a replaced method. It stays off the client, or it would call itself in place of the original. */
  function assign(member: PropertyKey, args: unknown[]): boolean {
    const isMethod = typeof args[0] === "function" && member in target && !/^on[a-z]{4}/.test(String(member));
    if (isMethod) return !!methods.set(member, args[0]);
    methods.delete(member);
    if (typeof member === "string") remember({ member, args, assigned: true });
    return false;
  }

  function methodFor(member: PropertyKey): (args: unknown[]) => unknown {
    const name = String(member);
    const direct = (args: unknown[]): unknown => hideClient(callMethod(current(), member, ...args));
    const send = (args: unknown[]): unknown => {
      const run = (client: Fields): unknown => hideClient(callMethod(client, member, ...args));
      return sendRequest(keeper, { method: name, args, effects: driver.effects(name, args, current()), run });
    };
    if (name === "connect") return connect;
    if (CLOSING_METHODS.includes(name) || /^Symbol\(.*dispose/i.test(name))
      return (args) => close(name, () => direct(args));
    // What these return sends its requests through `this`.
    if (name === "promise" || (isRedis && /scan\w*(Iterator|Stream)$/i.test(name)))
      return (args) => (current()[name] as ClientMethod).apply(standIn, args);
    if (isRedis && /^(multi|pipeline)$/i.test(name))
      return (args) => (Object(args[0]).pipeline === false ? send(args) : commandBatch(keeper, name, args));
    const isSetting = SETTING_METHODS.test(name);
    const isLocal = isSetting || name !== member || keeper.local?.includes(name);
    if (!isLocal && driver.sends(name, current())) return send;
    return (args) => {
      if (isSetting) remember({ member: name, args });
      // These return a view of this one client, so calls must not move to another.
      if (isRedis && /^(with[A-Z]|legacy|asap)/.test(name))
        noteEffect(keeper.session, "tie", OUTSIDE_CALLS, false);
      return direct(args);
    };
  }

  function close(method: string, closeClient: () => unknown): unknown {
    const { client } = keeper.session;
    noteClose(keeper);
    // In an outage, node-redis would wait for ever for the answer to its goodbye.
    return /^quit$/i.test(method) && client["isOpen"] && !client["isReady"]
      ? dropClient(keeper, client)
      : closeClient();
  }

  function connect(args: unknown[]): unknown {
    const isFirst = !keeper.connectArgs;
    const callback = callbackIn(args);
    noteConnect(keeper, callback ? args.slice(0, args.lastIndexOf(callback)) : args);
    const { client, lost } = keeper.session;
    if (lost && !isRedis) {
      const connected = async (): Promise<unknown> => standIn;
      const answer = sendRequest(keeper, { method: "connect", args: [], effects: [], run: connected });
      return callback ? Promise.resolve(answer).then(() => callback(null, standIn), callback) : answer;
    }
    // pg hands the client to the callback.
    if (callback)
      args[args.lastIndexOf(callback)] = (...answer: unknown[]) => callback(...answer.map(hideClient));
    const result = hideClient(callMethod(client, "connect", ...args));
    if (!(result instanceof Promise)) return result;
    // Unwrapped, node-redis fails here if it has no error listener. Ours must not make it retry for ever.
    const mustFail = isFirst && "isReady" in client && !isHeard(client, "error");
    return Promise.all([result, mustFail && nextEvent(client, "ready")]).then(
      ([value]) => hideClient(value),
      (error: unknown) => {
        // A `connect()` on a connected client fails, but the connection is fine.
        if (isFirst && !/already (been )?connect/.test(`${error}`)) noteFailedConnect(keeper, error);
        if (mustFail) void dropClient(keeper, client);
        throw error;
      },
    );
  }

  return standIn;
}

/** Code that tests a lost WebSocket's `readyState` sends nothing, so the test counts as its request. */
function noteOutage(keeper: Keeper): void {
  const { lost, client } = keeper.session;
  if (!lost || keeper.closed || keeper.greeting || isHeard(client, "close")) return;
  endRequest(beginRequest(currentAttempt(), "SEND", hostOfClient(client, keeper.name)), lost);
  reopenSoon(keeper);
}
