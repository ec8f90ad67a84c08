import { memoized } from "../maps.ts";
import type { SourceFile } from "../source-file.ts";
import { fileOf, type Node } from "./tree.ts";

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
  const line = countLeading(starts, (start) => start <= offset);
  return { line, column: offset - (starts[line - 1] ?? 0) + 1 };
}

/** How many nodes have ended by an offset, of some that are in the order in which they end. */
export function countUpTo(nodes: readonly Node[], offset: number): number {
  return countLeading(nodes, ({ end }) => end <= offset);
}

/** How many items at the front of a list pass a test, where no later one does. It is a binary search. */
function countLeading<Item>(items: readonly Item[], passes: (item: Item) => boolean): number {
  let low = 0;
  for (let high = items.length; low < high;) {
    const middle = (low + high) >> 1;
    if (passes(items[middle] as Item)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The text of the line before the one on which a node starts. */
export function lineAbove(node: Node): string {
  return (
    fileOf(node)
      .text.slice(0, node.start)
      .split(/\r\n?|\n/)
      .at(-2) ?? ""
  );
}
