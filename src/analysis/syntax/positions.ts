import { memoized } from "../maps.ts";
import type { SourceFile } from "../source-file.ts";

export interface Position {
  readonly line: number;
  readonly column: number;
}

type Text = Pick<SourceFile, "text">;

// The line breaks that ESLint counts, so that both name the same line.
const lineStartsOf = memoized(({ text }: Text) => [
  0,
  ...Array.from(text.matchAll(/\r\n|[\r\n\u2028\u2029]/g), (match) => match.index + match[0].length),
]);

/** Lines and columns count from 1. */
export function positionOf(file: Text, offset: number): Position {
  const starts = lineStartsOf(file);
  let low = 0;
  for (let high = starts.length - 1; low < high;) {
    const middle = (low + high + 1) >> 1;
    if ((starts[middle] ?? 0) <= offset) low = middle;
    else high = middle - 1;
  }
  return { line: low + 1, column: offset - (starts[low] ?? 0) + 1 };
}
