import { Refusal } from "../project/refusal.ts";
import type { RuntimeMode } from "../project/runtime-location.ts";

/** As they come from a command line, ours or jscodeshift's. */
export interface OptionFlags {
  readonly runtime?: string;
  readonly wrapper?: string | readonly string[];
}

export interface MigrationOptions {
  readonly runtime: RuntimeMode;
  /** Names of a team's own functions that stand in for `harden`. */
  readonly wrappers: readonly string[];
}

export function migrationOptions({ runtime = "file", wrapper = [] }: OptionFlags): MigrationOptions {
  if (runtime !== "file" && runtime !== "package") {
    throw new Refusal(`--runtime must be "file" or "package", not "${runtime}".`);
  }
  return { runtime, wrappers: [wrapper].flat().flatMap((names) => names.match(/[^\s,]+/g) ?? []) };
}
