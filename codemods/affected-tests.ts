import path from "node:path";
import { importsOf } from "../analysis/imports.ts";
import type { SourceText } from "../analysis/source-file.ts";
import { createHost } from "../project/host.ts";
import { testFilesIn } from "../project/test-files.ts";
import type { Migration, SourceChange } from "./migrate-project.ts";

/** A test file that may assert what a failure looked like before the migration. */
export interface AffectedTest {
  readonly path: string;
  readonly line: number;
  /** Whether the failure that it looks at was returned, and is now flagged, or thrown, and is now returned. */
  readonly kind: "returned" | "thrown";
  /** The edited file that it exercises. */
  readonly source: string;
}

/** Shorter text, such as "Error:", is in many a test that has nothing to do with the return. */
const TELLING_LENGTH = 12;
const PROVOKES_FAILURE = /[rR]eject|\bthrows?\b|\bError\(|isError/;
const EXPECTS_THROW = /\.rejects\b|\.rejected(?:With)?\b|\bthrowsAsync\(/;

/** Reads the tests of the edited packages, and runs none. */
export function affectedTests({ sources, layout }: Migration): AffectedTest[] {
  const edited = sources.filter(({ failures, wraps }) => failures.length > 0 || wraps);
  if (edited.length === 0) return [];
  const roots = edited.map((source) => layout.packageOf(path.dirname(source.path)).root);
  const host = createHost();
  return testFilesIn([process.cwd(), ...roots]).flatMap((file) => {
    host.release();
    const test = host.peek(`./${path.basename(file)}`, file);
    return test ? effectsOn(test, edited) : [];
  });
}

function effectsOn(test: SourceText, edited: readonly SourceChange[]): AffectedTest[] {
  const distances = distancesFrom(test);
  // A test that imports none of the project's sources starts the server, or loads its build.
  const reached = edited.filter((source) => distances.size === 1 || distances.has(source.path));
  const imported = edited.filter((source) => distances.get(source.path) === 1);
  const effect = (kind: AffectedTest["kind"], source: SourceChange, offset: number): AffectedTest[] => {
    if (offset < 0) return [];
    return [
      { path: test.path, line: test.text.slice(0, offset).split("\n").length, kind, source: source.path },
    ];
  };

  const quoting = reached.flatMap((source) =>
    source.failures
      .flat()
      .filter((phrase) => phrase.length >= TELLING_LENGTH)
      .flatMap((phrase) => effect("returned", source, test.text.indexOf(phrase))),
  );
  const provoking = imported
    .filter(({ failures }) => failures.length > 0)
    .flatMap((source) => effect("returned", source, test.text.search(PROVOKES_FAILURE)));
  const catching = imported
    .filter(({ wraps }) => wraps)
    .flatMap((source) => effect("thrown", source, test.text.search(EXPECTS_THROW)));
  return [quoting[0] ?? provoking[0], catching[0]].flatMap((found) => found ?? []);
}

/** How many imports lie between a test and each file that it loads. An index file does not count as one. */
function distancesFrom(test: SourceText): Map<string, number> {
  const distances = new Map([[test.path, 0]]);
  const queue = [test];
  for (const file of queue) {
    const step = file !== test && path.parse(file.path).name === "index" ? 0 : 1;
    for (const next of importsOf(file)) {
      if (distances.has(next.path)) continue;
      distances.set(next.path, (distances.get(file.path) ?? 0) + step);
      queue.push(next);
    }
  }
  return distances;
}
