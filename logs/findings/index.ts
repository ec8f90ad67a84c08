import type { Summary } from "../summary.ts";
import type { ToolStats } from "../tool-stats.ts";
import { counted, moment } from "../wording.ts";
import { dailyWindows } from "./daily-window.ts";
import { fatalExits, internalErrors, strayErrors } from "./errors.ts";
import { failingSince } from "./failing-since.ts";
import { isoTime, type Finding } from "./finding.ts";
import { outages } from "./outages.ts";
import { hiddenFailures, largeResults } from "./results.ts";

/** The most urgent kinds first. */
export function findingsOf(summary: Summary, tools: readonly ToolStats[]): Finding[] {
  const lasting = tools.flatMap(failingSince);
  const windows = dailyWindows(tools);
  return [
    ...fatalExits(summary.fatalExits),
    ...lasting,
    ...summary.hosts.findings(),
    ...windows,
    ...outages(tools, [...lasting, ...windows]),
    ...hiddenFailures(tools),
    ...summary.slowCalls.findings(),
    ...internalErrors(summary.internalErrors),
    ...strayErrors(summary.strayErrors),
    ...summary.parameters.findings(tools),
    ...largeResults(tools),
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
        "so these counts are low. Set MCP_HARDEN_LOG to a file that it can write.",
      evidence: { count: lines, lastTime: isoTime(lastTime) },
    },
  ];
}
