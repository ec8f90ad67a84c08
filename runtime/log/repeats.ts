// An error often repeats its arguments, as a failed command does. The log gets their names instead.
import { forEachValue, quotedForms } from "./secrets.ts";
import { isSmallCount } from "./shapes.ts";

const WORD = /[\p{L}\p{N}%]+/gu;

/** Goes word by word, since the error may have cut, quoted or encoded the value. */
export function withoutArguments(text: string, args: unknown): string {
  const inText = new Set(text.match(WORD));
  const owners = new Map<string, { name: string; isWhole: boolean }>();
  forEachValue(args, (value, [name = ""]) => {
    if (/^\d{1,3}$/.test(value) && isSmallCount(Number(value))) return;
    for (const word of quotedForms(value).join(" ").match(WORD) ?? []) {
      if (inText.has(word) && !owners.get(word)?.isWhole)
        owners.set(word, { name: name.slice(0, 40), isWhole: word === value });
    }
  });
  if (owners.size === 0) return text;

  const words = Array.from(text.matchAll(WORD));
  const nameAt = (index: number): string | undefined => owners.get(words[index]?.[0] ?? "")?.name;
  let [result, end] = ["", 0];
  words.forEach(({ 0: word, index: start = 0 }, index) => {
    const name = nameAt(index);
    const continues = name !== undefined && name === nameAt(index - 1);
    // A lone ordinary word, such as "not", may stand in both texts by chance.
    const isChance =
      /^[a-z]+$/.test(word) &&
      !owners.get(word)?.isWhole &&
      name !== nameAt(index + 1) &&
      /^\s?$/.test(text.charAt(start - 1));
    if (!continues) result += text.slice(end, start) + (name === undefined || isChance ? word : `<${name}>`);
    end = start + word.length;
  });
  return result + text.slice(end);
}
