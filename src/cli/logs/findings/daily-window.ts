import { ENDINGS, FAILURES, type Cell, type Ending } from "../timeline.ts";
import type { ToolStats } from "../tool-stats.ts";
import { clock, counted, figure, percent, timeZone, toLocal } from "../wording.ts";
import { contains, countOf, splitIntoDays } from "./days.ts";
import type { Finding } from "./finding.ts";
import { MIN_DAYS, scanForWindow, type Recurrence } from "./window-scan.ts";

/** The chance of a false window that a whole log may have, shared among all that is scanned in it. */
const FALSE_ALARM_BUDGET = 0.01;
const MAX_WINDOWS_PER_TOOL = 4;

interface Trouble {
  name: string;
  endings: readonly Ending[];
  verb: string;
}

/** Each kind is also scanned alone, since a few timeouts can hide among many bad arguments. */
const TROUBLES: readonly Trouble[] = [
  { name: "timeout", endings: ["timeout"], verb: "times out" },
  { name: "connection", endings: ["connection"], verb: "has connection failures" },
  { name: "rate_limit", endings: ["rate_limit"], verb: "is rate-limited" },
  { name: "internal", endings: ["internal"], verb: "has internal errors" },
  { name: "failed", endings: FAILURES, verb: "fails" },
  // Most hosts give up long before the server's deadline, so this is how a hang is usually logged.
  { name: "cancelled", endings: ["cancelled"], verb: "is cancelled by its client" },
  { name: "retried", endings: ["retried"], verb: "needs retries" },
];

export function dailyWindows(tools: readonly ToolStats[]): Finding[] {
  const scans = tools.map((stats) => ({ stats, troubles: troublesOnEnoughDays(localCells(stats)) }));
  const limit = FALSE_ALARM_BUDGET / scans.reduce((sum, { troubles }) => sum + troubles.length, 0);
  return scans.flatMap(({ stats, troubles }) => windowsOf(stats, troubles, limit));
}

function localCells(stats: ToolStats): Cell[] {
  return stats.timeline.cells().map((cell) => ({ ...cell, time: toLocal(cell.time) }));
}

function troublesOnEnoughDays(cells: readonly Cell[]): Trouble[] {
  const days = splitIntoDays(cells, 0);
  const present = TROUBLES.filter(
    ({ endings }) => days.filter((day) => countOf(day, endings) > 0).length >= MIN_DAYS,
  );
  // Where all failures are of one kind, scanning for any failure would be the same scan again.
  const failures = countOf(cells, FAILURES);
  const oneKind = FAILURES.some((kind) => kind !== "other_failure" && countOf(cells, [kind]) === failures);
  return oneKind ? present.filter(({ name }) => name !== "failed") : present;
}

function windowsOf(stats: ToolStats, troubles: readonly Trouble[], limit: number): Finding[] {
  const findings: Finding[] = [];
  let cells = troubles.length > 0 ? localCells(stats) : [];
  while (findings.length < MAX_WINDOWS_PER_TOOL) {
    const candidates = troubles
      .flatMap((trouble) => {
        const window = scanForWindow(cells, trouble.endings);
        return window && window.chance < limit ? [{ trouble, window }] : [];
      })
      .sort((a, b) => a.window.chance - b.window.chance);
    const strongest = candidates[0];
    if (!strongest) break;
    // "Times out" says more than "fails", where timeouts are most of what that window holds.
    const inside = cells.filter((cell) => contains(strongest.window, cell));
    const { trouble, window } =
      candidates.find(
        (other) =>
          other.trouble.endings.length === 1 &&
          other.trouble.endings.every((ending) => strongest.trouble.endings.includes(ending)) &&
          countOf(inside, other.trouble.endings) > 0.6 * countOf(inside, strongest.trouble.endings),
      ) ?? strongest;
    findings.push(describe(stats, trouble, window, cells));
    cells = cells.filter((cell) => !contains(window, cell));
  }
  return findings;
}

function describe(stats: ToolStats, trouble: Trouble, window: Recurrence, cells: readonly Cell[]): Finding {
  const inside = cells.filter((cell) => contains(window, cell));
  const count = countOf(inside, trouble.endings);
  const calls = countOf(inside, ENDINGS);
  const otherwise = percent(countOf(cells, trouble.endings) - count, countOf(cells, ENDINGS) - calls);
  const from = clock(window.start * 15);
  const to = clock((window.start + window.length) * 15);
  const { badDays, days } = window;
  return {
    type: "daily_window",
    server: stats.server,
    tool: stats.tool,
    predicate:
      `${trouble.verb} from ${from} to ${to} on ${figure(badDays)} of ${counted(days, "day")} (${timeZone()}): ` +
      `${figure(count)} of ${counted(calls, "call")} then, against ${otherwise} at other times.`,
    evidence: { kind: trouble.name, from, to, badDays, days, count, calls },
  };
}
