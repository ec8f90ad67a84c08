import type { CheckOptions } from "../analysis/check.ts";
import type { Selection } from "../project/find-files.ts";
import { createHost } from "../project/host.ts";
import type { Problem } from "../project/problem.ts";
import { runtimeState } from "../project/runtime-file.ts";
import { runtimeImportsOf } from "../project/runtime-location.ts";
import { type Progress, scan } from "../project/scan.ts";
import { Coverage } from "./coverage.ts";
import { activeFindings, type Report, reportOf } from "./findings.ts";
import { lackingExports } from "./runtime-reports.ts";
import type { UnknownServer } from "./unknown-servers.ts";

export interface RuntimeWarning {
  /** The runtime file, or for a missing one the first file that imports it. */
  readonly path: string;
  readonly state: "outdated" | "edited-and-outdated" | "missing";
}

export interface CheckResult {
  /** Whether any file has to do with MCP. */
  readonly found: boolean;
  readonly unknown: readonly UnknownServer[];
  readonly reports: readonly Report[];
  readonly runtimes: readonly RuntimeWarning[];
  readonly bundles: readonly string[];
  readonly problems: readonly Problem[];
}

/** The migration's findings, without its edits. */
export function checkProject(selection: Selection, options: CheckOptions, progress?: Progress): CheckResult {
  const reports: Report[] = [];
  const importers = new Map<string, string>();
  const host = createHost(selection.store);
  const coverage = new Coverage(host);
  const { bundles, runtimes, problems } = scan(
    selection,
    host,
    (file) => {
      for (const finding of activeFindings(file, options)) reports.push(reportOf(file, finding));
      coverage.add(file);
      reports.push(...lackingExports(file, selection.store));
      for (const { path } of runtimeImportsOf(file)) if (!importers.has(path)) importers.set(path, file.path);
    },
    progress,
    // A few files of a package, as a hook names them, do not show that it has no known server.
    selection.isPartial ? undefined : coverage.glanceAt,
  );

  const warnings: RuntimeWarning[] = [];
  for (const [path, { text }] of runtimes) {
    const state = runtimeState(path, text);
    if (state === "outdated" || state === "edited-and-outdated") warnings.push({ path, state });
  }
  // `git commit -a` takes the migrated files and leaves the new runtime file behind.
  for (const [runtime, path] of importers)
    if (!selection.store.has(runtime)) warnings.push({ path, state: "missing" });
  const { known, unknown } = coverage.servers;
  return { found: known || reports.length > 0, unknown, reports, runtimes: warnings, bundles, problems };
}
