import type { Edit, Finding, Fix, Range } from "../analysis/check.ts";
import { independent } from "../analysis/edits/batch.ts";
import type { RuntimeImport } from "../analysis/edits/runtime-import.ts";
import { applyEdits, editsFor, missingImports } from "../analysis/index.ts";
import type { SourceFile } from "../analysis/source-file.ts";

/** Each edit is complete: applied alone, as an editor does, it leaves no name unimported. */
export interface FixPlan {
  readonly fixes: ReadonlyMap<Finding, Edit>;
  readonly suggestions: ReadonlyMap<Finding, Edit>;
}

interface Group {
  span: Range;
  readonly members: { readonly finding: Finding; readonly fix: Fix }[];
}

/**
 * An edit holds all the text from the import down to its finding, so thousands of them would make a report of
 * gigabytes. Past this many characters, a group's fix stays on its first finding and suggestions are left out.
 */
const MAX_REPEATED_CHARACTERS = 4_000_000;

/**
 * ESLint takes one range for a fix, applies only one of those that touch, and stops after ten passes. So fixes
 * that touch become one edit, across rules, and each of ESLint's passes does just what the migration's does.
 * `active` is in source order.
 */
export function planFixes(
  file: SourceFile,
  active: readonly { readonly finding: Finding }[],
  runtime: RuntimeImport | undefined,
): FixPlan {
  const plan = { fixes: new Map<Finding, Edit>(), suggestions: new Map<Finding, Edit>() };
  const editOf = (fixes: readonly Fix[]): Edit => joined(file.text, editsFor(file, fixes, runtime));
  let room = MAX_REPEATED_CHARACTERS;

  for (const { members } of groupsOf(file, active, runtime)) {
    const edit = editOf(members.map(({ fix }) => fix));
    for (const [index, { finding }] of members.entries()) {
      if (index > 0 && room < edit.text.length) break;
      if (index > 0) room -= edit.text.length;
      plan.fixes.set(finding, edit);
    }
  }
  for (const { finding } of active) {
    if (!finding.suggestion || room < 0) continue;
    const edit = editOf([finding.suggestion]);
    room -= edit.text.length;
    plan.suggestions.set(finding, edit);
  }
  return plan;
}

function groupsOf(
  file: SourceFile,
  active: readonly { finding: Finding }[],
  runtime: RuntimeImport | undefined,
): Group[] {
  const batch = independent(active, file.text.length).map(({ finding }) => ({
    finding,
    fix: finding.fix as Fix,
  }));
  const imports = missingImports(
    file,
    batch.map(({ fix }) => fix),
  );
  const importEdits = editsFor(file, [{ edits: [], imports }], runtime);
  const singles = batch.map((member): Group => {
    const { edits, imports: called } = member.fix;
    const needsImport = called.some((name) => imports.includes(name));
    return { span: spanOf(needsImport ? [...importEdits, ...edits] : edits), members: [member] };
  });

  const groups: Group[] = [];
  for (const next of singles.sort((a, b) => a.span[0] - b.span[0])) {
    const last = groups.at(-1);
    if (last && next.span[0] <= last.span[1]) {
      last.span = [last.span[0], Math.max(last.span[1], next.span[1])];
      last.members.push(...next.members);
    } else groups.push(next);
  }
  return groups;
}

function spanOf(edits: readonly Edit[]): Range {
  return edits.reduce<Range>(
    ([start, end], { range }) => [Math.min(start, range[0]), Math.max(end, range[1])],
    [Infinity, 0],
  );
}

/** One edit that does the work of several, with the text between them kept. */
function joined(text: string, edits: readonly Edit[]): Edit {
  const [start, end] = spanOf(edits);
  const shifted = edits.map((edit): Edit => ({
    ...edit,
    range: [edit.range[0] - start, edit.range[1] - start],
  }));
  return { range: [start, end], text: applyEdits(text.slice(start, end), shifted) };
}
