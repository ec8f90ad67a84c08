import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import type { Change } from "../codemods/changes.ts";
import { isRuntimeFile } from "../project/file-kinds.ts";
import colors from "./colors.ts";
import { printable } from "./terminal-text.ts";
import { shownPath } from "./wording.ts";

const COLOURS: Record<string, (text: string) => string> = {
  "+": colors.green,
  "-": colors.red,
  "@": colors.cyan,
};

/** A change as a unified diff. The runtime's lines would bury the ones to review, so the summary only names it. */
export function diffOf({ path, before, after }: Change): string {
  if (isRuntimeFile(path)) return "";
  const name = shownPath(path);
  const options = { context: 3, headerOptions: FILE_HEADERS_ONLY };
  const from = before === undefined ? "/dev/null" : `a/${name}`;
  const patch = createTwoFilesPatch(from, `b/${name}`, before ?? "", after, undefined, undefined, options);
  // Sent to a file or another program, it stays exact, so that it applies.
  const shown = process.stdout.isTTY ? patch.replace(/[^\t\n]+/g, printable) : patch;
  return `${shown.replace(/^[-+@].*/gm, (line) => COLOURS[line.charAt(0)]?.(line) ?? line)}\n`;
}
