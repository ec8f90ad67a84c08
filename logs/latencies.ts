/** Tenths of a millisecond up to 99.9 ms, then three significant digits up to 11 days. */
const DECADES = 8;
const BUCKETS_PER_DECADE = 1000;
const LONGEST_TENTHS = 999 * 10 ** (DECADES - 1);

/** A histogram of durations whose size does not depend on how many it holds. */
export class Latencies {
  /** A list is smaller than the histogram for the many tools that are seldom called. */
  #few: number[] = [];
  #histogram: Uint32Array | undefined;
  #count = 0;

  add(milliseconds: number): void {
    let digits = Math.min(milliseconds * 10, LONGEST_TENTHS);
    let decade = 0;
    for (; digits >= BUCKETS_PER_DECADE - 0.5; digits /= 10) decade++;
    this.#addToBucket(decade * BUCKETS_PER_DECADE + Math.round(digits), 1);
  }

  addAll(other: Latencies): void {
    for (const bucket of other.#few) this.#addToBucket(bucket, 1);
    other.#histogram?.forEach((count, bucket) => count > 0 && this.#addToBucket(bucket, count));
  }

  /** The least duration that at least `percent` of all do not exceed, or null if there are none. */
  percentile(percent: number): number | null {
    const rank = Math.ceil((this.#count * percent) / 100);
    let seen = 0;
    const bucket =
      this.#histogram?.findIndex((count) => (seen += count) >= rank) ??
      this.#few.sort((a, b) => a - b)[rank - 1];
    if (bucket === undefined) return null;
    return ((bucket % BUCKETS_PER_DECADE) * 10 ** Math.floor(bucket / BUCKETS_PER_DECADE)) / 10;
  }

  #addToBucket(bucket: number, count: number): void {
    this.#count += count;
    if (!this.#histogram) {
      if (count === 1 && this.#few.length < BUCKETS_PER_DECADE) return void this.#few.push(bucket);
      const histogram = (this.#histogram = new Uint32Array(DECADES * BUCKETS_PER_DECADE));
      for (const early of this.#few.splice(0)) histogram[early] = (histogram[early] ?? 0) + 1;
    }
    this.#histogram[bucket] = (this.#histogram[bucket] ?? 0) + count;
  }
}
