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
  const before = file.text.slice(Math.max(0, start - MAX_CODE), start);
  const after = file.text.slice(start + code.length, start + MAX_CODE);
  const lineStart = before.slice(before.lastIndexOf("\n") + 1).slice(-MAX_QUOTE / 2);
  const reply = check.name === "require-is-error" ? replyTextOf(code, before) : undefined;
  const data = { ...finding.data, subject: "This tool handler" };
  return {
    ...report,
    cause: structuredClone(messageOf(check, { ...finding, data })),
    quote: shortened(reply ?? lineStart + code + after.replace(/\n.*/s, "")),
    hasSuggestion: finding.suggestion !== undefined,
  };
}

/** The first sentence in a returned value, or else the last that was put in one of its variables, or else its text's code. */
function replyTextOf(code: string, before: string): string | undefined {
  const names = new Set(code.match(/[\w$]+(?![\w$]|\s*:)/g));
  const assigned = [...before.matchAll(/\b([\w$]+) \+?=\s+(?=["'`])/g)].findLast(([, name]) =>
    names.has(name as string),
  );
  return (
    sentencesIn(code)[0] ??
    (assigned && sentencesIn(before.slice(assigned.index))[0]) ??
    /\btext: [^]*?(?=,?\s*\}\s*,?\s*\]|$)/.exec(code)?.[0]
  );
}

function shortened(text: string): string {
  const characters = [...text.replace(/\s+/g, " ").trim()];
  return characters.slice(0, MAX_QUOTE).join("") + (characters.length > MAX_QUOTE ? "…" : "");
}
