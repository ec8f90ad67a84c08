import path from "node:path";
import type { SourceFile } from "../analysis/source-file.ts";
import { layoutOf } from "../project/layout.ts";
import { exportsOf, runtimeState } from "../project/runtime-file.ts";
import { locateRuntime, type RuntimeLocation, type RuntimeMode } from "../project/runtime-location.ts";
import { readIfPresent } from "../project/source-text.ts";
import { PLUGIN_NAME } from "./settings.ts";

export interface AvailableRuntime extends RuntimeLocation {
  /** What a runtime file exports. The package has everything. */
  readonly names?: readonly string[];
}

/** The runtime that a fix may import. A rule writes no files, so what is not there yet does not count. */
export function availableRuntime(
  file: SourceFile,
  mode: RuntimeMode | undefined,
): AvailableRuntime | undefined {
  const found = ifPresent(locateRuntime(file, mode ?? "file"));
  if (found) return found;
  // Every user of the plugin has the package as a development dependency, which a deployed server goes without.
  const isShipped =
    layoutOf(file.host).packageOf(path.dirname(file.path)).manifest.dependencies?.[PLUGIN_NAME] !== undefined;
  return mode === undefined && isShipped ? ifPresent(locateRuntime(file, "package")) : undefined;
}

function ifPresent(location: RuntimeLocation): AvailableRuntime | undefined {
  const { path: file } = location;
  if (file === undefined) return location;
  const text = readIfPresent(file)?.text;
  if (text === undefined || runtimeState(file, text) === "foreign") return undefined;
  return { ...location, names: exportsOf(file, text) };
}
