import path from "node:path";
import { addTo, memoizedByName } from "../analysis/maps.ts";
import { isCode } from "../project/file-kinds.ts";
import { type Formatter, formattersOf } from "../project/formatter.ts";
import { programOf, runFormatter } from "../project/run-formatter.ts";
import { withLineEndingsOf } from "./changes.ts";
import { withCoveredLinesKept } from "./line-directives.ts";

/** What became of one formatter. */
export type FormatOutcome =
  | { readonly name: string; readonly state: "formatted" | "missing" }
  | { readonly name: string; readonly state: "failed"; readonly reason: string };

export interface Formatting {
  /** The new text of each file that a formatter changed. */
  readonly texts: ReadonlyMap<string, string>;
  readonly outcomes: readonly FormatOutcome[];
}

interface EditedFile {
  readonly path: string;
  readonly before: string;
  readonly after: string;
}

/** The files that one installed formatter takes together. */
interface Job {
  readonly formatter: Formatter;
  readonly program: string | undefined;
  readonly files: EditedFile[];
}

/**
 * Formats each edited file with the project's formatters that leave its original text as it is, so that only
 * the edits can change. Where two do, the one that the project makes more use of goes last.
 */
export async function formatChanges(files: readonly EditedFile[]): Promise<Formatting> {
  const texts = new Map<string, string>();
  const outcomes: FormatOutcome[] = [];
  const jobs = jobsFor(files);
  const isAnyInstalled = jobs.some(({ program }) => program);
  for (const { formatter, program, files: own } of jobs) {
    const { name } = formatter;
    if (!program) {
      // Beside an installed formatter, these are most likely settings that were left behind.
      if (!isAnyInstalled) outcomes.push({ name, state: "missing" });
      continue;
    }
    try {
      const latest = own.map((file) => ({ ...file, after: texts.get(file.path) ?? file.after }));
      const formatted = await formatKeepingDirectives(formatter, program, latest);
      for (const [file, text] of formatted) texts.set(file, text);
      if ([...formatted.keys()].some(isCode)) outcomes.push({ name, state: "formatted" });
    } catch (error) {
      outcomes.push({ name, state: "failed", reason: (error as Error).message });
    }
  }
  return { texts, outcomes };
}

const useOf = ({ scripts, configured }: Formatter): number =>
  (scripts.length > 0 ? 2 : 0) + Number(configured);

function jobsFor(files: readonly EditedFile[]): Job[] {
  const setups = new Map<string, Omit<Job, "files">>();
  const keysFor = memoizedByName((folder) => {
    // Each formatter is run once, from its nearest settings.
    const all = formattersOf(folder).sort((a, b) => Number(b.configured) - Number(a.configured));
    const nearest = all.filter((each) => each === all.find(({ name }) => name === each.name));
    return nearest.map((formatter) => {
      const program = programOf(formatter, folder);
      const key = [formatter.name, formatter.folder, program].join("\0");
      setups.set(key, { formatter, program });
      return key;
    });
  });
  const groups = new Map<string, EditedFile[]>();
  for (const file of files) for (const key of keysFor(path.dirname(file.path))) addTo(groups, key, file);
  return [...setups]
    .map(([key, setup]) => ({ ...setup, files: groups.get(key) ?? [] }))
    .sort((a, b) => useOf(a.formatter) - useOf(b.formatter));
}

/** Formats once more where that would take code from under a comment that silences a linter or the compiler. */
async function formatKeepingDirectives(
  formatter: Formatter,
  program: string,
  files: readonly EditedFile[],
): Promise<Map<string, string>> {
  const texts = await formatWith(formatter, program, files, formatter.modes);
  const again = files.flatMap((file) => {
    const after = withCoveredLinesKept(file.after, texts.get(file.path) ?? file.after, formatter.ignore);
    return after === file.after ? [] : { ...file, after };
  });
  const second = await formatWith(formatter, program, again, formatter.modes);
  for (const { path: file, after } of again) texts.set(file, second.get(file) ?? after);
  return texts;
}

async function formatWith(
  formatter: Formatter,
  program: string,
  files: readonly EditedFile[],
  [mode, ...otherModes]: Formatter["modes"],
): Promise<Map<string, string>> {
  if (!mode || files.length === 0) return new Map();
  const format = (side: "before" | "after"): Promise<Map<string, string>> =>
    runFormatter(formatter, program, mode, new Map(files.map((file) => [file.path, plain(file[side])])));
  const [before, after] = await Promise.allSettled([format("before"), format("after")]);
  if (before.status === "rejected" || after.status === "rejected") {
    if (otherModes.length > 0) return formatWith(formatter, program, files, otherModes);
    throw ((before.status === "rejected" ? before : after) as PromiseRejectedResult).reason;
  }

  const texts = new Map<string, string>();
  const changed: EditedFile[] = [];
  for (const file of files) {
    const [original, edited] = [before, after].map(({ value }) => savedAs(file.before, value.get(file.path)));
    if (original !== file.before) changed.push(file);
    else if (edited && edited !== file.after) texts.set(file.path, edited);
  }
  return new Map([...texts, ...(await formatWith(formatter, program, changed, otherModes))]);
}

/** Line endings and a BOM come from the checkout or the editor, so a formatter has no say in them. */
const plain = (text: string): string => text.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n");

function savedAs(original: string, text = ""): string {
  return (original.startsWith("\uFEFF") ? "\uFEFF" : "") + withLineEndingsOf(original, plain(text));
}
