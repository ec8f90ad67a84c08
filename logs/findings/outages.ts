import { STREAKS_KEPT, type Streak } from "../streaks.ts";
import { keyOf, type ToolStats } from "../tool-stats.ts";
import { clock, figure, period, toLocal, withId } from "../wording.ts";
import { isoTime, type Finding } from "./finding.ts";

/** The chance of a false outage that a whole log may have, shared among its tools. */
const FALSE_ALARM_BUDGET = 0.002;
const MAX_FINDINGS = 10;
const HALF_A_DAY_MS = 12 * 3_600_000;

/** Times at which a tool could not reach what it depends on, apart from those that `others` describe. */
export function outages(tools: readonly ToolStats[], others: readonly Finding[]): Finding[] {
  const maxChance = FALSE_ALARM_BUDGET / Math.max(tools.filter(({ failed }) => failed > 0).length, 1);
  return tools
    .flatMap((stats) => {
      const known = others.filter((finding) => keyOf(finding) === keyOf(stats));
      const [longest, ...rest] = stats.streaks
        .outages(maxChance)
        .filter((streak) => !known.some((finding) => covers(finding, streak, stats)));
      return longest ? [describe(stats, longest, rest.length + 1)] : [];
    })
    .slice(0, MAX_FINDINGS);
}

function covers({ type, evidence }: Finding, streak: Streak, stats: ToolStats): boolean {
  if (type === "failing_since") return streak.last.time >= stats.lastSuccess;
  // No daily window is longer than this.
  if (streak.last.time - streak.from > HALF_A_DAY_MS) return false;
  const [from, to] = [String(evidence.from), String(evidence.to)];
  return [streak.from, streak.last.time]
    .map((time) => clock(Math.floor(toLocal(time) / 60_000)))
    .some((time) => (from < to ? from <= time && time < to : from <= time || time < to));
}

function describe({ server, tool }: ToolStats, { from, count, last }: Streak, outages: number): Finding {
  const howMany =
    outages === 1
      ? "an outage"
      : `${outages === STREAKS_KEPT ? "at least " : ""}${outages} outages, the longest`;
  return {
    type: "outage",
    server,
    tool,
    predicate:
      `had ${howMany} ${period(from, last.time)}: ${figure(count)} calls in a row failed, ` +
      `the last with kind ${last.reason}${withId(last.id)}.`,
    evidence: { count, outages, from: isoTime(from), to: isoTime(last.time), kind: last.reason, id: last.id },
  };
}
