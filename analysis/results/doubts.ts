// A reply can be worded like a failure and still be what the caller asked for. These are the signs of that.
import { memoized } from "../maps.ts";
import { keyOf, propertyOf, stringOf, unwrap } from "../syntax/expressions.ts";
import { ownNodesOf, type FunctionNode } from "../syntax/functions.ts";
import { countUpTo } from "../syntax/positions.ts";
import { ancestorsOf, fileOf, textOf, type Node } from "../syntax/tree.ts";
import type { Reply } from "./replies.ts";
import { purposeOf, returnSitesOf, type ReturnSite } from "./return-sites.ts";
import { partsBehind, usesError, usesParameterOf } from "./sources.ts";
import { HOLE, type Text } from "./texts.ts";
import {
  FAILURE_KEY,
  FETCHES_ERRORS,
  JUDGES,
  NAMES_A_STATE,
  openingOf,
  SAYS_LIST_OF_ERRORS,
  SAYS_NOT_ONLY_FAILURE,
  SAYS_NOTHING_MATCHED,
  SAYS_VERDICT,
  SAYS_WHAT_WAS_TRIED,
  TESTS_A_STATE,
  TESTS_FOR_ITEMS,
  TESTS_FOR_LACK,
  TESTS_FOR_SOME_FAILED,
  VALIDATES,
} from "./vocabulary.ts";

/** `isOutright` says that the text opens with a word such as "Error". */
export function mayBeAnswer(site: ReturnSite, text: Text, isOutright: boolean): boolean {
  // In "Error clearing the cache: …" the first clause only names what was tried.
  const rest = isOutright ? text.words.replace(/^(?:(?! but |成功|성공)[^:.,;(\n])*/, "") : text.words;
  if (text.isAppended || SAYS_NOT_ONLY_FAILURE.test(rest) || isVerdict(site, text, isOutright)) return true;
  if (!isOutright && holdsOutput(site)) return true;
  if (site.caught) return holdsSecondAttempt(site);
  return SAYS_NOTHING_MATCHED.test(rest) || reportsOnWork(site, text) || isErrorAsData(site, text);
}

/** The "no" of a validator or a probe. */
function isVerdict(site: ReturnSite, { words }: Text, isOutright: boolean): boolean {
  const purpose = purposeOf(site);
  if (!JUDGES.test(purpose)) return false;
  const opening = openingOf(words);
  if (!isOutright || SAYS_VERDICT.test(opening)) return true;
  return !!site.caught && VALIDATES.test(purpose) && !SAYS_WHAT_WAS_TRIED.test(opening);
}

/** The catch has asked another source, and sends what that said. */
function holdsSecondAttempt({ node, caught }: ReturnSite): boolean {
  const isFetched = (part: Node): boolean => part.type === "AwaitExpression" && part !== unwrap(node);
  return (
    !!caught && partsBehind(node, caught.node).some((part) => isFetched(part) && !usesError(part, caught))
  );
}

/** `diff`, `grep` and test runners exit non-zero with their answer, which may come as a part of the error. */
function holdsOutput({ node, caught }: ReturnSite): boolean {
  const parts = caught ? partsBehind(node, caught.node) : ownNodesOf(node);
  return parts.some(
    (part) => part.type === "MemberExpression" && /^(?:stdout|output|partial)/.test(keyOf(part) ?? ""),
  );
}

/** Some items of a batch failed, or the thing that was looked up is in a failed state. */
function reportsOnWork(site: ReturnSite, { words }: Text): boolean {
  const condition = site.guard?.test ? textOf(site.guard.test) : "";
  if (condition && !TESTS_FOR_LACK.test(condition) && FETCHES_ERRORS.test(purposeOf(site))) return true;
  if (TESTS_A_STATE.test(condition) || isInCaseOfState(site.node)) return true;
  if (!hasWaited(site)) return false;
  if (TESTS_FOR_SOME_FAILED.test(condition) || SAYS_LIST_OF_ERRORS.test(words)) return true;
  return (
    (TESTS_FOR_ITEMS.test(condition) && words.includes(HOLE)) || /^\W*\uFFFC ?(?:of|\/) ?\uFFFC/.test(words)
  );
}

function isInCaseOfState(node: Node): boolean {
  const branch = [...ancestorsOf(node)].find((ancestor) => ancestor.type === "SwitchCase");
  return (
    !!branch && stringOf(branch.test) !== undefined && NAMES_A_STATE.test(textOf(branch.parent.discriminant))
  );
}

/** A function's awaits and returns, in the order in which they end. */
const stepsOf = memoized((fn: FunctionNode) =>
  ownNodesOf(fn.body)
    .filter(({ type }) => type === "AwaitExpression" || type === "ReturnStatement")
    .reverse()
    .sort((a, b) => a.end - b.end),
);

function hasWaited({ fn, node }: ReturnSite): boolean {
  const first = stepsOf(fn).find(({ type }) => type === "AwaitExpression");
  return !!first && first.end <= node.start;
}

/** An error tracker answers every healthy call with "Error: …", and a login with `{ error: "code_required" }`. */
function isErrorAsData(site: ReturnSite, { words, data }: Text): boolean {
  if (site.guard || !words.includes(HOLE) || SAYS_WHAT_WAS_TRIED.test(openingOf(words))) return false;
  if (followsEveryWait(site)) return true;
  if (data) return false;
  const labels = Array.from(words.matchAll(/\n\W*(\p{L}+)\W*:\W*\uFFFC/gu), ([, label = ""]) => label);
  if (!labels.every((label) => FAILURE_KEY.test(label))) return true;
  // What is left is a helper that words the error it is given, or the last resort after other returns.
  return returnSitesOf(site.fn).length === 1 && !usesParameterOf(site.fn, site.node);
}

/** Whether a return is all that can come of the last thing that the function waited for. */
function followsEveryWait({ fn, node }: ReturnSite): boolean {
  const steps = stepsOf(fn);
  return steps[countUpTo(steps, node.start) - 1]?.type === "AwaitExpression";
}

const LOOKS_FOR_FILE = /\b(?:readFile|readdir|l?stat|access|unlink)(?:Sync)?\(/;

/** Whether the blank reply of a catch may mean "nothing there". */
export function mayBeEmptyAnswer({ guard, caught }: ReturnSite, replies: readonly Reply[]): boolean {
  const hasMore = ({ form, texts, origin: { node } }: Reply): boolean =>
    form !== "result" ||
    texts.length > 1 ||
    (node.type === "ObjectExpression" && !!propertyOf(node, "structuredContent"));
  if (!caught || guard || replies.some(hasMore)) return true;
  // An author who drops the error of a file operation expects the file to be missing at times.
  const attempt = caught.node.parent;
  const code = fileOf(attempt).text.slice(attempt.start, caught.node.start);
  return LOOKS_FOR_FILE.test(code) && "body" in caught.node && !usesError(caught.node.body as Node, caught);
}
