import type { CheckOptions } from "../analysis/check.ts";
import {
  checks,
  findingsOf,
  messageOf,
  positionOf,
  type RuleFinding,
  suppressions,
} from "../analysis/index.ts";
import type { SourceFile } from "../analysis/source-file.ts";

/** A finding as a person reads it. It keeps no hold on the parsed file. */
export interface Report {
  readonly path: string;
  readonly line: number;
  readonly column: number;
  readonly endLine: number;
  readonly endColumn: number;
  readonly rule: string;
  readonly messageId: string;
  readonly message: string;
  /** Whether the migration fixes it. */
  readonly fixable: boolean;
}

/** What every check finds in a file and no `eslint-disable` comment excuses, in source order. */
export function activeFindings(file: SourceFile, options: CheckOptions): RuleFinding[] {
  const all = findingsOf(checks, file, () => options);
  if (all.length === 0) return [];
  const isSuppressed = suppressions(file);
  return all.filter(({ check, finding }) => !isSuppressed(check.name, finding));
}

export function reportOf(file: SourceFile, { check, finding }: RuleFinding): Report {
  const end = positionOf(file, finding.range[1]);
  return {
    path: file.path,
    ...positionOf(file, finding.range[0]),
    endLine: end.line,
    endColumn: end.column,
    rule: check.name,
    messageId: finding.messageId,
    // A message quotes slices of the source, and a slice keeps the whole text in memory. A copy does not.
    message: structuredClone(messageOf(check, finding)),
    fixable: finding.fix !== undefined,
  };
}
