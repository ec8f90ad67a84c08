import { independent } from "../analysis/edits/batch.ts";
import {
  applyEdits,
  editsFor,
  missingImports,
  type RuleFinding,
  runtimeImportOf,
} from "../analysis/index.ts";
import type { SourceFile } from "../analysis/source-file.ts";
import { parse, ParseError } from "../project/parse.ts";
import { locateRuntime, type RuntimeLocation } from "../project/runtime-location.ts";
import { activeFindings } from "./findings.ts";
import { type Leftover, leftoverOf } from "./leftovers.ts";
import type { MigrationOptions } from "./options.ts";
import { phrasesIn } from "./phrases.ts";

/** As in ESLint. Real files take one pass or two. */
const MAX_PASSES = 10;

export interface MigratedFile {
  readonly text: string;
  /** The rule behind each fix that was made. */
  readonly fixed: readonly string[];
  /** For each fix that changes how a failure is returned, the fixed parts of the failure's text. */
  readonly failures: readonly (readonly string[])[];
  /** Whether a handler was wrapped. */
  readonly wraps: boolean;
  /** What a person has to decide, at its place in the new text. */
  readonly left: readonly Leftover[];
  /** Where the new text gets the runtime from, if it imports it. */
  readonly runtime: RuntimeLocation | undefined;
  /** The runtime's exports that the fixes call. */
  readonly imports: readonly string[];
}

/** Applies fixes until none is left, so that a second run finds nothing to do. Each result is parsed again. */
export function migrateFile(
  original: SourceFile,
  { runtime: mode, wrappers }: MigrationOptions,
): MigratedFile {
  const fixed: string[] = [];
  const failures: string[][] = [];
  const imports: string[] = [];
  let runtime = runtimeImportOf(original) === undefined ? undefined : locateRuntime(original, mode);
  let file = original;
  for (let pass = 0; pass <= MAX_PASSES; pass++) {
    const findings = activeFindings(file, { strict: true, wrappers });
    const batch = independent(findings, file.text.length);
    if (batch.length === 0) {
      const left = findings.map((finding) => leftoverOf(file, finding));
      return { text: file.text, fixed, failures, wraps: imports.includes("harden"), left, runtime, imports };
    }
    const fixes = batch.flatMap(({ finding }) => finding.fix ?? []);
    imports.push(...new Set(fixes.flatMap((fix) => fix.imports)));
    if (missingImports(file, fixes).length > 0) runtime ??= locateRuntime(original, mode);
    for (const code of batch.flatMap((found) => failuresEditedBy(found, file)))
      failures.push(phrasesIn(code));
    file = reparse(file, applyEdits(file.text, editsFor(file, fixes, runtime)));
    for (const { check } of batch) fixed.push(check.name);
  }
  throw new Error(`its fixes had not settled after ${MAX_PASSES} passes`);
}

/** The code of the results that a fix flags. A wrap also puts `failure(error, …)` around those in its handler. */
function failuresEditedBy({ check, finding: { range, fix } }: RuleFinding, { text }: SourceFile): string[] {
  if (check.name === "require-is-error") return [text.slice(...range)];
  const edits = fix?.imports.includes("failure") ? fix.edits : [];
  return edits.flatMap((edit, index) =>
    /^\w*failure\w*\(/i.test(edit.text) ? text.slice(edit.range[1], edits[index + 1]?.range[0]) : [],
  );
}

/** Other files go on seeing this one as it was, since the host is not told. */
function reparse({ path, host }: SourceFile, text: string): SourceFile {
  try {
    return parse({ path, text, host });
  } catch (error) {
    if (!(error instanceof ParseError)) throw error;
    throw new Error(`its edits would have broken line ${error.line}: ${error.message}`, { cause: error });
  }
}
