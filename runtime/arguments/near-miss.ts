/**
 * Whether `given` is `declared` in another naming style or number, or with a slip inside one word.
 * `min_amount` and `max_amount`, or `address1` and `address2`, are as close, but mean different things.
 */
export function nearMiss(given: string, declared: string): boolean {
  const [left = [], right = []] = [given, declared].map((name) =>
    name.split(/[-_ ]+|(?<=[a-z])(?=[A-Z\d])/).map((word) => word.toLowerCase()),
  );
  const [whole, other] = [left.join(""), right.join("")];
  if (whole === other || `${whole}s` === other || whole === `${other}s`) return true;
  const differing = left.filter((word, index) => word !== right[index]);
  if (left.length !== right.length || differing.length !== 1) return false;

  const [word = ""] = differing;
  const meant = right[left.indexOf(word)] ?? "";
  const length = Math.max(word.length, meant.length);
  if (length < 4 || /\d/.test(word + meant) || word[0] !== meant[0]) return false;
  // In a short word, another letter often makes another word: `date` and `data`, `content` and `context`.
  const lettersOf = (text: string): string => Array.from(text).sort().join("");
  if (length < 8 && word.length === meant.length && lettersOf(word) !== lettersOf(meant)) return false;
  return withinEdits(word, meant, length < 10 ? 1 : 2);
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
