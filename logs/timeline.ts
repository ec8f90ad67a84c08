/** Every time zone in use is a whole number of these from UTC. */
export const QUARTER_HOUR_MS = 15 * 60_000;

/** How a call ended, as finely as patterns in time are worth telling apart. */
export const ENDINGS = [
  "succeeded",
  "retried",
  "cancelled",
  "timeout",
  "connection",
  "rate_limit",
  "auth",
  "internal",
  "other_failure",
] as const;
export type Ending = (typeof ENDINGS)[number];

export const FAILURES: readonly Ending[] = ENDINGS.slice(ENDINGS.indexOf("timeout"));

/** About a year of a busy tool. Making the report takes a few hundred bytes for each. */
const MAX_CELLS = 100_000;

export interface Cell {
  /** When its quarter of an hour began. */
  time: number;
  ending: Ending;
  count: number;
}

/** One tool's calls, counted by quarter of an hour and by how they ended. */
export class Timeline {
  /** Small integers as keys and values keep a cell at a few dozen bytes. */
  #counts = new Map<number, number>();
  /** Calls before this time have been let go. */
  horizon = 0;

  get size(): number {
    return this.#counts.size;
  }

  add(time: number, ending: Ending): void {
    if (time < this.horizon) return;
    const key = Math.floor(time / QUARTER_HOUR_MS) * ENDINGS.length + ENDINGS.indexOf(ending);
    this.#counts.set(key, (this.#counts.get(key) ?? 0) + 1);
    if (this.#counts.size > MAX_CELLS) this.forgetOlderHalf();
  }

  /** In order of time. */
  cells(): Cell[] {
    return Array.from(this.#sortedKeys(), (key) => ({
      time: timeOf(key),
      ending: ENDINGS[key % ENDINGS.length] as Ending,
      count: this.#counts.get(key) ?? 0,
    }));
  }

  forgetOlderHalf(): void {
    const keys = this.#sortedKeys();
    this.horizon = timeOf(keys[keys.length >> 1] ?? 0);
    for (const key of keys) if (timeOf(key) < this.horizon) this.#counts.delete(key);
  }

  #sortedKeys(): Int32Array {
    return Int32Array.from(this.#counts.keys()).sort();
  }
}

function timeOf(key: number): number {
  return Math.floor(key / ENDINGS.length) * QUARTER_HOUR_MS;
}
