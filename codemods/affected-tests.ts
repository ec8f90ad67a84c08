import path from "node:path";
import { importsOf, wordsIn } from "../analysis/imports.ts";
import { memoized } from "../analysis/maps.ts";
import type { SourceText } from "../analysis/source-file.ts";
import { createHost } from "../project/host.ts";
import { testFilesIn } from "../project/test-files.ts";
import type { Migration, SourceChange } from "./migrate-project.ts";

/** A test file that may assert what a failure looked like before the migration. */
export interface AffectedTest {
  readonly path: string;
  readonly line: number;
  /** How the failure that it looks at ended before: returned, thrown, hidden in an answer, or as a lost session's 400. */
  readonly kind: "returned" | "thrown" | "hidden" | "session";
  /** The edited file that it exercises. */
  readonly source: string;
}

/** Shorter text, such as "Error:", is in many a test that has nothing to do with the return. */
const TELLING_LENGTH = 12;
const PROVOKES_FAILURE = /reject|\bthrow|\bfail|isError|\berrors?\b(?!: undefined)/i;
const EXPECTS_THROW = /\.rejects\b|\.rejected(?:With)?\b|\bthrowsAsync\(|\bcatch ?\(/;
const EXPORTED_NAME = /(?<=^export (?:default |async |abstract )*(?:function|class|const) )[\w$]+/gm;
const MOCK = /\b(?:vi|jest)\.(?:mock|unstable_mockModule)\(\s*["']([^"']+)/g;
const BUILT = /[\\/](?:dist|build)[\\/]/;
const EXPECTS_400 = /session.{0,200}\b400\b|\b400\b.{0,200}session/is;

const nowThrows = ({ fixed }: SourceChange): boolean =>
  fixed.includes("no-swallowed-failure") || fixed.includes("no-error-as-contents");
const sends404 = ({ fixed }: SourceChange): boolean => fixed.includes("require-session-404");

/** Reads the tests of the edited packages, and runs none. */
export function affectedTests({ sources, layout }: Migration): AffectedTest[] {
  const edited = sources.filter(
    (source) => source.failures.length > 0 || source.wraps || nowThrows(source) || sends404(source),
  );
  if (edited.length === 0) return [];
  const roots = edited.map((source) => layout.packageOf(path.dirname(source.path)).root);
  const host = createHost();
  const tests = new Set(testFilesIn([process.cwd(), ...roots]));
  return [...tests].flatMap((file) => {
    host.release();
    const test = host.peek(`./${path.basename(file)}`, file);
    return test ? effectsOn(test, edited, tests) : [];
  });
}

function effectsOn(
  test: SourceText,
  edited: readonly SourceChange[],
  tests: ReadonlySet<string>,
): AffectedTest[] {
  const loaded = filesLoadedBy(test);
  // Such a test starts the server, or imports its build.
  const loadsNoSource = [...loaded].every((file) => tests.has(file) || BUILT.test(file));
  const reached = edited.filter((source) => loadsNoSource || loaded.has(source.path));
  const direct = new Set(importsOf(test).map((file) => file.path));
  const called = edited.filter(
    (source) =>
      loaded.has(source.path) &&
      (direct.has(source.path) || exportsOf(source).some((name) => wordsIn(test).has(name))),
  );
  const effect = (kind: AffectedTest["kind"], source: SourceChange, offset: number): AffectedTest[] => {
    if (offset < 0) return [];
    return [
      { path: test.path, line: test.text.slice(0, offset).split("\n").length, kind, source: source.path },
    ];
  };

  const quoting = reached.flatMap((source) =>
    phrasesOf(source).flatMap((phrase) => effect("returned", source, test.text.indexOf(phrase))),
  );
  const provoking = called
    .filter(({ failures }) => failures.length > 0)
    .flatMap((source) => effect("returned", source, test.text.search(PROVOKES_FAILURE)));
  const catching = called
    .filter(({ wraps }) => wraps)
    .flatMap((source) => effect("thrown", source, test.text.search(EXPECTS_THROW)));
  const hiding = called
    .filter(nowThrows)
    .flatMap((source) => effect("hidden", source, test.text.search(PROVOKES_FAILURE)));
  const losing = reached
    .filter(sends404)
    .flatMap((source) => effect("session", source, test.text.search(EXPECTS_400)));
  return [quoting[0] ?? provoking[0], catching[0], hiding[0], losing[0]].flatMap((found) => found ?? []);
}

const phrasesOf = memoized(({ failures }: SourceChange) =>
  [...new Set(failures.flat())].filter((phrase) => phrase.length >= TELLING_LENGTH),
);

const exportsOf = memoized(({ after }: SourceChange) => after.match(EXPORTED_NAME) ?? []);

/** The project's files that a test imports, at any depth, without those that it replaces with a mock. */
function filesLoadedBy(test: SourceText): Set<string> {
  const mocked = Array.from(
    test.text.matchAll(MOCK),
    ([, specifier]) => test.host.peek(specifier as string, test.path)?.path,
  );
  const files = new Map([[test.path, test]]);
  for (const file of files.values()) {
    for (const next of importsOf(file)) if (!mocked.includes(next.path)) files.set(next.path, next);
  }
  return new Set(files.keys());
}
