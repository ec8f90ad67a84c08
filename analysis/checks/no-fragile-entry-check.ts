import type { Check, Finding } from "../check.ts";
import { resolveScript } from "../startup/entry-edits.ts";
import { entryTestsOf, acceptsLauncher, type EntryTest } from "../startup/entry-tests.ts";
import { mayLeadToStart } from "../startup/quick-look.ts";
import { startsIn } from "../startup/start-paths.ts";
import { rangeOf } from "../syntax/tree.ts";

type MessageId = "link" | "escapes" | "resolve";

export const noFragileEntryCheck: Check<MessageId> = {
  name: "no-fragile-entry-check",
  description: "Disallow a test for the entry point that fails behind npx or a bin link",
  messages: {
    link: "This test is false behind npx or a bin link, where process.argv[1] is the link, so the server exits 0 without a word. Compare the script's real path.",
    escapes:
      "This test is false on Windows and in a path with a space, where a file URL is more than file:// and the path, so the server exits 0 without a word. Use pathToFileURL().",
    resolve: "Compare the script's real location.",
  },
  mayApply: (file) => /\bargv\b/.test(file.text) && /\bmeta\b/.test(file.text) && mayLeadToStart(file),
  run(file) {
    const tests = entryTestsOf(file);
    // A direct comparison may be the short cut, or the fallback, of one that follows links.
    if (tests.some((test) => test.followsLinks && !test.handMadeUrl)) return [];
    // The first of several tests is enough to mend.
    const fragile = tests.find((test) => !acceptsLauncher(test));
    return fragile && startsIn(file.program).length > 0 ? [report(fragile)] : [];
  },
};

function report(test: EntryTest): Finding<MessageId> {
  const finding = { range: rangeOf(test.node), messageId: test.followsLinks ? "escapes" : "link" } as const;
  const fix = resolveScript(test);
  return fix ? { ...finding, suggestion: { ...fix, messageId: "resolve" } } : finding;
}
