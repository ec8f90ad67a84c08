import { FILE_HEADERS_ONLY, formatPatch, structuredPatch, type StructuredPatchHunk } from "diff";
import type { Change } from "../codemods/changes.ts";
import { isRuntimeFile } from "../project/file-kinds.ts";
import { relativePath } from "../project/paths.ts";
import colors from "../terminal/colors.ts";
import { printable } from "../terminal/text.ts";

const COLOURS: Record<string, (text: string) => string> = {
  "+": colors.green,
  "-": colors.red,
  "@": colors.cyan,
};

/** A change as a unified diff. The runtime's lines would bury the ones to review, so the summary only names it. */
export function diffOf({ path, before, after }: Change): string {
  if (isRuntimeFile(path)) return "";
  const name = printable(relativePath(process.cwd(), path));
  const names = { oldFileName: before === undefined ? "/dev/null" : `a/${name}`, newFileName: `b/${name}` };
  const hunks = hunksBetween(before ?? "", after);
  const patch = formatPatch(
    { ...names, oldHeader: undefined, newHeader: undefined, hunks },
    FILE_HEADERS_ONLY,
  );
  // Sent to a file or another program, it stays exact, so that it applies.
  const shown = process.stdout.isTTY ? patch.replace(/[^\t\n]+/g, printable) : patch;
  return `${shown.replace(/^[-+@].*/gm, (line) => COLOURS[line.charAt(0)]?.(line) ?? line)}\n`;
}

/** The time to find a shortest diff grows with the square of its length. Past this, the whole file is shown. */
const MAX_CHANGED_LINES = 2500;

function hunksBetween(before: string, after: string): StructuredPatchHunk[] {
  const options = { context: 3, maxEditLength: MAX_CHANGED_LINES };
  const shortest = structuredPatch("", "", before, after, undefined, undefined, options);
  if (shortest) return shortest.hunks;
  const [removed] = structuredPatch("", "", before, "").hunks as [StructuredPatchHunk];
  const [added] = structuredPatch("", "", "", after).hunks as [StructuredPatchHunk];
  return [{ ...removed, newLines: added.newLines, lines: removed.lines.concat(added.lines) }];
}
