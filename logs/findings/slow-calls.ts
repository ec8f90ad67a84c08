import type { LogRecord } from "../record.ts";
import { Tally } from "../tally.ts";
import { keyOf, type ToolName } from "../tool-stats.ts";
import { awaitedHostOf } from "../upstream.ts";
import { counted, moment } from "../wording.ts";
import { isoTime, type Finding } from "./finding.ts";

/** How many warnings, and how many ends, may wait for their other half. */
const MAX_WAITING = 10_000;
const MAX_TOOLS = 1000;
const MAX_FINDINGS = 20;
/** The runtime warns at 30 s, by a timer that may fire a little early. */
const SLOW_MS = 29_000;

interface Unended extends ToolName {
  count: number;
  time: number;
  id: string | undefined;
  host: string | undefined;
}

/** Pairs each `slow_call` warning with the end of its call, whichever is read first. */
export class SlowCalls {
  readonly #warnings = new Map<string, Unended>();
  readonly #ends = new Set<string>();
  readonly #unended = new Tally<Unended>(MAX_TOOLS);

  addWarning(warning: LogRecord): void {
    const { server, tool, time, id = "" } = warning;
    if (this.#ends.delete(id)) return;
    this.#warnings.set(id, { server, tool, time, id, host: awaitedHostOf(warning), count: 1 });
    if (this.#warnings.size > MAX_WAITING) this.#giveUpOn(MAX_WAITING / 2);
  }

  addEnd({ id, fields }: LogRecord): void {
    if (id === undefined || (this.#warnings.size > 0 && this.#warnings.delete(id))) return;
    if (typeof fields.latencyMs !== "number" || fields.latencyMs < SLOW_MS) return;
    if (this.#ends.add(id).size <= MAX_WAITING) return;
    for (const oldest of [...this.#ends].slice(0, MAX_WAITING / 2)) this.#ends.delete(oldest);
  }

  findings(): Finding[] {
    this.#giveUpOn(this.#warnings.size);
    return this.#unended
      .ranked()
      .slice(0, MAX_FINDINGS)
      .map(({ server, tool, count, time, id, host }) => ({
        type: "never_ended",
        server,
        tool,
        predicate:
          `had ${counted(count, "call")} that went slow and never ended in this log, ` +
          `${count === 1 ? "" : "the last "}at ${moment(time)} (id ${id})` +
          `${host === undefined ? "" : `, waiting for ${host}`}.`,
        evidence: { count, id, host, lastTime: isoTime(time) },
      }));
  }

  /** Counts the oldest warnings as calls that never ended. */
  #giveUpOn(howMany: number): void {
    for (const [id, warning] of [...this.#warnings].slice(0, howMany)) {
      this.#warnings.delete(id);
      const key = keyOf(warning);
      const unended = this.#unended.get(key) ?? this.#unended.insert(key, { ...warning, count: 0 });
      unended.count++;
      if (warning.time > unended.time) Object.assign(unended, { time: warning.time, id, host: warning.host });
    }
  }
}
