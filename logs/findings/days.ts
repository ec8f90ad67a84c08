import { QUARTER_HOUR_MS, type Cell, type Ending } from "../timeline.ts";

/** A day is counted in quarters of an hour. */
export const QUARTERS = 96;

/** Part of every day, in quarters of an hour. It may cross midnight. */
export interface Window {
  start: number;
  length: number;
}

/** Counts by quarter of an hour, kept as running totals so that any window is summed at once. */
export class Counts {
  readonly #before = [0];

  constructor(byQuarter: readonly number[]) {
    let total = 0;
    for (const count of byQuarter) this.#before.push((total += count));
  }

  get total(): number {
    return this.#upTo(QUARTERS);
  }

  within(start: number, length: number): number {
    const end = start + length;
    const beforeMidnight = this.#upTo(Math.min(end, QUARTERS)) - this.#upTo(start);
    return end > QUARTERS ? beforeMidnight + this.#upTo(end - QUARTERS) : beforeMidnight;
  }

  #upTo(quarter: number): number {
    return this.#before[quarter] ?? 0;
  }
}

/** Calls by time of day, and those of them that went wrong in the way being looked at. */
export interface Day {
  calls: Counts;
  bad: Counts;
}

/** `cells` are in local time here and below. */
function quarterOf(cell: Cell): number {
  return Math.floor(cell.time / QUARTER_HOUR_MS + QUARTERS) % QUARTERS;
}

export function contains(window: Window, cell: Cell): boolean {
  return (quarterOf(cell) - window.start + QUARTERS) % QUARTERS < window.length;
}

/** Groups cells into days that each begin at the given quarter of an hour. */
export function splitIntoDays(cells: readonly Cell[], firstQuarter: number): Cell[][] {
  const days = new Map<number, Cell[]>();
  for (const cell of cells) {
    const index = Math.floor((cell.time / QUARTER_HOUR_MS - firstQuarter) / QUARTERS);
    if (!days.get(index)?.push(cell)) days.set(index, [cell]);
  }
  return [...days.values()];
}

/** Lays cells over one another by their time of day. */
export function toDay(cells: readonly Cell[], badEndings: readonly Ending[]): Day {
  const calls = new Array<number>(QUARTERS).fill(0);
  const bad = new Array<number>(QUARTERS).fill(0);
  for (const cell of cells) {
    const quarter = quarterOf(cell);
    calls[quarter] = (calls[quarter] ?? 0) + cell.count;
    if (badEndings.includes(cell.ending)) bad[quarter] = (bad[quarter] ?? 0) + cell.count;
  }
  return { calls: new Counts(calls), bad: new Counts(bad) };
}

export function countOf(cells: readonly Cell[], endings: readonly Ending[]): number {
  return cells.reduce((sum, cell) => (endings.includes(cell.ending) ? sum + cell.count : sum), 0);
}
