import type { Selection } from "../project/find-files.ts";
import { createHost } from "../project/host.ts";
import { type Layout, layoutOf } from "../project/layout.ts";
import { type Problem, problemOf } from "../project/problem.ts";
import { runtimeState } from "../project/runtime-file.ts";
import { type Progress, scan } from "../project/scan.ts";
import { assertWritable } from "../project/write-file.ts";
import { type Change, changeOf, writeChange } from "./changes.ts";
import { Coverage, type Servers } from "./coverage.ts";
import type { FormatOutcome } from "./format-changes.ts";
import type { Leftover } from "./leftovers.ts";
import { type MigratedFile, migrateFile } from "./migrate-file.ts";
import type { MigrationOptions } from "./options.ts";
import { RuntimeSetup, type SetupChange } from "./runtime-setup.ts";

export type SourceChange = Change & Omit<MigratedFile, "text">;

export interface Migration {
  /** Whether any file has to do with MCP. */
  readonly found: boolean;
  /** The project as it was before. */
  readonly layout: Layout;
  /** Runtime files, and what they need. */
  readonly setup: readonly SetupChange[];
  readonly sources: readonly SourceChange[];
  /** What is left for a person in the files that do not change. */
  readonly leftElsewhere: readonly Leftover[];
  readonly servers: Servers;
  readonly formatting: readonly FormatOutcome[];
  /** Runtime files from an earlier release that cannot be upgraded, because someone edited them. */
  readonly editedRuntimes: readonly string[];
  readonly bundles: readonly string[];
  readonly examples: readonly string[];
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
  const setup = new RuntimeSetup(host);
  const sources: SourceChange[] = [];
  const left: (readonly Leftover[])[] = [];
  const coverage = new Coverage(host);
  let found = false;

  const { bundles, runtimes, problems } = scan(
    selection,
    host,
    (file, stored) => {
      const { text, ...migrated } = migrateFile(file, options);
      const { fixed, runtime } = migrated;
      coverage.add(file);
      found ||= fixed.length > 0 || migrated.left.length > 0 || runtime !== undefined;
      const change = text === file.text ? undefined : changeOf(file.path, stored, text);
      setup.provideFor(file);
      // A file that cannot take its edits must not get a runtime.
      if (change) assertWritable(file.path);
      if (runtime?.path) {
        setup.provide(runtime.path, migrated.imports);
        if (change) setup.publishWith(file.path, runtime.path);
      }
      if (change) sources.push({ ...change, ...migrated });
      else left.push(migrated.left);
    },
    progress,
    coverage.glanceAt,
  );

  const editedRuntimes: string[] = [];
  for (const [path, { text }] of runtimes) {
    const state = runtimeState(path, text);
    if (state === "outdated" || state === "current") setup.provide(path);
    if (state === "edited-and-outdated") editedRuntimes.push(path);
    found ||= state !== "foreign";
  }
  const { servers } = coverage;
  return {
    found: found || servers.known,
    layout,
    setup: setup.fittingChanges(),
    sources,
    leftElsewhere: left.flat(),
    servers,
    formatting: [],
    editedRuntimes,
    bundles,
    examples: selection.examples,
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
  return { ...plan, setup, sources, problems };
}

/** Everything that is left for a person, file by file. */
export function leftoversOf({ sources, leftElsewhere }: Migration): Leftover[] {
  const all = [...sources.flatMap(({ left }) => left), ...leftElsewhere];
  return all.sort((a, b) => Number(a.path > b.path) - Number(a.path < b.path));
}
