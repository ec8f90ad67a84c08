import { messageOf, type RuleFinding } from "../analysis/index.ts";
import type { SourceFile } from "../analysis/source-file.ts";
import { type Report, reportOf } from "./findings.ts";
import { phrasesIn } from "./phrases.ts";

const MAX_QUOTE = 100;

/** A finding that the migration leaves for a person. */
export interface Leftover extends Report {
  /** The message without the tool's name, which alike findings share. */
  readonly cause: string;
  /** The reply's text, or else the line of code. */
  readonly quote: string;
  /** The rule's own reason for leaving it, if it gives one. */
  readonly why: string | undefined;
  /** Whether an edit is known, and only its being right is in doubt. */
  readonly hasSuggestion: boolean;
}

export function leftoverOf(file: SourceFile, found: RuleFinding): Leftover {
  const { check, finding } = found;
  const report = reportOf(file, found);
  const phrases = check.name === "require-is-error" ? phrasesIn(file.text.slice(...finding.range)) : [];
  const { text = phrases.join(" … "), why } = finding.data ?? {};
  const [start] = finding.range;
  const from = start - Math.min(report.column - 1, MAX_QUOTE / 2);
  const line = file.text.slice(from, start + 2 * MAX_QUOTE).replace(/[\r\n].*/s, "");
  const data = { ...finding.data, subject: "This tool handler" };
  return {
    ...report,
    cause: structuredClone(messageOf(check, { ...finding, data })),
    quote: text ? `"${shortened(text)}"` : shortened(line),
    why,
    hasSuggestion: finding.suggestion !== undefined,
  };
}

function shortened(text: string): string {
  const characters = [...text.replace(/\s+/g, " ").trim()];
  return characters.slice(0, MAX_QUOTE).join("") + (characters.length > MAX_QUOTE ? "…" : "");
}
