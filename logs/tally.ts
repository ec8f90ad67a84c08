/**
 * Entries by key, in bounded memory. A log can hold any number of distinct names and messages, so
 * when the tally is full it lets go of its rarer half. What is frequent stays.
 */
export class Tally<Entry extends { count: number }> {
  readonly #entries = new Map<string, Entry>();
  readonly #limit: number;
  readonly #onEvict: ((entry: Entry) => void) | undefined;

  constructor(limit: number, onEvict?: (entry: Entry) => void) {
    this.#limit = limit;
    this.#onEvict = onEvict;
  }

  get(key: string): Entry | undefined {
    return this.#entries.get(key);
  }

  insert(key: string, entry: Entry): Entry {
    if (this.#entries.size >= this.#limit) {
      // The sort is stable, so among equals the oldest go and a newcomer has time to recur.
      const rarestFirst = [...this.#entries].sort(([, a], [, b]) => a.count - b.count);
      for (const [rareKey, rare] of rarestFirst.slice(0, this.#limit / 2)) {
        this.#entries.delete(rareKey);
        this.#onEvict?.(rare);
      }
    }
    this.#entries.set(key, entry);
    return entry;
  }

  /** The most frequent first, and equals by key, so that the order of the log's lines does not show. */
  ranked(): Entry[] {
    return [...this.#entries]
      .sort(([keyA, a], [keyB, b]) => b.count - a.count || (keyA < keyB ? -1 : 1))
      .map(([, entry]) => entry);
  }
}
