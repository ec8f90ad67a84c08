// Names, replies and errors come from the server, and must stay plain text wherever they are shown.
import { stripVTControlCharacters } from "node:util";
import { printable } from "../terminal/text.ts";

const MAX_NAMES = 5;
const MAX_TEXT = 200;

export function listed(names: readonly string[], max = MAX_NAMES): string {
  const distinct = [...new Set(names)];
  const more = distinct.length > max ? ` and ${distinct.length - max} more` : "";
  return printable(distinct.slice(0, max).join(", ")) + more;
}

export function excerpt(text: string): string {
  const characters = [...printable(text.slice(0, 20 * MAX_TEXT)).replace(/ +/g, " ")];
  return characters.slice(0, MAX_TEXT).join("") + (characters.length > MAX_TEXT ? "…" : "");
}

/** GitHub's runner obeys a line that starts with `::`, or that holds `##[` anywhere. */
export function withoutCommands(text: string): string {
  return text.replace(/^(\s*)(?=::)/gm, "$1\\").replaceAll("##[", "##\\[");
}

/** On stderr, so that stdout holds the report alone. */
export function tell(text: string): void {
  const lines = stripVTControlCharacters(text).split("\n").map(printable);
  if (text) console.error(withoutCommands(lines.join("\n")));
}

export function showProgress(text: string): void {
  const { stderr } = process;
  if (!stderr.isTTY || process.env.TERM === "dumb") return;
  stderr.cursorTo(0);
  stderr.write(text);
  stderr.clearLine(1);
}
