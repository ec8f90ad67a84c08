// A monorepo may load several copies of this runtime into one process. They act as one, by keeping their
// state under a global key. Its number changes whenever the shape of that state does.
const SHARED_KEY = Symbol.for("mcp-harden/2");

/** The process-wide value called `name`, made by whichever copy asks first. */
export function shared<Value>(name: string, create: () => Value): Value {
  const values = ((globalThis as { [SHARED_KEY]?: Record<string, unknown> })[SHARED_KEY] ??= {});
  return (values[name] ??= create()) as Value;
}
