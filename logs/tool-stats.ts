import { Latencies } from "./latencies.ts";
import { errorOf, textOf, type LogRecord } from "./record.ts";
import { Streaks } from "./streaks.ts";
import { FAILURES, Timeline, type Ending } from "./timeline.ts";
import { silentHostOf, type Upstream } from "./upstream.ts";

const MAX_KINDS = 16;
export const RECENT_FAILURES_KEPT = 500;
/** Hosts cut off a result at about this size. */
export const LARGE_RESULT_BYTES = 100_000;
/** The kinds of failure that mean that something the tool depends on was out of reach. */
const OUTAGE_KINDS = new Set(["connection", "timeout", "rate_limit", "auth"]);

/** Two servers may each have a tool of the same name. */
export interface ToolName {
  server: string | undefined;
  tool: string | undefined;
}

export function keyOf({ server, tool }: ToolName): string {
  return `${server ?? ""}\0${tool ?? ""}`;
}

/** What is known of one tool's calls. They may be added in any order. */
export class ToolStats {
  readonly server: string | undefined;
  readonly tool: string;
  /** Every call, those with an outcome that a later release added included. */
  count = 0;
  succeeded = 0;
  retried = 0;
  failed = 0;
  cancelled = 0;
  readonly failedByKind = new Map<string, number>();
  readonly latencies = new Latencies();
  readonly timeline = new Timeline();
  readonly streaks = new Streaks();
  /** Successes whose requests had all failed, and the latest of them. */
  hidden: (Upstream & { count: number; time: number; id: string | undefined }) | undefined;
  /** Large results, and the largest of them. */
  large: { count: number; bytes: number; id: string | undefined } | undefined;
  firstFailure = Infinity;
  lastFailure = { time: -Infinity, kind: "", id: undefined as string | undefined };
  lastSuccess = -Infinity;
  #recentFailures: number[] = [];

  constructor(server: string | undefined, tool: string) {
    this.server = server;
    this.tool = tool;
  }

  add(call: LogRecord, upstream: Upstream | undefined): void {
    const { outcome, latencyMs, resultBytes } = call.fields;
    this.count++;
    if (typeof latencyMs === "number" && latencyMs >= 0) this.latencies.add(latencyMs);
    if (typeof resultBytes === "number" && resultBytes > LARGE_RESULT_BYTES)
      this.#addLarge(call, resultBytes);
    if (outcome === "failed") {
      this.#addFailure(call, textOf(errorOf(call).kind) ?? "unknown");
    } else if (outcome === "succeeded" || outcome === "retried" || outcome === "cancelled") {
      this[outcome]++;
      this.timeline.add(call.time, outcome);
      if (outcome !== "cancelled") this.#addSuccess(call, upstream);
      else if (silentHostOf(call))
        this.streaks.addFailure({ time: call.time, id: call.id, reason: "timeout" });
    }
  }

  /** Takes over another tool's counts and latencies, but not its history. */
  absorb(other: ToolStats): void {
    for (const field of ["count", "succeeded", "retried", "failed", "cancelled"] as const) {
      this[field] += other[field];
    }
    for (const [kind, count] of other.failedByKind) this.#countKind(kind, count);
    this.latencies.addAll(other.latencies);
  }

  /** The times of the latest failures, oldest first. */
  recentFailures(): number[] {
    this.#recentFailures = this.#recentFailures.sort((a, b) => a - b).slice(-RECENT_FAILURES_KEPT);
    return this.#recentFailures;
  }

  #addSuccess({ time, id }: LogRecord, upstream: Upstream | undefined): void {
    if (time > this.lastSuccess) this.lastSuccess = time;
    if (!upstream?.allFailed) return this.streaks.addSuccess(time);
    const latest = this.hidden && this.hidden.time > time ? this.hidden : { ...upstream, time, id };
    this.hidden = { ...latest, count: (this.hidden?.count ?? 0) + 1 };
  }

  #addLarge({ id }: LogRecord, bytes: number): void {
    // The id may be a slice of a chunk of input, which it would keep alive.
    const largest = this.large && this.large.bytes >= bytes ? this.large : { bytes, id: structuredClone(id) };
    this.large = { ...largest, count: (this.large?.count ?? 0) + 1 };
  }

  #addFailure({ time, id }: LogRecord, kind: string): void {
    this.failed++;
    this.#countKind(kind, 1);
    this.timeline.add(time, FAILURES.includes(kind as Ending) ? (kind as Ending) : "other_failure");
    if (OUTAGE_KINDS.has(kind)) this.streaks.addFailure({ time, id, reason: kind });
    this.firstFailure = Math.min(this.firstFailure, time);
    if (time > this.lastFailure.time) this.lastFailure = { time, kind, id };
    if (this.#recentFailures.push(time) >= 2 * RECENT_FAILURES_KEPT) this.recentFailures();
  }

  #countKind(kind: string, count: number): void {
    const key = this.failedByKind.has(kind) || this.failedByKind.size < MAX_KINDS ? kind : "unknown";
    this.failedByKind.set(key, (this.failedByKind.get(key) ?? 0) + count);
  }
}
