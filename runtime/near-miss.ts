/** Whether `given` is `declared` in another naming style, or with a slip of one or two letters. */
export function nearMiss(given: string, declared: string): boolean {
  const [left = "", right = ""] = [given, declared].map((name) => name.toLowerCase().replace(/[-_ ]/g, ""));
  // Short names differ by one letter without being related: `id` and `is`, `x` and `y`.
  const length = Math.max(left.length, right.length);
  return withinEdits(left, right, length < 4 ? 0 : length < 9 ? 1 : 2);
}

/** An edit adds, drops or changes a letter, or swaps two neighbours. */
function withinEdits(left: string, right: string, edits: number): boolean {
  if (left === right) return true;
  if (edits === 0 || Math.abs(left.length - right.length) > edits) return false;
  let same = 0;
  while (left[same] === right[same]) same++;
  const after = (skipLeft: number, skipRight: number): boolean =>
    withinEdits(left.slice(same + skipLeft), right.slice(same + skipRight), edits - 1);
  const swapped = left[same] === right[same + 1] && left[same + 1] === right[same];
  return after(1, 0) || after(0, 1) || after(1, 1) || (swapped && after(2, 2));
}
