// The object that the author holds. It passes everything on to whichever client is current.
import { currentAttempt } from "../call/attempt.ts";
import { nextEvent } from "./drivers.ts";
import { abandonFirstConnect, type Keeper } from "./keeper.ts";
import { dropClient, wakeClient } from "./opening.ts";
import { CLOSING_METHODS } from "./options.ts";
import { pinTo } from "./pin.ts";
import { guardBatch, guardGroup, isCommandGroup } from "./redis.ts";
import { callbackOf, senderOf, sessionFor } from "./requests.ts";
import { SETTING_METHODS, type Setting, withSetting } from "./settings.ts";

type ClientMethod = (...args: unknown[]) => unknown;

export function standInFor(keeper: Keeper): object {
  const { driver } = keeper;
  const current = (): object => keeper.greeting ?? keeper.session.client;
  // An empty target, since a proxy may not contradict a frozen one. It answers `instanceof`.
  const own = Object.create(Object.getPrototypeOf(current()) as object) as object;
  const methods = new Map<string | symbol, unknown>();

  const standIn: object = new Proxy(own, {
    get(_, member) {
      const known = methods.get(member);
      if (known) return known;
      // Read from the client itself, since getters and methods may use private fields.
      const value: unknown = Reflect.get(current(), member);
      if (driver.inPlace && isCommandGroup(value)) methods.set(member, guardGroup(keeper, value));
      if (typeof value !== "function" || member === "constructor" || isHandlerProperty(member)) return value;
      methods.set(member, new Proxy(value, { apply: trapFor(member) }));
      return methods.get(member);
    },
    set: (_, member, value: unknown) => override(member, value) || Reflect.set(current(), member, value),
    defineProperty: (_, member, descriptor) =>
      override(member, descriptor.value) || Reflect.defineProperty(current(), member, descriptor),
    deleteProperty(_, member) {
      methods.delete(member);
      keeper.settings = keeper.settings.filter((setting) => !setting.assigned || setting.member !== member);
      return Reflect.deleteProperty(current(), member);
    },
    has: (_, member) => member in current(),
    ownKeys: () => Reflect.ownKeys(current()),
    getOwnPropertyDescriptor(_, member) {
      const descriptor = Reflect.getOwnPropertyDescriptor(current(), member);
      return descriptor && { ...descriptor, configurable: true };
    },
  });

  /** Notes a property's new value. True if it replaces a method, which is all that it takes. */
  function override(member: string | symbol, value: unknown): boolean {
    // It stays off the client, so that one which calls the original does not call itself.
    if (typeof value === "function" && member in own && !isHandlerProperty(member)) {
      methods.set(member, value);
      return true;
    }
    methods.delete(member);
    if (typeof member === "string") remember({ member, args: [value], assigned: true });
    return false;
  }

  function remember(setting: Setting): void {
    if (!driver.inPlace) keeper.settings = withSetting(keeper.settings, setting, !!keeper.session.lost);
  }

  function callDirectly(member: string | symbol, args: unknown[], self = current()): unknown {
    return hideClient(Reflect.apply(Reflect.get(current(), member) as ClientMethod, self, args));
  }

  /** Chained methods return the client, which must not be held in place of its stand-in. */
  function hideClient(value: unknown): unknown {
    return value === current() ? standIn : value;
  }

  function trapFor(member: string | symbol): (target: unknown, self: unknown, args: unknown[]) => unknown {
    const name = String(member);
    const closes = CLOSING_METHODS.includes(name) || /^Symbol\(.*dispose/i.test(name);
    const isSetting = SETTING_METHODS.test(name);
    if (name === "connect") return (_target, _self, args) => connect(args);
    // mysql2's promise API keeps the connection that it was made from.
    if (name === "promise") return (_target, _self, args) => callDirectly(member, args, standIn);
    if (driver.inPlace && /^(multi|pipeline)$/i.test(name))
      return (_target, _self, args) => guardBatch(keeper, callDirectly(member, args) as object, name);
    if (!closes && !isSetting && name === member && driver.sends(name, current()))
      return senderOf(keeper, name);
    return (_target, _self, args) => {
      if (closes) keeper.closed = true;
      else if (isSetting) remember({ member: name, args });
      else wakeClient(keeper);
      // In an outage, node-redis would wait for ever for the answer to its goodbye.
      const { client, lost } = keeper.session;
      if (lost && /^quit$/i.test(name) && client.isOpen && !client.isReady) return dropClient(keeper, client);
      return callDirectly(member, args);
    };
  }

  function connect(args: unknown[]): unknown {
    const { session } = keeper;
    const { client } = session;
    const attempt = currentAttempt();
    const isFirst = !keeper.connectArgs;
    const callback = callbackOf(keeper, args);
    keeper.closed = false;
    keeper.starter = attempt;
    keeper.connectArgs = args.slice(0, callback && args.lastIndexOf(callback));
    if (session.lost) {
      return sessionFor(keeper, attempt).then((next) => {
        pinTo(keeper, next, attempt);
        return callback ? callback(null, standIn) : standIn;
      }, callback);
    }
    // pg hands the client to the callback.
    const done = (...answer: unknown[]): unknown => callback?.(...answer.map(hideClient));
    const result = callDirectly("connect", callback ? [...keeper.connectArgs, done] : args);
    if (!isFirst || !(result instanceof Promise)) return result;
    let connected = pinTo(keeper, session, attempt).watchPromise(result);
    // With no listener of the author's, node-redis used to fail here. With ours alone it would try for ever.
    if (driver.inPlace && client.listenerCount("error") === 1) {
      connected = Promise.all([connected, nextEvent(client, "ready")]).then(([value]) => value);
    }
    return connected.then(hideClient, (error: unknown) => {
      // A needless `connect()` says nothing against the connection, and a new client needs none either.
      if (/already (been )?connect/.test(String(error))) delete keeper.connectArgs;
      else abandonFirstConnect(keeper, error);
      throw error;
    });
  }

  return standIn;
}

/** Such as a WebSocket's `onmessage`, which holds a function but is no method. */
function isHandlerProperty(member: string | symbol): boolean {
  return /^on(open|message|error|close)$/.test(String(member));
}
