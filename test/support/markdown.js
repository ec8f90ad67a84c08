/** The fenced code blocks under a heading of a Markdown page, up to the next heading of its level. */
export function blocksUnder(page, heading) {
  const section = page.split(/^(?=## )/m).find((part) => part.startsWith(`## ${heading}\n`)) ?? "";
  return Array.from(section.matchAll(/^```(\w*)\n([^]*?)^```$/gm), ([, language, code]) => ({
    language,
    code,
  }));
}
