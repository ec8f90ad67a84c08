import { Refusal } from "../project/refusal.ts";
import { readIfPresent, type StoredText } from "../project/source-text.ts";
import { writeAtomically } from "../project/write-file.ts";

/** A file to write. Both texts include the BOM, where there is one. */
export interface Change {
  readonly path: string;
  /** Nothing for a new file. */
  readonly before: string | undefined;
  readonly after: string;
}

export function changeOf(path: string, stored: StoredText | undefined, text: string): Change {
  if (!stored) return { path, before: undefined, after: text };
  if (!stored.utf8) {
    throw new Refusal(
      "This file is not UTF-8, so writing it would damage its text. Save it as UTF-8 and run again.",
    );
  }
  return { path, before: stored.bom + stored.text, after: stored.bom + text };
}

export function writeChange({ path, before, after }: Change): void {
  const stored = readIfPresent(path);
  const now = stored && stored.bom + stored.text;
  // Another jscodeshift worker may have made the same change.
  if (now === after) return;
  if (now !== before) throw new Refusal("This file changed while the migration ran. Run it again.");
  writeAtomically(path, after);
}

/** Gives text that was written with LF the line endings of an existing file. */
export function withLineEndingsOf(existing: string, text: string): string {
  return existing.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text;
}
