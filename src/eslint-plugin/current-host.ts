import { createHost, type ProjectHost } from "../project/host.ts";
import { CHARACTERS_KEPT_PARSED } from "../project/scan.ts";

/** A run over many files never pauses for this long, and a person at an editor always does. */
const PAUSE_MS = 200;

let host: ProjectHost | undefined;
const linted = new Set<string>();
let parsedCharacters = 0;
let lastUse = 0;

/**
 * The view of the project for linting one file. The files of one run share it, so each helper is read once.
 * ESLint does not say when a run ends, and an editor keeps the plugin loaded for days: after a pause, or when a
 * file comes round again, the disk is read anew.
 */
export function hostFor(path: string): ProjectHost {
  const isNewRun = linted.has(path) || performance.now() - lastUse > PAUSE_MS;
  if (!host || isNewRun || parsedCharacters > CHARACTERS_KEPT_PARSED) {
    host = createHost();
    linted.clear();
    parsedCharacters = 0;
  }
  linted.add(path);
  lastUse = performance.now();
  return host;
}

/** Notes that a file was analysed, which takes memory, and time that is no pause. */
export function noteAnalysed(text: string): void {
  parsedCharacters += text.length;
  lastUse = performance.now();
}
