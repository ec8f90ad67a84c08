import { isRuntimeFile } from "../project/file-kinds.ts";
import { createHost, type ProjectHost } from "../project/host.ts";
import { ParseError } from "../project/parse.ts";
import type { Change } from "./changes.ts";
import { activeFindings } from "./findings.ts";
import { formatChanges } from "./format-changes.ts";
import { type Leftover, leftoverOf } from "./leftovers.ts";
import type { Migration } from "./migrate-project.ts";
import type { MigrationOptions } from "./options.ts";

/** A plan whose edits are formatted the project's way. Nothing is written to the project. */
export async function formatMigration(plan: Migration, options: MigrationOptions): Promise<Migration> {
  const settings = plan.setup.filter(
    ({ path }) => /\.(?:[cm]?[jt]s|jsonc?)$/.test(path) && !isRuntimeFile(path),
  );
  const { texts, outcomes } = await formatChanges(
    [...plan.sources, ...settings].flatMap(({ path, before, after }) =>
      before ? { path, before, after } : [],
    ),
  );

  const host = createHost();
  const left = new Map<string, readonly Leftover[]>();
  for (const { path, left: unformatted } of plan.sources) {
    const text = texts.get(path);
    const formatted = text === undefined ? undefined : leftoversIn(path, text, host, options);
    if (formatted?.length === unformatted.length) left.set(path, formatted);
  }
  const format = <Each extends Change>(change: Each): Each => ({
    ...change,
    after: texts.get(change.path) ?? change.after,
  });
  return {
    ...plan,
    sources: plan.sources.map((source) => {
      const formatted = left.get(source.path);
      return formatted ? { ...format(source), left: formatted } : source;
    }),
    setup: plan.setup.map(format),
    formatting: outcomes,
  };
}

/**
 * What is left in a formatted text, at its new lines. There is no answer if the text is broken, or if a second
 * run would edit it, as when a line has moved away from its `eslint-disable` comment.
 */
function leftoversIn(
  path: string,
  text: string,
  host: ProjectHost,
  { wrappers }: MigrationOptions,
): Leftover[] | undefined {
  try {
    const file = host.parse({ path, text: text.replace(/^\uFEFF/, ""), host });
    const findings = activeFindings(file, { strict: true, wrappers });
    if (findings.some(({ finding }) => finding.fix)) return undefined;
    return findings.map((finding) => leftoverOf(file, finding));
  } catch (error) {
    if (error instanceof ParseError) return undefined;
    throw error;
  } finally {
    host.release();
  }
}
