// The object that the author holds. It passes everything on to whichever client is current.
import { currentAttempt } from "../attempt.ts";
import { nextEvent } from "./drivers.ts";
import { abandonFirstConnect, type Keeper } from "./keeper.ts";
import { wakeClient } from "./opening.ts";
import { CLOSING_METHODS } from "./options.ts";
import { pinTo } from "./pin.ts";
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
      // A group of commands, such as `json`, goes straight to the client.
      if (typeof value === "object") wakeClient(keeper);
      if (typeof value !== "function" || member === "constructor" || isHandlerProperty(member)) return value;
      methods.set(member, new Proxy(value, { apply: trapFor(member) }));
      return methods.get(member);
    },
    set(_, member, value: unknown) {
      // An override stays off the client, so that one which calls the original does not call itself.
      if (typeof value === "function" && member in own && !isHandlerProperty(member)) {
        methods.set(member, value);
        return true;
      }
      methods.delete(member);
      if (typeof member === "string") remember({ member, args: [value], assigned: true });
      return Reflect.set(current(), member, value);
    },
    has: (_, member) => member in current(),
    ownKeys: () => Reflect.ownKeys(current()),
    getOwnPropertyDescriptor(_, member) {
      const descriptor = Reflect.getOwnPropertyDescriptor(current(), member);
      return descriptor && { ...descriptor, configurable: true };
    },
  });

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
    if (!closes && !isSetting && name === member && driver.sends(name, current()))
      return senderOf(keeper, name);
    return (_target, _self, args) => {
      if (closes) keeper.closed = true;
      else if (isSetting) remember({ member: name, args });
      else wakeClient(keeper);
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
    keeper.connectArgs = callback ? args.slice(0, -1) : [...args];
    if (session.lost) {
      return sessionFor(keeper, attempt).then((next) => {
        pinTo(keeper, next, attempt);
        return callback ? callback(null) : standIn;
      }, callback);
    }
    const result = callDirectly("connect", args);
    if (!isFirst || !(result instanceof Promise)) return result;
    let connected = pinTo(keeper, session, attempt).watchPromise(result);
    // With no listener of the author's, node-redis used to fail here. With ours alone it would try for ever.
    if (driver.inPlace && client.listenerCount("error") === 1) {
      connected = Promise.all([connected, nextEvent(client, "ready")]).then(([value]) => value);
    }
    return connected.then(hideClient, (error: unknown) => {
      abandonFirstConnect(keeper, error);
      throw error;
    });
  }

  return standIn;
}

/** Such as a WebSocket's `onmessage`, which holds a function but is no method. */
function isHandlerProperty(member: string | symbol): boolean {
  return /^on(open|message|error|close)$/.test(String(member));
}
