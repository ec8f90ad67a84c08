// Objects that a Redis client hands out, whose commands must wait and be refused as the client's own are.
import { type Fields, isObject } from "../fields.ts";
import { callMethod } from "./client.ts";
import type { Effect } from "./effects.ts";
import type { Keeper } from "./keeper.ts";
import { sendRequest } from "./requests.ts";

function withMethods(object: Fields, onCall: (method: string, args: unknown[]) => unknown): object {
  return new Proxy(object, {
    get: (_, member: string) =>
      typeof object[member] === "function" ? (...args: unknown[]) => onCall(member, args) : object[member],
  });
}

/** Such as node-redis's `json`. It points back at its client, as the client itself does. */
export function isCommandGroup(value: unknown): value is Fields {
  return isObject(value) && ("_self" in value || "self" in value) && !("isOpen" in value);
}

export function commandGroup(keeper: Keeper, name: string, group: Fields): object {
  return withMethods(group, (method, args) => {
    const effects = keeper.driver.effects(`${name}.${method}`, args, group);
    const run = (client: Fields): unknown => callMethod(client[name], method, ...args);
    return sendRequest(keeper, { method, args, effects, run });
  });
}

/** What `multi()` or `pipeline()` returns. Its `exec` is one request, built again if the client has changed. */
export function commandBatch(keeper: Keeper, madeBy: string, options: unknown[]): object {
  const maker = keeper.session.client;
  const batch = callMethod(maker, madeBy, ...options) as Fields;
  const steps: [string, ...unknown[]][] = [[madeBy, ...options]];
  const effects: Effect[] = options.length > 0 ? ["write"] : [];
  const batchOn = (client: unknown): unknown =>
    client === maker ? batch : steps.reduce((made, step) => callMethod(made, ...step), client);

  const proxy = withMethods(batch, (method, args): unknown => {
    // In an ioredis pipeline, the `exec` of a nested transaction only adds a command.
    if (/^exec/i.test(method) && !(madeBy === "pipeline" && batch["_transactions"])) {
      const isTransaction = madeBy !== "pipeline" && method !== "execAsPipeline";
      if (isTransaction && keeper.session.carries.has("watch")) effects.push("unwatch");
      const run = (client: Fields): unknown => callMethod(batchOn(client), method, ...args);
      return sendRequest(keeper, { method: "exec", args, effects, run });
    }
    steps.push([method, ...args]);
    effects.push(...keeper.driver.effects(method, args, maker));
    const result = callMethod(batch, method, ...args);
    return result === batch ? proxy : result;
  });
  return proxy;
}
