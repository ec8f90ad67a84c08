import { specifiersIn } from "../analysis/imports.ts";
import { checks } from "../analysis/index.ts";
import { LIBRARIES } from "../analysis/mcp/libraries.ts";
import type { SourceFile, SourceText } from "../analysis/source-file.ts";
import { isBundle, isRuntimeFile, RUNTIME_NAME } from "./file-kinds.ts";
import type { Selection } from "./find-files.ts";
import { createHost, type ProjectHost } from "./host.ts";
import { type Problem, problemOf } from "./problem.ts";
import { refuseIfTooLarge, type StoredText } from "./source-text.ts";

/** A syntax tree with its scopes takes about a hundred times the room of its text. */
export const CHARACTERS_KEPT_PARSED = 500_000;

export type Progress = (done: number, total: number) => void;

export interface Scan {
  /** Bundles that may hold MCP code, and were left out. */
  readonly bundles: string[];
  readonly runtimes: Map<string, StoredText>;
  readonly problems: Problem[];
}

/** Most files of a project have nothing to do with MCP, and their text shows it. */
export function needsParsing(file: SourceText, { tooLarge }: StoredText): boolean {
  // Only the beginning of such a file was read, and its handlers may come after that.
  if (tooLarge && specifiersIn(file).some((name) => LIBRARIES.some(({ module }) => module.test(name))))
    return true;
  return file.text.includes(RUNTIME_NAME) || checks.some((check) => check.mayApply(file));
}

/** Parses each selected file that some check may apply to, and hands it to `visit`. One bad file stops no other. */
export function scan(
  selection: Selection,
  visit: (file: SourceFile, stored: StoredText, host: ProjectHost) => void,
  progress?: Progress,
): Scan {
  const host = createHost(selection.readImport);
  const result: Scan = { bundles: [], runtimes: new Map(), problems: [...selection.problems] };
  let parsed = 0;

  const take = (path: string): void => {
    const stored = selection.read(path);
    const { text } = stored;
    if (isRuntimeFile(path)) return void result.runtimes.set(path, stored);
    if (!needsParsing({ path, text, host }, stored)) return;
    if (!selection.named.has(path) && isBundle(path, text)) return void result.bundles.push(path);
    refuseIfTooLarge(stored);
    if (parsed > CHARACTERS_KEPT_PARSED) {
      host.forget();
      parsed = 0;
    }
    parsed += text.length;
    visit(host.parse(path, text), stored, host);
  };

  for (const [index, path] of selection.files.entries()) {
    progress?.(index, selection.files.length);
    try {
      take(path);
    } catch (error) {
      result.problems.push(problemOf(path, error));
    }
  }
  return result;
}
