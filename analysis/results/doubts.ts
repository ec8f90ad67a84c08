// A reply can be worded like a failure and still be what the caller asked for. These are the signs of that.
import { isGlobal, parametersOf, readsOf } from "../syntax/bindings.ts";
import { calleeNameOf, keyOf, lastNameOf, propertyOf, stringOf, unwrap } from "../syntax/expressions.ts";
import { ownNodesOf, type FunctionNode } from "../syntax/functions.ts";
import { ancestorsOf, type Node } from "../syntax/tree.ts";
import {
  isOfFailure,
  isOfItems,
  isOfLack,
  isOfSomeFailed,
  isOfState,
  isState,
  type Clause,
} from "./conditions.ts";
import type { Reply } from "./replies.ts";
import { purposeOf, returnSitesOf, type ReturnSite } from "./return-sites.ts";
import { partsBehind, usesError, usesParameterOf } from "./sources.ts";
import { HOLE, type Text } from "./texts.ts";
import {
  FAILURE_KEY,
  isOtherScript,
  JUDGES,
  NAMES_FAILURE,
  openingOf,
  SAYS_NOT_ONLY_FAILURE,
  SAYS_NOTHING_MATCHED,
  SAYS_WHAT_WAS_TRIED,
} from "./vocabulary.ts";
import { followsEveryWait, hasWaited, waitsBetween } from "./work.ts";

/** Why a reply that looks like a failure is left to a person. Each finishes "It is not fixed because". */
export const DOUBTS = {
  wording: "its words could also be an answer",
  early: "only its place, in front of the tool's work, says that it is a refusal",
  missing: 'you may mean "there is none" as an answer',
  partial: "it may also carry a result, or say that some of the work was done",
  verdict: 'the tool is named like a check, for which "no" is an answer',
  report: "it may describe what the tool found",
  item: "it is one item of many",
  foreign: "the package does not depend on an MCP library",
  declared: "it says isError: false",
} as const;

export type Doubt = keyof typeof DOUBTS;

/** `isOutright` says that the text opens with a word such as "Error". */
export function doubtAbout(site: ReturnSite, text: Text, isOutright: boolean): Doubt | undefined {
  // In "Error clearing the cache: …" the first clause only names what was tried.
  const rest = isOutright ? text.words.replace(/^(?:(?! but |成功|성공)[^:.,;(\n])*/, "") : text.words;
  if (text.isAppended || SAYS_NOT_ONLY_FAILURE.test(rest)) return "partial";
  if (isVerdict(site, text, isOutright)) return "verdict";
  if (!isOutright && holdsOutput(site)) return "partial";
  if (site.caught) return holdsSecondAttempt(site) ? "partial" : undefined;
  if (SAYS_NOTHING_MATCHED.test(rest)) return "missing";
  return reportsOnWork(site, text) || isErrorAsData(site, text) ? "report" : undefined;
}

/** The "no" of a validator or a probe. */
function isVerdict(site: ReturnSite, { words }: Text, isOutright: boolean): boolean {
  const purpose = purposeOf(site);
  if (!JUDGES.test(purpose)) return false;
  const opening = openingOf(words);
  if (!isOutright) return true;
  if (SAYS_WHAT_WAS_TRIED.test(opening)) return false;
  // "Connection failed:" names what was judged. A bare "Error:" is a verdict only as a validator's exception.
  const isBare = /^\p{Script=Latin}+\W*[:!]/u.test(opening);
  return !isBare || (!!site.caught && JUDGES.test(purpose.replace(/status/gi, "")));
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
  const clauses = site.guard?.clauses ?? [];
  const isUnderTest = clauses.length > 0;
  if (isUnderTest && !clauses.some(isOfLack) && NAMES_FAILURE.test(purposeOf(site)) && !wordsAnError(site.fn))
    return true;
  if (clauses.some(isOfState) || isInCaseOfState(site.node)) return true;
  if (!hasWaited(site)) return false;
  if (clauses.some(isOfSomeFailed)) return true;
  // Something was found, and in a script with no plural "errors:" reads the same as "error:".
  const isFound = (clause: Clause): boolean => clause.relation === "truthy" && !isOfFailure(clause);
  if (isUnderTest && clauses.every(isFound) && words.includes(HOLE) && isOtherScript(words)) return true;
  const listsItems = isUnderTest && clauses.every(isOfItems) && words.includes(HOLE);
  return listsItems || /^\W*\uFFFC ?(?:of|\/) ?\uFFFC/.test(words);
}

function isInCaseOfState(node: Node): boolean {
  const branch = [...ancestorsOf(node)].find((ancestor) => ancestor.type === "SwitchCase");
  return !!branch && stringOf(branch.test) !== undefined && isState(branch.parent.discriminant);
}

/** An error tracker answers every healthy call with "Error: …", and a login with `{ error: "code_required" }`. */
function isErrorAsData(site: ReturnSite, { words, data }: Text): boolean {
  // `if (event.type === "error")` picks a kind of data, as a `case` does.
  const isGuarded =
    site.guard &&
    !site.guard.clauses.some(
      ({ subject, relation }) => relation === "==" && /type$/i.test(lastNameOf(subject) ?? ""),
    );
  if (isGuarded || !words.includes(HOLE) || SAYS_WHAT_WAS_TRIED.test(openingOf(words))) return false;
  if (followsEveryWait(site)) return true;
  if (data || wordsAnError(site.fn)) return false;
  const labels = Array.from(words.matchAll(/\n\W*(\p{L}+)\W*:\W*\uFFFC/gu), ([, label = ""]) => label);
  if (!labels.every((label) => FAILURE_KEY.test(label))) return true;
  // What is left is a helper that words the error it is given, or the last resort after other returns.
  return returnSitesOf(site.fn).length === 1 && !usesParameterOf(site.fn, site.node);
}

/** Whether a function is there to word an error that it is given. */
export function wordsAnError(fn: FunctionNode): boolean {
  const parameters = parametersOf(fn);
  const isTestedForError = ({ parent }: Node): boolean =>
    parent?.type === "BinaryExpression" &&
    parent.operator === "instanceof" &&
    isGlobal(parent.right, "Error");
  return (
    waitsBetween(fn, 0, fn.end) === 0 &&
    parameters.some((each) => /^(?:e|err|error)$/.test(each.name) || readsOf(each).some(isTestedForError))
  );
}

const FILE_LOOKUP = /^(?:readFile|readdir|l?stat|access|unlink)(?:Sync)?$/;

/** Whether code asks for a file that may well be missing. */
export const looksForFile = (code: Node): boolean =>
  ownNodesOf(code).some(
    (node) => node.type === "CallExpression" && FILE_LOOKUP.test(calleeNameOf(node) ?? ""),
  );

/** Whether the blank reply of a catch may mean "nothing there". */
export function mayBeEmptyAnswer({ guard, caught }: ReturnSite, replies: readonly Reply[]): boolean {
  const hasMore = ({ form, texts, origin: { node } }: Reply): boolean =>
    form !== "result" ||
    texts.length > 1 ||
    (node.type === "ObjectExpression" && !!propertyOf(node, "structuredContent"));
  if (!caught || guard || replies.some(hasMore)) return true;
  // An author who drops the error of a file operation expects the file to be missing at times.
  const attempt = caught.node.parent;
  const tried = attempt?.type === "TryStatement" ? attempt.block : attempt;
  return (
    !!tried && looksForFile(tried) && "body" in caught.node && !usesError(caught.node.body as Node, caught)
  );
}
