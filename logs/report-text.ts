import stringWidth from "string-width";
import colors from "../terminal/colors.ts";
import { printable } from "../terminal/text.ts";
import { MAX_LINE_LENGTH } from "./lines.ts";
import { labeller, type Report, type ToolFigures } from "./report.ts";
import type { ToolName } from "./tool-stats.ts";
import { clock, counted, duration, figure, moment, withId } from "./wording.ts";

const MAX_TABLE_ROWS = 100;
const MAX_CHART_ROWS = 15;
const BARS = "▁▂▃▄▅▆▇█";
const HEADINGS = ["tool", "calls", "succeeded", "retried", "failed", "cancelled", "p50", "p95", "p99"];

type Labeller = (name: ToolName) => string;

/** Findings come last, where the eye is when a long report has scrolled by. */
export function reportText(report: Report): string {
  const rawLabelOf = labeller(report.tools);
  const labelOf: Labeller = (name) => printable(rawLabelOf(name));
  const sections = [
    overview(report),
    table(report.tools, labelOf),
    hourChart(report, labelOf),
    otherInternalErrors(report, labelOf),
    findings(report),
  ];
  return sections.flatMap((lines) => (lines.length > 0 ? [lines.join("\n")] : [])).join("\n\n");
}

/** Such as `2 unrelated lines, 1 cut-off or damaged record`, or nothing. */
export function skippedText({ unrelated, damaged, tooLong, unknownEvents }: Report["skipped"]): string {
  return [
    unrelated && counted(unrelated, "unrelated line"),
    damaged && counted(damaged, "cut-off or damaged record"),
    tooLong && `${counted(tooLong, "line")} over ${figure(MAX_LINE_LENGTH)} characters`,
    unknownEvents && `${counted(unknownEvents, "line")} of unknown events`,
  ]
    .filter(Boolean)
    .join(", ");
}

function overview({ calls, from, to, timeZone, folder, reconnects, orphaned, skipped }: Report): string[] {
  const span = [...new Set([from, to].map((time) => moment(Date.parse(time))))].join(" to ");
  const lines = [`${colors.bold(counted(calls, "call"))}, ${span} (${timeZone})`];
  if (folder !== undefined) lines.push(`Read from ${printable(folder)}.`);
  const { succeeded, failed } = reconnects;
  if (succeeded + failed > 0)
    lines.push(`Reconnects: ${figure(succeeded)} worked, ${figure(failed)} did not.`);
  if (orphaned > 0)
    lines.push(`A server stopped itself ${counted(orphaned, "time")} because its host had gone.`);
  if (skippedText(skipped)) lines.push(`Skipped ${skippedText(skipped)}.`);
  return lines;
}

function table(tools: readonly ToolFigures[], labelOf: Labeller): string[] {
  if (tools.length === 0) return [];
  const shown = tools.slice(0, MAX_TABLE_ROWS);
  const [headings = "", ...rows] = aligned([
    HEADINGS,
    ...shown.map((tool) => [
      labelOf(tool),
      ...[tool.calls, tool.succeeded, tool.retried].map(figure),
      tool.failed > 0 ? colors.red(figure(tool.failed)) : "0",
      figure(tool.cancelled),
      ...Object.values(tool.latencyMs).map((latency) => (latency === null ? "-" : duration(latency))),
    ]),
  ]);
  const kinds = shown.map(({ failedByKind }) =>
    Object.entries(failedByKind)
      .map(([kind, count]) => `${printable(kind)} ${figure(count)}`)
      .join(", "),
  );
  return [
    colors.bold(`${headings}  failed by kind`),
    ...rows.map((row, index) => `${row}  ${kinds[index]}`.trimEnd()),
    ...leftOut(tools.length - shown.length),
  ];
}

function hourChart({ tools, findings, timeZone }: Report, labelOf: Labeller): string[] {
  const troubled = tools.filter(({ failuresByHour }) => failuresByHour.some(Boolean));
  if (troubled.length === 0) return [];
  const withWindow = new Set(findings.filter(({ type }) => type === "daily_window").map(labelOf));
  const shown = troubled.filter((tool, rank) => rank < MAX_CHART_ROWS || withWindow.has(labelOf(tool)));
  const axis = ["00", "03", "06", "09", "12", "15", "18", "21"].map((hour) => hour.padEnd(6)).join("");
  const [axisRow = "", ...rows] = aligned([["", axis], ...shown.map((tool) => [labelOf(tool), bars(tool)])]);
  return [
    `${colors.bold("Failures by hour of day")} (${timeZone}; a dot is an hour with calls and no failure)`,
    colors.dim(axisRow.trimEnd()),
    ...shown.map((tool, index) => `${rows[index]}  ${scaleOf(tool)}`),
    ...leftOut(troubled.length - shown.length),
  ];
}

function bars({ callsByHour, failuresByHour }: ToolFigures): string {
  // A level background stays low, so that a tall bar means an hour that stands out or in which most calls fail.
  const busyHours = failuresByHour.filter((_, hour) => callsByHour[hour]).sort((a, b) => a - b);
  const background = Math.max(busyHours[busyHours.length >> 1] ?? 0, 1);
  const full = Math.max(...failuresByHour, Math.min(5 * background, Math.max(...callsByHour)));
  return failuresByHour
    .map((failures, hour) => {
      if (failures === 0) return callsByHour[hour] ? colors.dim("· ") : "  ";
      return colors.red(BARS.charAt(Math.ceil((failures / full) * BARS.length) - 1).repeat(2));
    })
    .join("");
}

function scaleOf({ callsByHour, failuresByHour, byHourSince }: ToolFigures): string {
  const peak = Math.max(...failuresByHour);
  const hour = failuresByHour.indexOf(peak);
  const since = byHourSince === undefined ? "" : `, counted since ${moment(Date.parse(byHourSince))}`;
  return `most at ${clock(hour * 60)}: ${figure(peak)} of ${counted(callsByHour[hour] ?? 0, "call")}${since}`;
}

function otherInternalErrors(report: Report, labelOf: Labeller): string[] {
  if (report.otherInternalErrors.length === 0) return [];
  return [
    colors.bold("The latest of the rarer internal errors"),
    ...report.otherInternalErrors.map(({ id, error, ...name }) =>
      printable(`- ${labelOf(name)}${withId(id)}: ${error}`),
    ),
  ];
}

function findings(report: Report): string[] {
  if (report.findings.length === 0) return ["No findings."];
  return [colors.bold("Findings"), ...report.findings.map(({ message }) => `- ${printable(message)}`)];
}

function leftOut(count: number): string[] {
  return count > 0 ? [colors.dim(`and ${counted(count, "more tool")}: see --json or --tool`)] : [];
}

/** The first column is set to the left, the others to the right. */
function aligned(rows: readonly (readonly string[])[]): string[] {
  const widths = (rows[0] ?? []).map((_, column) =>
    Math.max(...rows.map((row) => stringWidth(row[column] ?? ""))),
  );
  return rows.map((row) =>
    row
      .map((cell, column) => {
        const padding = " ".repeat((widths[column] ?? 0) - stringWidth(cell));
        return column === 0 ? cell + padding : padding + cell;
      })
      .join("  "),
  );
}
