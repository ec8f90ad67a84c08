import { FAILURES, QUARTER_HOUR_MS } from "../timeline.ts";
import { RECENT_FAILURES_KEPT, type ToolStats } from "../tool-stats.ts";
import { counted, figure, moment, timeZone, withId } from "../wording.ts";
import { isoTime, type Finding } from "./finding.ts";

const MIN_STREAK = 5;
/** With no success to compare with, it takes more. */
const MIN_STREAK_FROM_THE_START = 8;
const MAX_CHANCE = 1e-4;

/** A tool that has only failed since some time, and for too long to be luck or a passing outage. */
export function failingSince(stats: ToolStats): Finding[] {
  const successes = stats.succeeded + stats.retried;
  if (successes === 0) {
    if (stats.failed < MIN_STREAK_FROM_THE_START) return [];
    const detail = `${counted(stats.failed, "failure")} and no success in this log`;
    return [describe(stats, stats.firstFailure, stats.failed, detail)];
  }

  const streak = stats.recentFailures().filter((time) => time > stats.lastSuccess);
  const [first] = streak;
  if (first === undefined || !isLasting(stats, streak.length, (streak.at(-1) ?? first) - first)) return [];
  // The streak's start is among the times that were not kept, but the last success came just before it.
  const isLonger = streak.length === RECENT_FAILURES_KEPT;
  const detail = `${isLonger ? "at least " : ""}${figure(streak.length)} calls in a row`;
  return [describe(stats, isLonger ? stats.lastSuccess : first, streak.length, detail)];
}

function isLasting(stats: ToolStats, streak: number, milliseconds: number): boolean {
  if (streak === RECENT_FAILURES_KEPT) return true;
  const usualRate = (stats.failed - streak + 1) / (stats.count - streak + 2);
  const isBlip = streak < 20 && milliseconds < 3_600_000 && streak < stats.count / 20;
  return (
    streak >= MIN_STREAK && usualRate ** streak < MAX_CHANCE && !isBlip && streak > 2 * worstRecovery(stats)
  );
}

/** The most failures in one outage that the tool came back from, give or take the quarter hours at its ends. */
function worstRecovery(stats: ToolStats): number {
  const quarters = new Map<number, number>();
  for (const { time, ending, count } of stats.timeline.cells()) {
    if (time + QUARTER_HOUR_MS > stats.lastSuccess || ending === "cancelled") continue;
    quarters.set(time, (quarters.get(time) ?? 0) + (FAILURES.includes(ending) ? count : -count));
  }
  let worst = 0;
  let current = 0;
  for (const excess of quarters.values()) {
    current = excess > 0 ? current + excess : 0;
    worst = Math.max(worst, current);
  }
  return worst;
}

function describe(stats: ToolStats, since: number, count: number, detail: string): Finding {
  const { server, tool } = stats;
  const { kind, id } = stats.lastFailure;
  const last = `the last with kind ${kind}${withId(id)}`;
  return {
    type: "failing_since",
    server,
    tool,
    predicate: `has only failed since ${moment(since)} (${timeZone()}): ${detail}, ${last}.`,
    evidence: { since: isoTime(since), count, kind, id },
  };
}
