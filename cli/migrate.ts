import { applyMigration, planMigration } from "../codemods/migrate-project.ts";
import type { MigrateArguments } from "./arguments.ts";
import { diffOf } from "./diff.ts";
import { withProgress } from "./progress.ts";
import { select } from "./selection.ts";
import { summaryOf } from "./summary.ts";
import { noServerFound, printProblems } from "./wording.ts";

export function runMigrate(args: MigrateArguments): number {
  const selection = select(args);
  const plan = withProgress("Reading", (progress) => planMigration(selection, args, progress));
  if (!plan.found && plan.problems.length === 0) {
    console.error(noServerFound(selection.files.length, [...selection.built, ...plan.bundles]));
    return 2;
  }

  if (args.dryRun) {
    for (const change of [...plan.sources, ...plan.setup]) process.stdout.write(diffOf(change));
  } else {
    // With a listener, a signal waits until the writes below are done, and leaves no draft behind.
    for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.kill(process.pid, signal));
  }
  const migration = args.dryRun ? plan : applyMigration(plan);
  process.stdout.write(summaryOf(migration, args.dryRun));
  printProblems(migration.problems);
  return migration.problems.length > 0 ? 2 : 0;
}
