import { ErrorGroups } from "./findings/errors.ts";
import { Hosts } from "./findings/hosts.ts";
import { Parameters } from "./findings/parameters.ts";
import { SlowCalls } from "./findings/slow-calls.ts";
import { errorOf, isKnownEvent, type LogRecord } from "./record.ts";
import { Tally } from "./tally.ts";
import { keyOf, ToolStats } from "./tool-stats.ts";
import { upstreamOf } from "./upstream.ts";

const MAX_TOOLS = 2000;
/** For all tools together: about 25 MB. */
const MAX_TIMELINE_CELLS = 500_000;
const CALLS_BETWEEN_TRIMS = 50_000;

/** Everything that a report is made from, gathered in one pass and in bounded memory. */
export class Summary {
  records = 0;
  /** Records of events that a later release, or another program, writes. */
  unknownEvents = 0;
  firstTime = Infinity;
  lastTime = -Infinity;
  /** Models invent tool names, and each one is logged. The rarest end up here. */
  readonly otherTools = new ToolStats(undefined, "(other tools)");
  readonly tools = new Tally<ToolStats>(MAX_TOOLS, (rare) => this.otherTools.absorb(rare));
  readonly hosts = new Hosts();
  readonly parameters = new Parameters();
  readonly slowCalls = new SlowCalls();
  readonly internalErrors = new ErrorGroups();
  readonly strayErrors = new ErrorGroups();
  readonly fatalExits = new ErrorGroups();
  readonly reconnects = { succeeded: 0, failed: 0 };
  readonly dropped = { lines: 0, lastTime: -Infinity };
  orphaned = 0;
  #calls = 0;

  add(record: LogRecord): void {
    if (!isKnownEvent(record)) return void this.unknownEvents++;
    this.records++;
    this.firstTime = Math.min(this.firstTime, record.time);
    this.lastTime = Math.max(this.lastTime, record.time);
    switch (record.event) {
      case "tool_call":
        return this.#addCall(record);
      case "slow_call":
        return this.slowCalls.addWarning(record);
      case "stray_error":
        return this.strayErrors.add(record);
      case "fatal":
        return this.fatalExits.add(record);
      case "reconnect":
        return void this.reconnects[record.fields.outcome === "failed" ? "failed" : "succeeded"]++;
      case "orphaned":
        return void this.orphaned++;
      case "dropped":
        this.dropped.lines += Number(record.fields.count);
        this.dropped.lastTime = Math.max(this.dropped.lastTime, record.time);
    }
  }

  #addCall(call: LogRecord): void {
    const upstream = upstreamOf(call);
    (this.tools.get(keyOf(call)) ?? this.#addTool(call)).add(call, upstream);
    if (upstream) this.hosts.add(call, upstream);
    this.parameters.add(call);
    this.slowCalls.addEnd(call);
    if (call.fields.outcome === "failed" && errorOf(call).kind === "internal") this.internalErrors.add(call);
    if (++this.#calls % CALLS_BETWEEN_TRIMS === 0) this.#trim();
  }

  #addTool({ server, tool = "" }: LogRecord): ToolStats {
    // The names may be slices of a chunk of input, which they would keep alive.
    const stats = new ToolStats(structuredClone(server), structuredClone(tool));
    return this.tools.insert(keyOf(stats), stats);
  }

  #trim(): void {
    const tools = this.tools.ranked();
    for (const { streaks } of tools) streaks.settle();
    this.hosts.settle();
    const timelines = tools.map((stats) => stats.timeline);
    while (timelines.reduce((cells, timeline) => cells + timeline.size, 0) > MAX_TIMELINE_CELLS) {
      timelines.reduce((a, b) => (a.size >= b.size ? a : b)).forgetOlderHalf();
    }
  }
}
