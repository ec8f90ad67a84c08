import { LARGE_RESULT_BYTES, type ToolStats } from "../tool-stats.ts";
import { counted, figure, moment, withId } from "../wording.ts";
import { isoTime, type Finding } from "./finding.ts";

const MAX_FINDINGS = 10;

/** Tools that answered with a success although their requests had failed. */
export function hiddenFailures(tools: readonly ToolStats[]): Finding[] {
  return mostFrequent(
    tools.flatMap(({ server, tool, count: calls, hidden }): Finding[] => {
      if (!hidden) return [];
      const { count, host, answer, time, id } = hidden;
      const got = `${answer ?? "no answer"}${host === undefined ? "" : ` from ${host}`}`;
      const predicate =
        `answered with a success although its requests had failed, in ${figure(count)} of ` +
        `${counted(calls, "call")}. The last got ${got} at ${moment(time)}${withId(id)}.`;
      const evidence = { count, calls, host, answer, id, lastTime: isoTime(time) };
      return [{ type: "hidden_failures", server, tool, predicate, evidence }];
    }),
  );
}

export function largeResults(tools: readonly ToolStats[]): Finding[] {
  return mostFrequent(
    tools.flatMap(({ server, tool, count: calls, large }): Finding[] => {
      if (!large) return [];
      const { count, bytes, id } = large;
      const predicate =
        `returned over ${kilobytes(LARGE_RESULT_BYTES)} in ${figure(count)} of ${counted(calls, "call")}, ` +
        `which hosts may cut off. The largest result was ${kilobytes(bytes)}${withId(id)}.`;
      return [{ type: "large_result", server, tool, predicate, evidence: { count, calls, bytes, id } }];
    }),
  );
}

function mostFrequent(findings: Finding[]): Finding[] {
  return findings.sort((a, b) => Number(b.evidence.count) - Number(a.evidence.count)).slice(0, MAX_FINDINGS);
}

function kilobytes(bytes: number): string {
  return `${figure(Math.ceil(bytes / 1000))} KB`;
}
