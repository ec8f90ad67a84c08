import { addTo } from "../analysis/maps.ts";
import { fails, VERDICTS, type Cell, type Verdict } from "./cell.ts";
import { excerpt, listed } from "./shown-text.ts";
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
