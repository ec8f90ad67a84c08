const MIN_LENGTH = 3;
export const STREAKS_KEPT = 20;

export interface Failure {
  time: number;
  id: string | undefined;
  /** Such as `timeout` or `503`. */
  reason: string;
}

/** Failures with no success between them. */
export interface Streak {
  from: number;
  count: number;
  last: Failure;
}

/**
 * Finds the streaks in the calls to one tool or host. Calls wait until `settle` puts them in order of time,
 * so they may be added in any order. A streak that spans two settlings counts as two.
 */
export class Streaks {
  /** A success is only its time. */
  #waiting: (number | Failure)[] = [];
  #hasFailure = false;
  #longest: Streak[] = [];
  #successes = 0;
  /** Streaks too short to be an outage. They show how often calls fail by chance. */
  #blips = 0;

  addSuccess(time: number): void {
    this.#successes++;
    this.#waiting.push(time);
  }

  addFailure(failure: Failure): void {
    this.#hasFailure = true;
    this.#waiting.push(failure);
  }

  settle(): void {
    const calls = this.#hasFailure ? this.#waiting.sort((a, b) => timeOf(a) - timeOf(b)) : [];
    const streaks: Streak[] = [];
    let open: Streak | undefined;
    for (const call of calls) {
      if (typeof call === "number") open = undefined;
      else if (open) Object.assign(open, { count: open.count + 1, last: call });
      else streaks.push((open = { from: call.time, count: 1, last: call }));
    }
    const long = streaks.filter(({ count }) => count >= MIN_LENGTH);
    this.#blips += streaks.length - long.length;
    this.#longest = [...this.#longest, ...long]
      .sort((a, b) => b.count - a.count || b.from - a.from)
      .slice(0, STREAKS_KEPT);
    this.#waiting = [];
    this.#hasFailure = false;
  }

  /** The streaks that scattered failures would form with less than this chance, longest first. */
  outages(maxChance: number): Streak[] {
    this.settle();
    const usualRate = this.#blips / (this.#successes + 1);
    return this.#longest.filter(({ count }) => this.#successes * usualRate ** count < maxChance);
  }
}

function timeOf(call: number | Failure): number {
  return typeof call === "number" ? call : call.time;
}
