import { checks } from "../analysis/index.ts";
import { librariesImportedBy } from "../analysis/mcp/libraries.ts";
import type { SourceFile, SourceText } from "../analysis/source-file.ts";
import { isBundle, isRuntimeFile, RUNTIME_NAME } from "./file-kinds.ts";
import type { Selection } from "./find-files.ts";
import type { ProjectHost } from "./host.ts";
import { type Problem, problemOf } from "./problem.ts";
import { refuseIfTooLarge, type StoredText } from "./source-text.ts";

export type Progress = (done: number, total: number) => void;

export interface Scan {
  /** Bundles that may hold MCP code, and were left out. */
  readonly bundles: string[];
  readonly runtimes: Map<string, StoredText>;
  readonly problems: Problem[];
}

/** Most files of a project have nothing to do with MCP, and their text shows it. */
export function needsParsing(file: SourceText & StoredText): boolean {
  // Only the beginning of such a file was read, and its handlers may come after that.
  if (file.tooLarge && librariesImportedBy(file).length > 0) return true;
  return file.text.includes(RUNTIME_NAME) || checks.some((check) => check.mayApply(file));
}

/**
 * Shows each selected file to `glanceAt`, parses those that some check may apply to, and hands them to `visit`.
 * One bad file stops no other.
 */
export function scan(
  selection: Selection,
  host: ProjectHost,
  visit: (file: SourceFile, stored: StoredText) => void,
  progress?: Progress,
  glanceAt?: (file: SourceText) => void,
): Scan {
  const result: Scan = { bundles: [], runtimes: new Map(), problems: [...selection.problems] };

  const take = (path: string): void => {
    const stored = host.read(path);
    const { text } = stored;
    if (isRuntimeFile(path)) return void result.runtimes.set(path, stored);
    glanceAt?.(stored);
    if (!needsParsing(stored)) return;
    if (!selection.named.has(path) && isBundle(path, text)) return void result.bundles.push(path);
    refuseIfTooLarge(stored);
    visit(host.parse(stored), stored);
  };

  for (const [index, path] of selection.files.entries()) {
    progress?.(index, selection.files.length);
    try {
      take(path);
    } catch (error) {
      result.problems.push(problemOf(path, error));
    }
    host.release();
  }
  return result;
}
