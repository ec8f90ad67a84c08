import { holdsMcpServer } from "../analysis/index.ts";
import type { Selection } from "../project/find-files.ts";
import { createHost } from "../project/host.ts";
import { type Layout, layoutOf } from "../project/layout.ts";
import { type Problem, problemOf } from "../project/problem.ts";
import { runtimeState } from "../project/runtime-file.ts";
import type { RuntimeLocation } from "../project/runtime-location.ts";
import { type Progress, scan } from "../project/scan.ts";
import { type Change, changeOf, writeChange } from "./changes.ts";
import type { Report } from "./findings.ts";
import { migrateFile } from "./migrate-file.ts";
import type { MigrationOptions } from "./options.ts";
import { RuntimeSetup, type SetupChange } from "./runtime-setup.ts";

export interface SourceChange extends Change {
  /** The rule behind each fix. */
  readonly fixed: readonly string[];
  readonly runtime: RuntimeLocation | undefined;
}

export interface Migration {
  /** Whether any file has to do with MCP. */
  readonly found: boolean;
  /** The project as it was before. */
  readonly layout: Layout;
  /** Runtime files, and what they need. */
  readonly setup: readonly SetupChange[];
  readonly sources: readonly SourceChange[];
  readonly left: readonly Report[];
  /** Runtime files from an earlier release that cannot be upgraded, because someone edited them. */
  readonly editedRuntimes: readonly string[];
  readonly bundles: readonly string[];
  readonly problems: readonly Problem[];
}

/** Works out every change and writes none, so each file is judged against the project as it was. */
export function planMigration(
  selection: Selection,
  options: MigrationOptions,
  progress?: Progress,
): Migration {
  const host = createHost(selection.store);
  const layout = layoutOf(host);
  const setup = new RuntimeSetup(layout);
  const sources: SourceChange[] = [];
  const left: (readonly Report[])[] = [];
  let found = false;

  const { bundles, runtimes, problems } = scan(
    selection,
    host,
    (file, stored) => {
      const { text, fixed, runtime, left: unfixed } = migrateFile(file, options);
      found ||= fixed.length > 0 || unfixed.length > 0 || runtime !== undefined || holdsMcpServer(file);
      const change = text === file.text ? undefined : changeOf(file.path, stored, text);
      if (runtime?.path) {
        setup.provide(runtime.path);
        if (change) setup.publishWith(file.path, runtime.path);
      }
      if (change) sources.push({ ...change, fixed, runtime });
      left.push(unfixed);
    },
    progress,
  );

  const editedRuntimes: string[] = [];
  for (const [path, { text }] of runtimes) {
    const state = runtimeState(path, text);
    if (state === "outdated") setup.provide(path);
    if (state === "edited-and-outdated") editedRuntimes.push(path);
    found ||= state !== "foreign";
  }
  return {
    found,
    layout,
    setup: setup.changes,
    sources,
    left: left.flat(),
    editedRuntimes,
    bundles,
    problems,
  };
}

/**
 * Writes a plan, and returns the part of it that was written. No source file is touched before the
 * runtime is in place, so the project runs at whichever point this stops.
 */
export function applyMigration(plan: Migration): Migration {
  const problems = [...plan.problems];
  const write = (change: Change): boolean => {
    try {
      writeChange(change);
      return true;
    } catch (error) {
      problems.push(problemOf(change.path, error, "write"));
      return false;
    }
  };
  const setup = plan.setup.filter(write);
  const sources = setup.length === plan.setup.length ? plan.sources.filter(write) : [];

  // Their findings have lines of a text that never reached the disk.
  const unwritten = new Set(plan.sources.map(({ path }) => path));
  for (const { path } of sources) unwritten.delete(path);
  return { ...plan, setup, sources, left: plan.left.filter(({ path }) => !unwritten.has(path)), problems };
}
