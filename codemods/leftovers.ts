import { messageOf, type RuleFinding } from "../analysis/index.ts";
import type { SourceFile } from "../analysis/source-file.ts";
import { type Report, reportOf } from "./findings.ts";
import { sentencesIn } from "./phrases.ts";

const MAX_QUOTE = 100;
/** How much code is read for a quote. */
const MAX_CODE = 2000;

/** A finding that the migration leaves for a person. */
export interface Leftover extends Report {
  /** The message without the tool's name, which alike findings share. */
  readonly cause: string;
  /** The reply's text, or else the code, on one line. */
  readonly quote: string;
  /** Whether an edit is known, and only its being right is in doubt. */
  readonly hasSuggestion: boolean;
}

export function leftoverOf(file: SourceFile, found: RuleFinding): Leftover {
  const { check, finding } = found;
  const report = reportOf(file, found);
  const [start, end] = finding.range;
  const code = file.text.slice(start, Math.min(end, start + MAX_CODE));
  const lead = file.text.slice(Math.max(start - report.column + 1, start - MAX_QUOTE / 2), start);
  const rest = /.*/.exec(file.text.slice(start + code.length, start + MAX_CODE))?.[0] ?? "";
  const [sentence] = check.name === "require-is-error" ? sentencesIn(code) : [];
  const data = { ...finding.data, subject: "This tool handler" };
  // Copies, so that no slice keeps the file's text in memory.
  return {
    ...report,
    cause: structuredClone(messageOf(check, { ...finding, data })),
    quote: shortened(sentence ?? lead + code + rest),
    hasSuggestion: finding.suggestion !== undefined,
  };
}

function shortened(text: string): string {
  const characters = [...text.replace(/\s+/g, " ").trim()];
  return characters.slice(0, MAX_QUOTE).join("") + (characters.length > MAX_QUOTE ? "…" : "");
}
