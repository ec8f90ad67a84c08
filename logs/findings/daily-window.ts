import { ENDINGS, FAILURES, type Cell, type Ending } from "../timeline.ts";
import type { ToolStats } from "../tool-stats.ts";
import { clock, counted, figure, percent, timeZone, toLocal } from "../wording.ts";
import { contains, countOf, splitIntoDays } from "./days.ts";
import type { Finding } from "./finding.ts";
import { MIN_DAYS, scanForWindow, type Recurrence } from "./window-scan.ts";

/** The chance of a false window that a whole log may have, shared among all that is scanned in it. */
const FALSE_ALARM_BUDGET = 0.01;
const MAX_WINDOWS_PER_TOOL = 4;
/** A pattern that began lately is lost among the months before it, so these days are scanned alone too. */
const RECENT_MS = 14 * 86_400_000;

interface Trouble {
  name: string;
  endings: readonly Ending[];
  verb: string;
}

interface Found {
  trouble: Trouble;
  window: Recurrence;
}

/** Each kind is also scanned alone, since a few timeouts can hide among many bad arguments. */
const TROUBLES: readonly Trouble[] = [
  { name: "timeout", endings: ["timeout"], verb: "times out" },
  { name: "connection", endings: ["connection"], verb: "has connection failures" },
  { name: "rate_limit", endings: ["rate_limit"], verb: "is rate-limited" },
  { name: "auth", endings: ["auth"], verb: "has its credential refused" },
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
  if (troubles.length === 0) return [];
  let cells = localCells(stats);
  const recently = (cells.at(-1)?.time ?? 0) - RECENT_MS;
  const starts = (cells[0]?.time ?? 0) < recently - RECENT_MS / 2 ? [0, recently] : [0];
  const findings: Finding[] = [];
  for (const start of starts) {
    cells = cells.filter(({ time }) => time > start);
    while (findings.length < MAX_WINDOWS_PER_TOOL) {
      const found = strongestWindow(cells, troubles, limit / starts.length);
      if (!found) break;
      findings.push(
        describe(stats, found, cells, { isRecent: start === recently, isFirst: findings.length === 0 }),
      );
      cells = cells.filter((cell) => !contains(found.window, cell));
    }
  }
  return findings;
}

function strongestWindow(
  cells: readonly Cell[],
  troubles: readonly Trouble[],
  limit: number,
): Found | undefined {
  const candidates = troubles
    .flatMap((trouble) => {
      const window = scanForWindow(cells, trouble.endings);
      return window && window.chance < limit ? [{ trouble, window }] : [];
    })
    .sort((a, b) => a.window.chance - b.window.chance);
  const [strongest] = candidates;
  if (strongest?.trouble.endings !== FAILURES) return strongest;
  // "Times out" says more than "fails", where timeouts are most of the window's failures.
  const inside = cells.filter((cell) => contains(strongest.window, cell));
  const isMainKind = ({ trouble: { endings } }: Found): boolean =>
    endings !== FAILURES &&
    endings.every((ending) => FAILURES.includes(ending)) &&
    countOf(inside, endings) > 0.6 * countOf(inside, FAILURES);
  return candidates.find(isMainKind) ?? strongest;
}

function describe(
  stats: ToolStats,
  { trouble, window }: Found,
  cells: readonly Cell[],
  { isRecent, isFirst }: { isRecent: boolean; isFirst: boolean },
): Finding {
  const inside = cells.filter((cell) => contains(window, cell));
  const count = countOf(inside, trouble.endings);
  const calls = countOf(inside, ENDINGS);
  const otherwise = percent(countOf(cells, trouble.endings) - count, countOf(cells, ENDINGS) - calls);
  // The windows that were found before this one are no longer among the cells.
  const elsewhere = isFirst ? "at other times" : "outside this window and those above";
  const from = clock(window.start * 15);
  const to = clock((window.start + window.length) * 15);
  const { badDays, days } = window;
  return {
    type: "daily_window",
    server: stats.server,
    tool: stats.tool,
    predicate:
      `${trouble.verb} from ${from} to ${to} on ${figure(badDays)} of ${counted(days, "day")} ` +
      `(${timeZone()})${isRecent ? " in its last two weeks" : ""}: ` +
      `${figure(count)} of ${counted(calls, "call")} then, against ${otherwise} ${elsewhere}.`,
    evidence: { kind: trouble.name, from, to, badDays, days, count, calls },
  };
}
