export interface Note<Key, Value> {
  on(key: Key): Value | undefined;
  put(key: Key, value: Value): Value;
}

/**
 * A value that is kept on the object that it is about. In a `WeakMap`, one that leads back to its key would
 * keep a whole syntax tree until the next full garbage collection.
 */
export function note<Key extends object, Value>(): Note<Key, Value> {
  const slot = Symbol();
  type Noted = Record<typeof slot, Value>;
  return {
    on: (key) => (key as Noted)[slot],
    put: (key, value) => ((key as Noted)[slot] = value),
  };
}

const NOTHING = Symbol();

/** Remembers a result for as long as its key lives. A copy of the key, made by spreading it, has it too. */
export function memoized<Key extends object, Result>(compute: (key: Key) => Result): (key: Key) => Result {
  const result = note<Key, Result | typeof NOTHING>();
  return (key) => {
    const known = result.on(key) ?? result.put(key, compute(key) ?? NOTHING);
    return (known === NOTHING ? undefined : known) as Result;
  };
}

/** Appends to the list under a key. */
export function addTo<Key, Item>(lists: Map<Key, Item[]>, key: Key, item: Item): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}

/** Like `memoized`, for keys that are strings: a result is kept for as long as the function is. */
export function memoizedByName<Result>(compute: (key: string) => Result): (key: string) => Result {
  const results = new Map<string, Result>();
  return (key) => {
    if (!results.has(key)) results.set(key, compute(key));
    return results.get(key) as Result;
  };
}
