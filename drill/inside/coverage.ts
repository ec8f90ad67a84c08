// A stack shows where a request was made. Only block coverage shows which catch block then ran.
import { Session, type Profiler } from "node:inspector";
import type { Coverage } from "../protocol.ts";
import { fileOfScript } from "./frames.ts";

const session = new Session();

export function startCoverage(): void {
  session.connect();
  session.post("Profiler.enable");
  session.post("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
}

/** Taking the counts resets them. A session on its own thread answers at once. */
function takeCounts(): Profiler.ScriptCoverage[] {
  let scripts: Profiler.ScriptCoverage[] = [];
  session.post("Profiler.takePreciseCoverage", (error, answer) => (scripts = error ? [] : answer.result));
  return scripts;
}

export function forgetCoverage(): void {
  session.post("Profiler.takePreciseCoverage");
}

export function takeCoverage(): Coverage {
  return Object.fromEntries(
    takeCounts().flatMap(({ url, functions }) => {
      const file = fileOfScript(url);
      const ranges = functions.flatMap(({ ranges }) => ranges);
      return file ? [[file, ranges.map((range) => [range.startOffset, range.endOffset, range.count])]] : [];
    }),
  );
}
