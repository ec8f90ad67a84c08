import { affectedTests } from "../codemods/affected-tests.ts";
import { formatMigration } from "../codemods/format-migration.ts";
import { applyMigration, planMigration } from "../codemods/migrate-project.ts";
import type { MigrateArguments } from "./arguments.ts";
import { diffOf } from "./diff.ts";
import { withProgress } from "./progress.ts";
import { select } from "./selection.ts";
import { summaryOf } from "./summary.ts";
import { noServerFound, printProblems } from "./wording.ts";

export async function runMigrate(args: MigrateArguments): Promise<number> {
  const selection = select(args);
  const draft = withProgress("Reading", (progress) => planMigration(selection, args, progress));
  if (!draft.found && draft.problems.length === 0) {
    console.error(noServerFound(selection, draft.bundles, draft.servers.unknown));
    return 2;
  }
  const plan = args.formatEdits ? await formatMigration(draft, args) : draft;

  if (args.dryRun) {
    for (const change of [...plan.sources, ...plan.setup]) process.stdout.write(diffOf(change));
  } else {
    // With a listener, a signal waits until the writes below are done, and leaves no draft behind.
    for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.kill(process.pid, signal));
  }
  const migration = args.dryRun ? plan : applyMigration(plan);
  process.stdout.write(summaryOf(migration, affectedTests(migration), args.dryRun));
  printProblems(migration.problems);
  return migration.problems.length > 0 ? 2 : 0;
}
