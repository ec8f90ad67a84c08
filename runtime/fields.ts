// Reading values of unknown shape: errors, results and messages all come from other people's code.

export type Fields = Record<string, unknown>;

export function isObject(value: unknown): value is Fields {
  return typeof value === "object" && value !== null;
}

/** The value at `path`, or undefined where the path ends early. */
export function dig(value: unknown, ...path: (string | number)[]): unknown {
  for (const key of path) value = isObject(value) ? value[key] : undefined;
  return value;
}

export function textAt(value: unknown, ...path: string[]): string | undefined {
  const found = dig(value, ...path);
  return typeof found === "string" ? found : undefined;
}

/** The type of a value in JSON's terms. */
export function typeName(value: unknown): string {
  if (value === null) return "null";
  return Array.isArray(value) ? "array" : typeof value;
}

/** What `task` returns, or undefined if it throws. */
export function safely<Result>(task: () => Result): Result | undefined {
  try {
    return task();
  } catch {
    return undefined;
  }
}
