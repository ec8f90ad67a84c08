import type { Check, Finding } from "../check.ts";
import { cachedPromisesOf, type CachedPromise } from "../clients/cached-promises.ts";
import { codeRunBy } from "../clients/reach.ts";
import { onlyReads } from "../clients/rejections.ts";
import { codePattern } from "../code-pattern.ts";
import { insertAt } from "../edits/layout.ts";
import { dependsOnMcp } from "../mcp/libraries.ts";
import { rangeOf, textOf } from "../syntax/tree.ts";

type MessageId = "kept" | "forget";

export const noCachedRejection: Check<MessageId> = {
  name: "no-cached-rejection",
  description: "Disallow keeping a promise that has failed",
  messages: {
    kept: "{{holder}} keeps this promise even when it fails, so one failure is the answer to every later call. Forget it, by adding {{handler}}",
    forget: "Forget the promise when it is rejected.",
  },
  mayApply: (file) => dependsOnMcp(file) && mayCache(file.text),
  run: (file) => cachedPromisesOf(file).map(findingFor),
};

function findingFor({ target, load, reset, isResetTyped }: CachedPromise): Finding<MessageId> {
  const error = /^error\b/.test(reset) ? "cause" : "error";
  const handler = `.catch((${error}) => { ${reset}; throw ${error}; })`;
  const finding = {
    range: rangeOf(load),
    messageId: "kept" as const,
    data: { holder: textOf(target), handler },
  };
  const fix = { edits: [insertAt(load.end, handler)], imports: [] };
  // A load that failed half-way may have written something, and a person must say whether it can run again.
  if (isResetTyped && onlyReads(codeRunBy(load))) return { ...finding, fix };
  return { ...finding, suggestion: { ...fix, messageId: "forget" } };
}

/** What follows may be a promise: it is no literal, and is not awaited. */
const PROMISE = /(?! (?:await|null|true|false|undefined)\b| ["'`\d[{]|[=>])/.source;
const beforePromise = ({ source, flags }: RegExp): RegExp => codePattern(new RegExp(source + PROMISE, flags));

const FILLED_IF_EMPTY = beforePromise(/(?:\?\?|\|\|)=/);
const TESTED = codePattern(/\bif \( (?:\( )*!? (?:[\w$]+ \. )*#?([\w$]+) (?:\)|[=!]=)/g);
// It looks back from each `=`, which is many times faster than looking ahead from each name.
const ASSIGNED = beforePromise(/=(?<=(?<![\w$]|(?:const|let|var)\s+)([\w$]+) =)/g);
// The commonest use of a map is to count, as in `counts.set(key, (counts.get(key) ?? 0) + 1)`.
const ENTRY = beforePromise(/\. set \( [\w$]+ ,(?! \([\w$.#]+\([\w$]+\) (?:\?\?|\|\|) 0\) [+-])/);

/** A name that is tested and later assigned, or a map that is both read and filled. */
function mayCache(text: string): boolean {
  if (FILLED_IF_EMPTY.test(text) || (ENTRY.test(text) && /\bMap\b/.test(text) && /\bget\b/.test(text)))
    return true;
  const tests = Array.from(text.matchAll(TESTED), ({ 1: name, index }) => [name, index] as const);
  const firstTest = new Map(tests.reverse());
  const isTested = ({ 1: name, index }: RegExpExecArray): boolean => (firstTest.get(name) ?? index) < index;
  return tests.length > 0 && Array.from(text.matchAll(ASSIGNED)).some(isTested);
}
