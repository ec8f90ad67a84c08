import type { Check, Finding } from "../check.ts";
import { importersOf, manifestTextOf } from "../importers.ts";
import { importsOf } from "../imports.ts";
import type { SourceFile, SourceText } from "../source-file.ts";
import { addSoundTest } from "../startup/entry-edits.ts";
import { guardsStart } from "../startup/entry-guards.ts";
import { acceptsLauncher, entryTestsOf, isNegated, type EntryTest } from "../startup/entry-tests.ts";
import { mayLeadToStart } from "../startup/quick-look.ts";
import { rangeOf } from "../syntax/tree.ts";

type MessageId = "link" | "escapes" | "resolve";

const readsArguments = ({ text }: SourceText): boolean => /\bargv\b/.test(text);

const mayTestScript = (file: SourceText): boolean =>
  readsArguments(file) || (/\b(?:meta|__filename)\b/.test(file.text) && importsOf(file).some(readsArguments));

export const noFragileEntryCheck: Check<MessageId> = {
  name: "no-fragile-entry-check",
  description: "Disallow a test for the entry point that fails behind npx or a bin link",
  messages: {
    link: "This test is false behind npx or a bin link, where process.argv[1] is the link, so the server exits 0 without a word. Compare the script's real path.",
    escapes:
      "This test is false on Windows and in a path with a space, where a file URL is more than file:// and the path, so the server exits 0 without a word. Use pathToFileURL().",
    resolve: "Compare the script's real location.",
  },
  mayApply: (file) => mayTestScript(file) && mayLeadToStart(file),
  run(file) {
    const tests = entryTestsOf(file);
    // A direct comparison may be the short cut, or the fallback, of one that follows links.
    if (tests.some((test) => test.followsLinks && !test.handMadeUrl)) return [];
    // One of several tests is enough to mend.
    const fragile = tests.find(
      (test) => !acceptsLauncher(test) && guardsStart(test.node, !isNegated(test.node)),
    );
    return fragile ? [report(file, fragile)] : [];
  },
};

function report(file: SourceFile, test: EntryTest): Finding<MessageId> {
  const finding = { range: rangeOf(test.node), messageId: test.followsLinks ? "escapes" : "link" } as const;
  const fix = addSoundTest(test);
  if (!fix) return finding;
  return mayShareBundle(file)
    ? { ...finding, suggestion: { ...fix, messageId: "resolve" } }
    : { ...finding, fix };
}

const BUNDLER =
  /\b(?:esbuild|tsup|tsdown|rollup|rolldown|webpack|ncc|vite|unbuild|pkgroll|bunchee|bun build)\b/;

/** In its importer's bundle, a file is the entry point too, and would start the server a second time. */
const mayShareBundle = (file: SourceFile): boolean =>
  BUNDLER.test(manifestTextOf(file)) && importersOf(file).length > 0;
