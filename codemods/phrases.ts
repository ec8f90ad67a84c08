const STRING = /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?:[^`\\]|\\[^])*`/g;
const PLACEHOLDER_OR_ESCAPE = /\$\{[^{}]*\}|\\[^]|\r?\n/;

/** A string that is written for a reader, as `"text"` and `"utf8"` are not. */
const isSentence = (string: string): boolean => /\p{L}[\s:]|[^\p{ASCII}]/u.test(string);

/** The parts of some code's sentences that reach the reader as they stand in the code. */
export function phrasesIn(code: string): string[] {
  return (code.match(STRING) ?? [])
    .filter(isSentence)
    .flatMap((string) => string.slice(1, -1).split(PLACEHOLDER_OR_ESCAPE))
    .map((phrase) => structuredClone(phrase.trim()))
    .filter((phrase) => /\p{L}/u.test(phrase));
}
