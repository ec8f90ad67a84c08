import { performance } from "node:perf_hooks";
import { createHost, type ProjectHost } from "../project/host.ts";
import { CHARACTERS_KEPT_PARSED } from "../project/scan.ts";

/** A run over many files never sits idle for this long, however slow its rules. An editor does between any two edits. */
const PAUSE_MS = 50;

let host: ProjectHost | undefined;
const linted = new Set<string>();
let parsedCharacters = 0;
let idleBefore = 0;

/**
 * The view of the project for linting one file. The files of one run share it, so each helper is read once.
 * ESLint does not say when a run ends, and an editor keeps the plugin loaded for days: after a pause, or when a
 * file comes round again, the disk is read anew.
 */
export function hostFor(path: string): ProjectHost {
  const { idleTime } = performance.nodeTiming;
  const isNewRun = linted.has(path) || idleTime - idleBefore > PAUSE_MS;
  if (!host || isNewRun || parsedCharacters > CHARACTERS_KEPT_PARSED) {
    host = createHost();
    linted.clear();
    parsedCharacters = 0;
  }
  linted.add(path);
  idleBefore = idleTime;
  return host;
}

/** Counts a text towards what the host keeps in memory. */
export function noteParsed(text: string): void {
  parsedCharacters += text.length;
}
