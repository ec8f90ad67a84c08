import { performance } from "node:perf_hooks";
import { createHost, type ProjectHost } from "../project/host.ts";

/** A run over many files never sits idle for this long, however slow its rules. An editor does between any two edits. */
const PAUSE_MS = 50;

let host: ProjectHost | undefined;
const linted = new Set<string>();
let idleBefore = 0;

/**
 * The view of the project for linting one file. The files of one run share it, so each helper is read once.
 * ESLint does not say when a run ends, and an editor keeps the plugin loaded for days: after a pause, or when a
 * file comes round again, the disk is read anew.
 */
export function hostFor(path: string): ProjectHost {
  const { idleTime } = performance.nodeTiming;
  const isNewRun = linted.has(path) || idleTime - idleBefore > PAUSE_MS;
  if (!host || isNewRun) {
    host = createHost();
    linted.clear();
  }
  host.release();
  linted.add(path);
  idleBefore = idleTime;
  return host;
}
