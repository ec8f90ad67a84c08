import type { CheckOptions } from "../analysis/check.ts";
import { holdsMcpServer } from "../analysis/index.ts";
import type { Selection } from "../project/find-files.ts";
import type { Problem } from "../project/problem.ts";
import { runtimeState } from "../project/runtime-file.ts";
import { type Progress, scan } from "../project/scan.ts";
import { activeFindings, type Report, reportOf } from "./findings.ts";

export interface CheckResult {
  /** Whether any file has to do with MCP. */
  readonly found: boolean;
  readonly reports: readonly Report[];
  /** Runtime files from an earlier release. */
  readonly outdated: readonly { readonly path: string; readonly edited: boolean }[];
  readonly bundles: readonly string[];
  readonly problems: readonly Problem[];
}

/** The migration's findings, without its edits. */
export function checkProject(selection: Selection, options: CheckOptions, progress?: Progress): CheckResult {
  const reports: Report[] = [];
  let found = false;
  const { bundles, runtimes, problems } = scan(
    selection,
    (file) => {
      for (const finding of activeFindings(file, options)) reports.push(reportOf(file, finding));
      found ||= reports.length > 0 || holdsMcpServer(file);
    },
    progress,
  );
  const outdated = [...runtimes].flatMap(([path, { text }]) => {
    const state = runtimeState(path, text);
    return state.endsWith("outdated") ? [{ path, edited: state !== "outdated" }] : [];
  });
  return { found, reports, outdated, bundles, problems };
}
