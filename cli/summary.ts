import type { Migration, SourceChange } from "../codemods/migrate-project.ts";
import type { SetupChange } from "../codemods/runtime-setup.ts";
import { choresOf } from "./chores.ts";
import colors from "../terminal/colors.ts";
import { formatCommands } from "./format-commands.ts";
import { printable } from "../terminal/text.ts";
import { count, shownPath } from "./wording.ts";

/** What a rule's fix does, as a noun to count and what became of it. */
const FIXES: Readonly<Record<string, readonly [string, string]>> = {
  "require-recovery": ["wrapper", "added"],
  "require-is-error": ["failure", "flagged"],
  "no-swallowed-startup": ["failed start", "made fatal"],
  "require-reconnect": ["client", "set to reconnect"],
  "no-stdout-logging": ["write", "moved off stdout"],
  "no-fragile-entry-check": ["entry check", "repaired"],
};

/** What a migration did or would do, what it left for a person, and what to run next. */
export function summaryOf(migration: Migration, dryRun: boolean): string {
  const sections = [
    changes(migration, dryRun),
    leftovers(migration),
    skipped(migration),
    nextSteps(migration, dryRun),
  ];
  return sections
    .filter((lines) => lines.length > 0)
    .map((lines) => `${lines.join("\n")}\n`)
    .join("\n");
}

function changes({ sources, setup, left, problems }: Migration, dryRun: boolean): string[] {
  const rows = [...sources.map(sourceRow), ...setup.map(setupRow)];
  const width = rows.reduce((widest, [name]) => Math.max(widest, name.length), 0);
  const table = rows.map(([name, what]) => `  ${name.padEnd(Math.min(width, 60))}  ${colors.dim(what)}`);
  if (sources.length > 0) {
    return [
      colors.bold(`${dryRun ? "Would harden" : "Hardened"} ${count(sources.length, "file")}:`),
      ...table,
    ];
  }
  if (setup.length > 0) return [colors.bold(`${dryRun ? "Would update" : "Updated"} the runtime:`), ...table];
  if (problems.length > 0) return ["Nothing was changed."];
  // An unwrapped handler that is left for a person must not pass for a hardened one.
  const isBare = left.some(({ rule }) => rule === "require-recovery");
  return [
    colors.bold(isBare ? "Nothing can be changed automatically." : "Already hardened: nothing to change."),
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
  const wording = {
    runtime: `the runtime, ${before === undefined ? "new" : "upgraded"}`,
    publish: "publishes the runtime",
    prettier: "keeps Prettier off the runtime",
    jest: "lets Jest find the runtime",
  };
  return [shownPath(path), purposes.map((purpose) => wording[purpose]).join(", ")];
}

function leftovers(migration: Migration): string[] {
  const items = [
    ...migration.left.map(({ path, line, message, rule }) => ({ path, line, message, note: ` (${rule})` })),
    ...choresOf(migration).map((chore) => ({ ...chore, note: "" })),
  ];
  if (items.length === 0) return [];
  return [
    colors.bold(colors.yellow(`Left for you (${items.length}):`)),
    ...items.map(
      ({ path, line, message, note }) =>
        `  ${colors.cyan(`${shownPath(path)}:${line}`)}  ${printable(message)}${colors.dim(note)}`,
    ),
  ];
}

function skipped({ bundles }: Migration): string[] {
  if (bundles.length === 0) return [];
  return [
    "Skipped as bundles (name one to migrate it all the same):",
    ...bundles.map((each) => `  ${shownPath(each)}`),
  ];
}

function nextSteps({ sources }: Migration, dryRun: boolean): string[] {
  if (dryRun) return ["This was a dry run: nothing was written."];
  if (sources.length === 0) return [];
  const commands = formatCommands(sources.map(({ path }) => path));
  return [
    ...(commands.length > 0 ? ["The edits are not formatted. To pass your format check, run:"] : []),
    ...commands.map((command) => `  ${colors.bold(command)}`),
    "Review the diff, then build and test as usual. `mcp-harden check` in CI keeps it this way.",
  ];
}
