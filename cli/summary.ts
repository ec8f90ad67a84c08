import type { AffectedTest } from "../codemods/affected-tests.ts";
import type { FormatOutcome } from "../codemods/format-changes.ts";
import { leftoversOf, type Migration, type SourceChange } from "../codemods/migrate-project.ts";
import type { SetupChange } from "../codemods/runtime-setup.ts";
import { runtimeState } from "../project/runtime-file.ts";
import colors from "../terminal/colors.ts";
import { printable } from "../terminal/text.ts";
import { leftForYou } from "./left-for-you.ts";
import { logNotice } from "./log-notice.ts";
import { testAdvice } from "./test-advice.ts";
import { count, notHardened, shownPath } from "./wording.ts";

/** What a rule's fix does, as a noun to count and what became of it. */
const FIXES: Readonly<Record<string, readonly [string, string]>> = {
  "require-recovery": ["wrapper", "added"],
  "require-is-error": ["failure", "flagged"],
  "no-swallowed-startup": ["failed start", "made fatal"],
  "require-reconnect": ["client", "set to reconnect"],
  "no-cached-rejection": ["failed load", "no longer kept"],
  "no-stdout-logging": ["write", "moved off stdout"],
  "no-fragile-entry-check": ["entry check", "repaired"],
  "no-swallowed-failure": ["failed write", "no longer confirmed"],
  "no-error-as-contents": ["failure", "thrown"],
  "require-spawn-listener": ["child process", "given an error listener"],
  "no-shared-server": ["server", "made per session"],
  "require-session-404": ["lost session", "answered with 404"],
};

/** What a migration did or would do, what it left for a person, and what to run next. */
export function summaryOf(migration: Migration, tests: readonly AffectedTest[], dryRun: boolean): string {
  const sections = [
    [...changes(migration, dryRun), ...new Set(migration.formatting.map(formattingNote))],
    unhardened(migration),
    leftForYou(migration),
    testAdvice(tests),
    skipped(migration),
    nextSteps(migration, dryRun),
  ];
  return sections
    .filter((lines) => lines.length > 0)
    .map((lines) => `${lines.join("\n")}\n`)
    .join("\n");
}

/** Whether any handler has its wrapper once the migration is done. Without one, nothing is called hardened. */
function hasWrappedHandler(migration: Migration): boolean {
  return migration.servers.handlers > bareHandlersIn(migration);
}

function bareHandlersIn(migration: Migration): number {
  return leftoversOf(migration).filter(
    ({ rule, messageId }) => rule === "require-recovery" && messageId !== "server",
  ).length;
}

function changes(migration: Migration, dryRun: boolean): string[] {
  const { sources, setup, servers, problems } = migration;
  const rows = [...sources.map(sourceRow), ...setup.map(setupRow)];
  const width = rows.reduce((widest, [name]) => Math.max(widest, name.length), 0);
  const table = rows.map(([name, what]) => `  ${name.padEnd(Math.min(width, 60))}  ${colors.dim(what)}`);
  if (sources.length > 0) {
    const files = count(sources.length, "file");
    const heading = hasWrappedHandler(migration)
      ? `${dryRun ? "Would harden" : "Hardened"} ${files}:`
      : `${dryRun ? "Would edit" : "Edited"} ${files}, but no tool handler is wrapped:`;
    return [colors.bold(heading), ...table];
  }
  if (setup.length > 0) return [colors.bold(`${dryRun ? "Would update" : "Updated"} the runtime:`), ...table];
  if (problems.length > 0) return ["Nothing was changed."];
  const isHardened = hasWrappedHandler(migration) && bareHandlersIn(migration) + servers.unknown.length === 0;
  return [
    colors.bold(
      isHardened ? "Already hardened: nothing to change." : "Nothing can be changed automatically.",
    ),
  ];
}

function sourceRow({ path, fixed }: SourceChange): [string, string] {
  const parts = [...new Set(fixed)].map((rule) => {
    const [noun, outcome] = FIXES[rule] ?? ["place", `fixed by ${rule}`];
    return `${count(fixed.filter((each) => each === rule).length, noun)} ${outcome}`;
  });
  return [shownPath(path), parts.join(", ")];
}

function setupRow({ path, before, purposes }: SetupChange): [string, string] {
  const isRefitted = purposes.includes("runtime") && runtimeState(path, before ?? "") === "current";
  const wording = {
    runtime: `the runtime, ${before === undefined ? "new" : isRefitted ? "with the exports now in use" : "upgraded"}`,
    publish: "publishes the runtime",
    prettier: "keeps Prettier off the runtime",
    biome: "keeps Biome off the runtime",
    generated: "marks the runtime as generated",
    jest: "lets Jest find the runtime",
  };
  return [shownPath(path), purposes.map((purpose) => wording[purpose]).join(", ")];
}

function formattingNote(outcome: FormatOutcome): string {
  if (outcome.state === "failed")
    return `${outcome.name} failed, so it has not formatted the edits: ${printable(outcome.reason)}`;
  return outcome.state === "formatted"
    ? `The edits are formatted with the project's ${outcome.name}.`
    : `${outcome.name} is not installed, so it has not formatted the edits. Format them before you commit.`;
}

function unhardened({ servers }: Migration): string[] {
  if (servers.unknown.length > 0 || servers.handlers > 0) return notHardened(servers.unknown);
  return [
    "No tool handler was found in these files. If the tools are registered elsewhere, migrate that code too.",
  ];
}

function skipped({ bundles, examples }: Migration): string[] {
  return Object.entries({ bundles, examples }).flatMap(([kind, paths]) =>
    paths.length > 0
      ? [
          `Skipped as ${kind} (name one to migrate it all the same):`,
          ...paths.map((each) => `  ${shownPath(each)}`),
        ]
      : [],
  );
}

function nextSteps({ sources, servers }: Migration, dryRun: boolean): string[] {
  const log = sources.length > 0 && servers.known ? [logNotice()] : [];
  if (dryRun) return [...log, "This was a dry run: nothing was written."];
  if (sources.length === 0) return [];
  const review = "Review the diff, then build and test as usual.";
  if (!servers.known) return [review];
  return [
    ...log,
    `${review} \`mcp-harden check\` in CI keeps it this way.`,
    "To see how each tool answers when what it depends on fails, run `mcp-harden drill -- <command that starts the server>`.",
  ];
}
