import { addTo } from "../analysis/maps.ts";
import { printable } from "../terminal/text.ts";
import { fails, VERDICTS, type Cell, type Verdict } from "./cell.ts";
import type { Place } from "./sources.ts";

/** All the cells that one change to one line would cure. */
export interface Finding {
  readonly verdict: Verdict;
  readonly place?: Place;
  readonly isWarning: boolean;
  readonly problem: string;
  /** Such as `find, list under refused, 500`. */
  readonly scope: string;
  readonly example: string;
}

const PROBLEMS: Partial<Record<Verdict, string>> = {
  silent: "The failure reaches the model as a success. Set isError, or throw.",
  no_reply: "The call never ends. Give its request a timeout, and handle its errors.",
  crash: "The server dies. Await or catch the request, and listen for error events.",
  leak: "A secret is shown. Keep it out of the message.",
};
const MAX_NAMES = 5;
const MAX_TEXT = 200;

export function groupByLine(cells: readonly Cell[]): Finding[] {
  const groups = new Map<string, Cell[]>();
  for (const cell of cells) addTo(groups, JSON.stringify([cell.verdict, cell.place ?? cell.tool]), cell);
  return Array.from(groups.values(), (group) => {
    const { verdict, place, text } = group.find(fails) ?? (group[0] as Cell);
    const faults = [...new Set(group.map(({ fault }) => fault))].join(", ");
    const scope = `${listed(group.map(({ tool }) => tool))} under ${faults}`;
    return {
      verdict,
      place,
      isWarning: !group.some(fails),
      problem: PROBLEMS[verdict] ?? "",
      scope,
      example: excerpt(text),
    };
  }).sort(
    (a, b) =>
      Number(a.isWarning) - Number(b.isWarning) || VERDICTS.indexOf(a.verdict) - VERDICTS.indexOf(b.verdict),
  );
}

export function listed(names: readonly string[], max = MAX_NAMES): string {
  const distinct = [...new Set(names)];
  const more = distinct.length > max ? ` and ${distinct.length - max} more` : "";
  return printable(distinct.slice(0, max).join(", ")) + more;
}

export function excerpt(text: string): string {
  const line = printable(text.slice(0, 20 * MAX_TEXT)).replace(/ +/g, " ");
  return line.length > MAX_TEXT ? `${[...line].slice(0, MAX_TEXT).join("")}…` : line;
}
