// Objects that a Redis client hands out and that send commands, which must wait and fail as its own do.
import type { Keeper } from "./keeper.ts";
import { senderOf } from "./requests.ts";

/** Such as node-redis's `json`. It points back at its client, as the client itself does. */
export function isCommandGroup(value: unknown): value is object {
  return (
    typeof value === "object" && !!value && ("_self" in value || "self" in value) && !("isOpen" in value)
  );
}

export function guardGroup(keeper: Keeper, group: object): object {
  return guardMethods(group, Object.keys(Object.getPrototypeOf(group) as object), senderOf(keeper));
}

/** What `multi()` or `pipeline()` returns. */
export function guardBatch(keeper: Keeper, batch: { _transactions?: number }, madeBy: string): object {
  const send = senderOf(keeper);
  return guardMethods(batch, ["exec", "EXEC", "execAsPipeline"], (target, self, args) =>
    // In an ioredis pipeline, the `exec` of a nested transaction only adds a command.
    madeBy === "pipeline" && batch._transactions
      ? Reflect.apply(target as () => unknown, self, args)
      : send(target, self, args),
  );
}

function guardMethods(object: object, names: string[], apply: ReturnType<typeof senderOf>): object {
  const members = object as Record<string, unknown>;
  for (const name of names) {
    const method = members[name];
    if (typeof method === "function") members[name] = new Proxy(method, { apply });
  }
  return object;
}
