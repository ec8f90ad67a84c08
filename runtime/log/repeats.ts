// An error often repeats its arguments, as a failed command does. The log gets their names instead.
import type { ArgumentValue } from "../call/call.ts";
import { quotedForms } from "./secrets.ts";
import { isSmallCount } from "./shapes.ts";

const WORD = /[\p{L}\p{N}%]+/gu;
/** A shorter value stands inside other words by chance. */
const MIN_EMBEDDED_LENGTH = 4;

/** Goes word by word, since the error may have cut, quoted or encoded a value, or changed its case. */
export function withoutArguments(text: string, values: ArgumentValue[]): string {
  const lower = text.toLowerCase();
  const inText = new Set(lower.match(WORD));
  const mayBeEncoded = /[%\\]/.test(text);
  // For each word of the text that an argument has: the argument's name, and whether the word is its whole value.
  const owners = new Map<string, { name: string; isWhole: boolean }>();
  for (const { value, names } of values) {
    if (/^\d{1,3}$/.test(value) && isSmallCount(Number(value))) continue;
    const name = names[0]?.slice(0, 40) ?? "";
    const whole = value.toLowerCase();
    // A value may be glued to other text, as in `-pSecret` or in a script with no spaces.
    const isEmbedded = whole.length >= MIN_EMBEDDED_LENGTH && lower.includes(whole);
    const forms = mayBeEncoded || value.includes("%") ? quotedForms(value).join(" ").toLowerCase() : whole;
    for (const word of forms.match(WORD) ?? []) {
      const holders =
        isEmbedded && !inText.has(word) ? Array.from(inText).filter((each) => each.includes(word)) : [word];
      for (const held of holders) {
        if (inText.has(held) && !owners.get(held)?.isWhole)
          owners.set(held, { name, isWhole: word === whole });
      }
    }
  }
  if (owners.size === 0) return text;

  const words = Array.from(text.matchAll(WORD));
  const ownerAt = (index: number): { name: string; isWhole: boolean } | undefined =>
    owners.get(words[index]?.[0].toLowerCase() ?? "");
  let [result, end] = ["", 0];
  words.forEach(({ 0: word, index: start = 0 }, index) => {
    const { name, isWhole } = ownerAt(index) ?? {};
    const continues = name !== undefined && name === ownerAt(index - 1)?.name;
    // A lone ordinary word, such as "not", may stand in both texts by chance.
    const isLone = !isWhole && !ownerAt(index - 1) && !ownerAt(index + 1);
    const isChance = isLone && /^[a-z]+$/.test(word) && /^\s?$/.test(text.charAt(start - 1));
    if (!continues) result += text.slice(end, start) + (name === undefined || isChance ? word : `<${name}>`);
    end = start + word.length;
  });
  return result + text.slice(end);
}
