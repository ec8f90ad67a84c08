import { rareInternalErrors } from "./findings/errors.ts";
import { isoTime, type Finding } from "./findings/finding.ts";
import { findingsOf } from "./findings/index.ts";
import type { Skipped } from "./record-reader.ts";
import type { Summary } from "./summary.ts";
import { FAILURES } from "./timeline.ts";
import type { ToolName, ToolStats } from "./tool-stats.ts";
import { timeZone } from "./wording.ts";

/** What `--json` prints, and what the text is written from. */
export interface Report {
  from: string;
  to: string;
  timeZone: string;
  calls: number;
  /** The user's log folder, if that is what was read. */
  folder: string | undefined;
  reconnects: Summary["reconnects"];
  orphaned: number;
  skipped: Skipped & { unknownEvents: number };
  /** Worst first. */
  tools: ToolFigures[];
  findings: (ToolName & { type: Finding["type"]; message: string })[];
  otherInternalErrors: (ToolName & { count: number; error: string; id: string | undefined })[];
}

export interface ToolFigures extends ToolName {
  calls: number;
  succeeded: number;
  retried: number;
  failed: number;
  cancelled: number;
  failedByKind: Record<string, number>;
  latencyMs: Record<"p50" | "p95" | "p99", number | null>;
  /** From midnight, in local time. */
  callsByHour: number[];
  failuresByHour: number[];
  /** Set when the log was too long for the hours and daily windows to cover all of it. */
  byHourSince: string | undefined;
}

export function buildReport(summary: Summary, skipped: Skipped, folder?: string): Report {
  const tools = summary.tools.ranked().sort(worstFirst);
  const rows = summary.otherTools.count > 0 ? [...tools, summary.otherTools] : tools;
  const labelOf = labeller(tools);
  return {
    from: isoTime(summary.firstTime),
    to: isoTime(summary.lastTime),
    timeZone: timeZone(),
    calls: rows.reduce((sum, stats) => sum + stats.count, 0),
    folder,
    reconnects: summary.reconnects,
    orphaned: summary.orphaned,
    skipped: { ...skipped, unknownEvents: summary.unknownEvents },
    tools: rows.map(figuresOf),
    findings: findingsOf(summary, tools).map(({ predicate, evidence, ...finding }) => ({
      ...finding,
      message: `${labelOf(finding)} ${predicate}`,
      ...evidence,
    })),
    otherInternalErrors: rareInternalErrors(summary.internalErrors).map(
      ({ server, tool, count, text, id }) => ({ server, tool, count, error: text, id }),
    ),
  };
}

/** Names a tool, with its server where the log has several. */
export function labeller(tools: readonly ToolName[]): (name: ToolName) => string {
  const manyServers = new Set(tools.flatMap(({ server }) => server ?? [])).size > 1;
  return ({ server, tool }) => {
    if (tool === undefined) return server === undefined ? "The server" : `The server ${server}`;
    return manyServers && server !== undefined ? `${server}/${tool}` : tool;
  };
}

function worstFirst(a: ToolStats, b: ToolStats): number {
  return (
    b.failed - a.failed ||
    b.failed / b.count - a.failed / a.count ||
    b.cancelled + b.retried - (a.cancelled + a.retried)
  );
}

function figuresOf(stats: ToolStats): ToolFigures {
  const { server, tool, succeeded, retried, failed, cancelled, latencies, timeline } = stats;
  const callsByHour = new Array<number>(24).fill(0);
  const failuresByHour = new Array<number>(24).fill(0);
  for (const { time, ending, count } of timeline.cells()) {
    const hour = new Date(time).getHours();
    callsByHour[hour] = (callsByHour[hour] ?? 0) + count;
    if (FAILURES.includes(ending)) failuresByHour[hour] = (failuresByHour[hour] ?? 0) + count;
  }
  return {
    server,
    tool,
    calls: stats.count,
    succeeded,
    retried,
    failed,
    cancelled,
    failedByKind: Object.fromEntries(
      [...stats.failedByKind].sort(([kindA, a], [kindB, b]) => b - a || (kindA < kindB ? -1 : 1)),
    ),
    latencyMs: {
      p50: latencies.percentile(50),
      p95: latencies.percentile(95),
      p99: latencies.percentile(99),
    },
    callsByHour,
    failuresByHour,
    byHourSince: timeline.horizon > 0 ? isoTime(timeline.horizon) : undefined,
  };
}
