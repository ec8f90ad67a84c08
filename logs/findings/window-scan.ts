// Finds the part of the day in which a tool does worst, and how often luck alone would look that bad.
// Failures come in bursts, so a thousand of them in one outage prove nothing about the hour. The
// evidence is the number of separate days on which the same window was bad.

import type { Cell, Ending } from "../timeline.ts";
import { bestFit, chanceOfAtLeast, dividingRate } from "./chance.ts";
import { countOf, QUARTERS, splitIntoDays, toDay, type Day, type Window } from "./days.ts";

export const MIN_DAYS = 3;
const MAX_LENGTH = QUARTERS / 2;
/** How many times the rest of the day's rate a window must reach to be worth a sentence. */
const MIN_CONTRAST = 2;
/** Schedules run on the hour, so an edge goes there unless the calls say otherwise. In log-likelihood. */
const WHOLE_HOUR_BONUS = 1.5;
/** The scan tries many lengths and overlapping starts: about this many for each window that fits in a day. */
const LOOKS_PER_WINDOW = 8;

export interface Recurrence extends Window {
  badDays: number;
  /** Days with a call in the window. */
  days: number;
  /** How often a tool with no daily pattern would show one this strong, anywhere in the day. */
  chance: number;
}

/** What makes a window bad on one day: this share of its calls, and this many of them. */
interface Bar {
  share: number;
  count: number;
}

export function scanForWindow(cells: readonly Cell[], endings: readonly Ending[]): Recurrence | undefined {
  const typical = typicalDay(cells, endings);
  const window = worstWindow(typical);
  if (!window) return undefined;
  const { start, length } = window;
  const calls = typical.calls.within(start, length);
  const bad = typical.bad.within(start, length);
  const inside = rate(bad, calls);
  const overall = rate(typical.bad.total, typical.calls.total);
  const outside = rate(typical.bad.total - bad, typical.calls.total - calls);
  if (inside <= Math.max(overall, outside)) return undefined;

  // Days are cut opposite the window, so that one outage across midnight is not two bad days.
  const opposite = Math.floor(start + length / 2 + QUARTERS / 2) % QUARTERS;
  const days = splitIntoDays(cells, opposite)
    .map((cellsOfDay) => toDay(cellsOfDay, endings))
    .filter((day) => day.calls.within(start, length) > 0);
  const crowding = crowdingOf(typical, window);
  // To stand out, a window must beat the day that it is part of. To be counted, the other hours.
  const standsOut = { share: dividingRate(overall, inside), count: Math.ceil(bad / days.length / 2) };
  const counts = { share: dividingRate(outside, inside), count: 1 };
  const trial = { days: 0, hits: 0, expected: 0 };
  for (const day of days) {
    const luck = chanceOfBadWindow(day, window, standsOut, crowding);
    // A day that was bad everywhere or nowhere says nothing about the hour.
    if (luck === 0 || luck > 0.9) continue;
    trial.days++;
    trial.expected += luck;
    if (isBad(day, start, length, standsOut)) trial.hits++;
  }
  if (trial.hits < MIN_DAYS) return undefined;
  // Few long windows fit in a day, but they have the most ways to trim their edges to the failures.
  const looks = Math.max((LOOKS_PER_WINDOW * QUARTERS) / length, QUARTERS);
  return {
    ...window,
    days: days.length,
    badDays: days.filter((day) => isBad(day, start, length, counts)).length,
    chance: looks * chanceOfAtLeast(trial.hits, trial.days, trial.expected / trial.days),
  };
}

/** All days laid over one another, with the worst scaled down so that no single outage decides. */
function typicalDay(cells: readonly Cell[], endings: readonly Ending[]): Day {
  const days = splitIntoDays(cells, 0).map((day) => ({ day, bad: countOf(day, endings) }));
  const badCounts = days.flatMap(({ bad }) => (bad > 0 ? [bad] : [])).sort((a, b) => a - b);
  const cap = 2 * (badCounts[(badCounts.length - 1) >> 1] ?? 0);
  const scaled = days.flatMap(({ day, bad }) =>
    bad <= cap ? day : day.map((cell) => ({ ...cell, count: (cell.count * cap) / bad })),
  );
  return toDay(scaled, endings);
}

/** The window that best explains the day as one rate inside and a lower one outside. */
function worstWindow({ calls, bad }: Day): Window | undefined {
  let worst: Window | undefined;
  let bestScore = -Infinity;
  for (let length = 1; length <= MAX_LENGTH; length++) {
    for (let start = 0; start < QUARTERS; start++) {
      const callsIn = calls.within(start, length);
      const badIn = bad.within(start, length);
      const callsOut = calls.total - callsIn;
      const badOut = bad.total - badIn;
      if (!(badIn / callsIn > (MIN_CONTRAST * badOut) / callsOut)) continue;
      const wholeHours = Number(start % 4 === 0) + Number((start + length) % 4 === 0);
      const score = bestFit(badIn, callsIn) + bestFit(badOut, callsOut) + wholeHours * WHOLE_HOUR_BONUS;
      if (score > bestScore + 1e-6) [worst, bestScore] = [{ start, length }, score];
    }
  }
  return worst;
}

/** Never quite 0 or 1, since the next call may differ. */
function rate(bad: number, calls: number): number {
  return (bad + 0.5) / (calls + 1);
}

function isBad(day: Day, start: number, length: number, bar: Bar): boolean {
  const bad = day.bad.within(start, length);
  return bad >= bar.count && bad >= bar.share * day.calls.within(start, length);
}

/**
 * The share of a day's traffic that one quarter of an hour of the window has. Failures bring retries,
 * so the window counts as no busier than the tool's busiest healthy stretch.
 */
function crowdingOf({ calls, bad }: Day, { start, length }: Window): number {
  let busiest = 0;
  for (let other = 0; other < QUARTERS; other++) {
    busiest = Math.max(busiest, calls.within(other, length) - bad.within(other, length));
  }
  const inside = Math.min(calls.within(start, length), busiest);
  return inside / length / (calls.total - calls.within(start, length) + inside);
}

/**
 * The chance that this day's failures would make the window bad if the hour did not matter: the
 * greater of two, for failures that strike calls one by one and for bursts that land anywhere.
 */
function chanceOfBadWindow(day: Day, { start, length }: Window, bar: Bar, crowding: number): number {
  const calls = day.calls.within(start, length);
  const needed = Math.max(bar.count, Math.ceil(bar.share * calls));
  const oneByOne = chanceOfAtLeast(needed, calls, day.bad.total / day.calls.total);
  let badStarts = 0;
  let usedStarts = 0;
  for (let other = 0; other < QUARTERS; other++) {
    if (day.calls.within(other, length) > 0) usedStarts++;
    if (isBad(day, other, length, bar)) badStarts++;
  }
  return Math.max(oneByOne, badStarts * Math.max(1 / usedStarts, crowding));
}
