import type { RuntimeMode } from "../project/runtime-location.ts";

export const PLUGIN_NAME = "mcp-harden";

/** `settings["mcp-harden"]` in a config. */
export interface Settings {
  /** Names of a team's own functions that stand in for `harden`. */
  readonly wrappers: readonly string[];
  /** Where fixes import the runtime from. Left out, it follows what the project has. */
  readonly runtime: RuntimeMode | undefined;
}

/** ESLint validates options but not settings, where a slip would silently do nothing. */
export function settingsOf(all: Readonly<Record<string, unknown>>): Settings {
  const given = all[PLUGIN_NAME] ?? {};
  if (typeof given !== "object" || Array.isArray(given)) refuse("must be an object");
  const { wrappers = [], runtime, ...others } = given as Record<string, unknown>;
  const [unknown] = Object.keys(others);
  if (unknown !== undefined) refuse(`has no "${unknown}"; it takes "wrappers" and "runtime"`);
  if (!Array.isArray(wrappers) || wrappers.some((name) => typeof name !== "string"))
    refuse('needs a list of function names as "wrappers", such as ["withRecovery"]');
  if (runtime !== undefined && runtime !== "file" && runtime !== "package")
    refuse('needs "file" or "package" as "runtime"');
  return { wrappers, runtime };
}

function refuse(problem: string): never {
  throw new TypeError(`The setting "${PLUGIN_NAME}" ${problem}.`);
}
