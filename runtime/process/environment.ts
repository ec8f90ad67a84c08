// Environment variables, and the settings that come from them.
import { safely } from "../fields.ts";
import { isAbsolutePath } from "../log/folder.ts";
import { warnOnce } from "../log/guard.ts";
import { host, isPermitted, now } from "./host.ts";

interface OperatorSettings {
  /** `stderr`, `off` or an absolute path. */
  log: string | undefined;
  logArgs: string | undefined;
  timeoutMs: number;
}

const DEFAULT_TIMEOUT_MS = 600_000;

/** The variable called `name`, or all of them. */
export function readVariables(name?: string): Record<string, string | undefined> {
  const read = (): Record<string, string | undefined> | undefined => {
    if (!isPermitted("env", name)) return undefined;
    return name ? { [name]: host.process?.env?.[name] } : { ...host.process?.env };
  };
  return safely(read) ?? {};
}

/** Keeps a value for a second. Reading it for every call is too slow, but dotenv may load after this file. */
export function refreshed<Value>(read: () => Value): (fresh?: boolean) => Value {
  let kept: { value: Value; readAt: number } | undefined;
  return (fresh) => {
    if (!kept || fresh || now() - kept.readAt > 1000) kept = { value: read(), readAt: now() };
    return kept.value;
  };
}

export const operatorSettings = refreshed((): OperatorSettings => {
  const isTarget = (value: string): boolean => /^(?:stderr|off)$/.test(value) || isAbsolutePath(value);
  const timeout = setting("TIMEOUT_MS", "a whole number of milliseconds", (value) => /^\d+$/.test(value));
  return {
    log: setting("LOG", "stderr, off or an absolute path", isTarget),
    logArgs: setting("LOG_ARGS", "shapes or raw", (value) => value === "shapes" || value === "raw"),
    timeoutMs: Number(timeout ?? DEFAULT_TIMEOUT_MS),
  };
});

/** The `timeoutMs` option, or else the operator's. 0 means no limit. */
export function timeLimitFrom(option: number | undefined): number {
  return (option ?? operatorSettings().timeoutMs) || Infinity;
}

function setting(suffix: string, expected: string, accepts: (value: string) => boolean): string | undefined {
  const name = `MCP_HARDEN_${suffix}`;
  const value = readVariables(name)[name]?.trim();
  if (!value || accepts(value)) return value || undefined;
  warnOnce(`${name} must be ${expected}, not ${JSON.stringify(value)}. Using the default.`);
  return undefined;
}
