import { existsSync } from "node:fs";
import path from "node:path";
import type { SourceFile } from "../analysis/source-file.ts";
import { layoutOf } from "../project/layout.ts";
import { runtimeState } from "../project/runtime-file.ts";
import { locateRuntime, type RuntimeLocation, type RuntimeMode } from "../project/runtime-location.ts";
import { readStored } from "../project/source-text.ts";
import { PLUGIN_NAME } from "./settings.ts";

/** The runtime that a fix may import. A rule writes no files, so one that is not there yet does not count. */
export function availableRuntime(
  file: SourceFile,
  mode: RuntimeMode | undefined,
): RuntimeLocation | undefined {
  const location = locateRuntime(file, mode ?? "file");
  if (exists(location)) return location;
  // Every user of the plugin has the package as a development dependency, which a deployed server goes without.
  const isShipped =
    layoutOf(file.host).packageOf(path.dirname(file.path)).manifest.dependencies?.[PLUGIN_NAME] !== undefined;
  const fromPackage = mode === undefined && isShipped ? locateRuntime(file, "package") : undefined;
  return fromPackage && exists(fromPackage) ? fromPackage : undefined;
}

function exists({ path: file }: RuntimeLocation): boolean {
  if (file === undefined) return true;
  return existsSync(file) && runtimeState(file, readStored(file).text) !== "foreign";
}
