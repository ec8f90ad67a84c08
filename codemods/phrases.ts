const STRING = /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?:[^`\\]|\\[^])*`/g;
const PLACEHOLDER_OR_ESCAPE = /\$\{[^{}]*\}|\\[^]|\r?\n/;

/** The strings in some code that are written for a reader, with their quotes. `"text"` and `"utf8"` are not. */
export function sentencesIn(code: string): string[] {
  return (code.match(STRING) ?? []).filter((string) => /\p{L}[\s:]|[^\p{ASCII}]/u.test(string));
}

/** The parts of those strings that reach the reader as they stand in the code. */
export function phrasesIn(code: string): string[] {
  return sentencesIn(code)
    .flatMap((string) => string.slice(1, -1).split(PLACEHOLDER_OR_ESCAPE))
    .map((phrase) => structuredClone(phrase.trim()))
    .filter((phrase) => /\p{L}/u.test(phrase));
}
