import { RULE_PREFIX, type Finding } from "./check.ts";
import { addTo } from "./maps.ts";
import type { SourceFile } from "./source-file.ts";
import { positionOf } from "./syntax/positions.ts";

const DIRECTIVE = /^\s*eslint-(disable-next-line|disable-line|disable|enable)(?:\s+([^]*))?$/;
const RULE_OFF = /mcp-harden\/([\w-]+)["']?\s*:\s*\[?\s*["']?(?:off|0)/g;

/** The rules that a directive lists. None means all. */
type Rules = readonly string[];

const covers = (rules: Rules, name: string): boolean =>
  rules.length === 0 || rules.includes(RULE_PREFIX + name);

/** Reads a file's `eslint-disable` comments as ESLint does, for the tools that run without it. */
export function suppressions(file: SourceFile): (ruleName: string, finding: Finding) => boolean {
  const byLine = new Map<number, Rules[]>();
  const switches: { offset: number; disables: boolean; rules: Rules }[] = [];
  for (const { type, value, start, end } of file.comments) {
    if (!value.includes("eslint")) continue;
    const [directive = ""] = value.split(/\s-{2,}\s/);
    const [, kind, list = ""] = DIRECTIVE.exec(directive) ?? [];
    const rules = list.split(",").flatMap((rule) => rule.trim().replace(/^["']|["']$/g, "") || []);
    if (kind === "disable-line") addTo(byLine, positionOf(file, start).line, rules);
    else if (kind === "disable-next-line") addTo(byLine, positionOf(file, end).line + 1, rules);
    else if (type !== "Block") continue;
    else if (kind) switches.push({ offset: start, disables: kind === "disable", rules });
    else if (/^\s*eslint\s/.test(directive)) {
      const off = Array.from(directive.matchAll(RULE_OFF), ([, name]) => RULE_PREFIX + name);
      if (off.length > 0) switches.unshift({ offset: 0, disables: true, rules: off });
    }
  }
  return (name, { range: [start] }) =>
    switches.findLast(({ offset, rules }) => offset <= start && covers(rules, name))?.disables ||
    (byLine.size > 0 && !!byLine.get(positionOf(file, start).line)?.some((rules) => covers(rules, name)));
}
