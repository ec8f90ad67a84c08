import colors from "../../terminal/colors.ts";
import { printable } from "../../terminal/text.ts";
import { count, shownPath } from "../wording.ts";
import { byFile, type Message } from "./message.ts";

/** For a person. Files that could not be checked are named on stderr. */
export function stylish(messages: readonly Message[]): string {
  const findings = messages.filter(({ ruleId }) => ruleId !== null);
  if (findings.length === 0) return "";

  const blocks = byFile(findings).map(([path, own]) =>
    [colors.underline(shownPath(path)), ...own.map(row)].join("\n"),
  );
  const fixable = findings.filter((finding) => finding.fixable).length;
  const total = colors.bold(`${count(findings.length, "finding")} in ${count(blocks.length, "file")}.`);
  const share = findings.length === 1 ? "it" : `${fixable === findings.length ? "all" : fixable} of them`;
  const advice = fixable > 0 ? ` \`mcp-harden\` fixes ${share}.` : "";
  return `${blocks.join("\n\n")}\n\n${total}${advice}\n`;
}

function row({ line, column, level, message, ruleId }: Message): string {
  const label = level === "error" ? colors.red(level) : colors.yellow(level);
  return `  ${colors.dim(`${line}:${column}`.padEnd(7))} ${label}  ${printable(message)}  ${colors.dim(ruleId)}`;
}
