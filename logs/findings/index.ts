import type { Summary } from "../summary.ts";
import type { ToolStats } from "../tool-stats.ts";
import { counted, moment } from "../wording.ts";
import { dailyWindows } from "./daily-window.ts";
import { fatalExits, internalErrors, strayErrors } from "./errors.ts";
import { failingSince } from "./failing-since.ts";
import { isoTime, type Finding } from "./finding.ts";

/** The most urgent kinds first. */
export function findingsOf(summary: Summary, tools: readonly ToolStats[]): Finding[] {
  return [
    ...fatalExits(summary.fatalExits),
    ...tools.flatMap(failingSince),
    ...dailyWindows(tools),
    ...summary.slowCalls.findings(),
    ...internalErrors(summary.internalErrors),
    ...strayErrors(summary.strayErrors),
    ...summary.parameters.findings(tools),
    ...droppedLines(summary.dropped),
  ];
}

function droppedLines({ lines, lastTime }: Summary["dropped"]): Finding[] {
  if (lines === 0) return [];
  return [
    {
      type: "dropped",
      server: undefined,
      tool: undefined,
      predicate:
        `dropped ${counted(lines, "log line")} that could not be written, last at ${moment(lastTime)}, ` +
        "so these counts are low. Have the host read stderr, or set MCP_HARDEN_LOG to a file.",
      evidence: { count: lines, lastTime: isoTime(lastTime) },
    },
  ];
}
