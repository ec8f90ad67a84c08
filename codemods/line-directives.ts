// A comment such as `@ts-expect-error` covers one line. A formatter that splits that line uncovers the rest.

const DIRECTIVE =
  /^([ \t]*)\/[/*]+\s*(?:(?:es|ox)lint-disable-next-line|@ts-(?:expect-error|ignore)|biome-ignore lint|deno-lint-ignore ).*\r?\n(?=(.*))/gm;

/** The words of the line that each directive covers. Punctuation and spaces are the formatter's to change. */
function coveredIn(text: string): string[] {
  return Array.from(text.matchAll(DIRECTIVE), ([, , line = ""]) => line.replace(/[^\p{L}\p{N}]/gu, ""));
}

/** Puts `ignore`, a formatter's own comment, above each directive that covers less once the text is formatted. */
export function withCoveredLinesKept(text: string, formatted: string, ignore: string): string {
  const [before, after] = [coveredIn(text), coveredIn(formatted)];
  let index = -1;
  return text.replace(DIRECTIVE, (directive, indent: string) => {
    index++;
    if (after[index]?.startsWith(before[index] ?? "")) return directive;
    return indent + ignore + (directive.endsWith("\r\n") ? "\r\n" : "\n") + directive;
  });
}
