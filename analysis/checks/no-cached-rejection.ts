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
  mayApply: (file) => mayCache(file.text) && dependsOnMcp(file),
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

const FILLED_IF_EMPTY = codePattern(/(?:\?\?|\|\|)=(?! await\b)/);
const TESTED = codePattern(/\bif \( (?:\( )*!? (?:[\w$]+ \. )*#?([\w$]+) (?:\)|[=!]=)/g);
const ASSIGNED = codePattern(
  /(?<!(?:const|let|var)\s+)(?<![\w$])([\w$]+) =(?! (?:await|null|true|false|undefined)\b| ["'`\d[{]|[=>])/g,
);
const ENTRY = codePattern(/\. set \( [\w$]+ ,/);

/** A name that is both tested and assigned, or a map that is both read and filled. */
function mayCache(text: string): boolean {
  if (FILLED_IF_EMPTY.test(text) || (ENTRY.test(text) && /\bMap\b/.test(text) && /\bget\b/.test(text)))
    return true;
  const tested = new Set(Array.from(text.matchAll(TESTED), ([, name]) => name));
  return tested.size > 0 && Array.from(text.matchAll(ASSIGNED)).some(([, name]) => tested.has(name));
}
