import { calleeNameOf, propertyOf } from "../syntax/expressions.ts";
import { canComplete } from "../syntax/functions.ts";
import { countUpTo } from "../syntax/positions.ts";
import { textOf } from "../syntax/tree.ts";
import { mayBeAnswer, mayBeEmptyAnswer } from "./doubts.ts";
import type { Reply } from "./replies.ts";
import { isPerItem, purposeOf, type ReturnSite } from "./return-sites.ts";
import { partsBehind, usesError } from "./sources.ts";
import { HOLE, textsOf, type Text } from "./texts.ts";
import {
  FAILURE_KEY,
  firstClauseOf,
  HINTS_AT_FAILURE,
  JUDGES,
  NAMES_FAILURE,
  openingOf,
  SAYS_FAILED,
  SAYS_NO_RESULTS,
  SAYS_REFUSED,
  TESTS_FOR_FAILURE,
  TESTS_FOR_LACK,
  TESTS_FOR_SUCCESS,
} from "./vocabulary.ts";

/** How sure it is that a reply reports a failure. Only "certain" is ever fixed without asking. */
export type Certainty = "certain" | "likely";

export interface Verdict {
  /** "mixed" is a return that serves both success and failure. */
  readonly kind: "failure" | "blank" | "misplaced" | "mixed";
  readonly certainty: Certainty;
}

/** Whether the replies of a site, none of them flagged, report a failure. */
export function verdictOn(site: ReturnSite, replies: readonly Reply[]): Verdict | undefined {
  const isDeclaredSuccess = replies.some(({ flag }) => flag === "false");
  if (isDeclaredSuccess && !site.caught) return undefined;
  const verdict = judge(site, replies);
  // `success("Key not found")` is an answer that its author chose.
  const helper = site.node.type === "CallExpression" ? calleeNameOf(site.node) : undefined;
  if (verdict?.certainty === "likely" && /success|^ok/i.test(helper ?? "")) return undefined;
  if (!verdict || (!isDeclaredSuccess && !isPerItem(site.fn))) return verdict;
  return isDeclaredSuccess && verdict.certainty === "likely"
    ? undefined
    : { ...verdict, certainty: "likely" };
}

function judge(site: ReturnSite, replies: readonly Reply[]): Verdict | undefined {
  if (replies.every(({ markedItem }) => markedItem)) {
    return {
      kind: "misplaced",
      certainty: replies.every(({ texts }) => texts.length === 1) ? "certain" : "likely",
    };
  }
  const texts = replies.flatMap(({ texts: [first] }) => (first ? textsOf(first) : [{ words: "" }]));
  if (site.caught && texts.every(({ words, data }) => !data && words.trim() === "")) {
    return { kind: "blank", certainty: mayBeEmptyAnswer(site, replies) ? "likely" : "certain" };
  }

  const certainties = texts.map((text) => certaintyOf(site, text));
  if (certainties.includes(undefined)) {
    const isMixed =
      site.caught || choosesByOutcome(site, replies)
        ? certainties.some(Boolean)
        : certainties.includes("certain");
    return isMixed ? { kind: "mixed", certainty: "likely" } : undefined;
  }
  const isCertain = !certainties.includes("likely") && !replies.some((reply) => hasMoreThanText(site, reply));
  return { kind: "failure", certainty: isCertain ? "certain" : "likely" };
}

/** The text is `result.success ? … : …`, in a tool for which a failure is not the verdict. */
function choosesByOutcome(site: ReturnSite, replies: readonly Reply[]): boolean {
  const choice = replies[0]?.texts[0]?.node;
  return (
    choice?.type === "ConditionalExpression" &&
    TESTS_FOR_SUCCESS.test(textOf(choice.test).replace(/^!/, "")) &&
    !JUDGES.test(purposeOf(site))
  );
}

function certaintyOf(site: ReturnSite, text: Text): Certainty | undefined {
  const evidence = text.data ? evidenceInData(site, text.data) : evidenceInWords(site, text.words);
  if (evidence === undefined) return undefined;
  return evidence === "hint" || mayBeAnswer(site, text, evidence === "outright") ? "likely" : "certain";
}

/** "refusal" is a failure unless the tool's job is to say no. */
type Evidence = "outright" | "refusal" | "hint" | undefined;

function evidenceInWords(site: ReturnSite, words: string): Evidence {
  const opening = openingOf(words);
  if (SAYS_NO_RESULTS.test(opening)) return undefined;
  if (SAYS_FAILED.test(opening)) return "outright";
  const isRefusal = SAYS_REFUSED.test(opening);
  const hints =
    isRefusal || HINTS_AT_FAILURE.test(site.caught ? words.slice(0, 200) : firstSentenceOf(words));
  if (site.caught) return evidenceInCatch(site, words, hints);
  if (isRefusal && site.guard) return refusesRequest(site, opening) ? "refusal" : "hint";
  if (!site.guard) return hints && followsSuccess(site) ? "hint" : undefined;
  return hints || testsForFailure(site) ? "hint" : undefined;
}

/** The return straight after `if (result.success) return …`, which is an `else` in all but name. */
function followsSuccess({ node: { parent: statement } }: ReturnSite): boolean {
  if (statement?.type !== "ReturnStatement" || statement.parent.type !== "BlockStatement") return false;
  const { body } = statement.parent;
  const before = body[countUpTo(body, statement.start) - 1];
  return (
    before?.type === "IfStatement" &&
    TESTS_FOR_SUCCESS.test(textOf(before.test)) &&
    !canComplete(before.consequent)
  );
}

function refusesRequest(site: ReturnSite, opening: string): boolean {
  if (!TESTS_FOR_LACK.test(conditionOf(site) ?? "!")) return false;
  if (!/ (?:is|are) required\b|不能[为為]空/.test(opening)) return true;
  // "A visa is required" is an answer when it was looked up, and a refusal when an argument is missing.
  const test = site.guard?.test;
  return !!test && !partsBehind(test, site.fn).some(({ type }) => type === "AwaitExpression");
}

const firstSentenceOf = (text: string): string =>
  text
    .trim()
    .slice(0, 160)
    .split(/\n|[.!?] /, 1)[0] ?? "";

function evidenceInCatch(site: ReturnSite, words: string, hints: boolean): Evidence {
  // What comes before the failure, as in "Saved. The email failed", may be a result in any language.
  const clause = firstClauseOf(words);
  if (!site.caught || !usesError(site.node, site.caught)) {
    // "Not found" and "Not connected" may be just what the tool was asked to find out.
    if (hints)
      return SAYS_REFUSED.test(clause) || (!site.guard && NAMES_FAILURE.test(clause)) ? "refusal" : "hint";
    // Fixed words in a script that the vocabulary does not cover may be an apology or a fallback.
    return !site.guard && /[^\P{L}\p{Script=Latin}]/u.test(words) ? "hint" : undefined;
  }
  if (HINTS_AT_FAILURE.test(clause) || SAYS_REFUSED.test(clause)) return "refusal";
  // An author who picks out one kind of error and words it as no failure, as in "Up to date: …", expects it.
  if (site.guard && /\p{Script=Latin}/u.test(clause)) return "hint";
  // The error is all that the reply has to say, in whatever language. With more, the rest may be a result.
  return clause.includes(HOLE) && words.split(HOLE).length === 2 ? "refusal" : "hint";
}

function evidenceInData(site: ReturnSite, data: ReadonlyMap<string, string>): Evidence {
  if (data.get("success") === "true" || data.get("ok") === "true") return undefined;
  const error = data.get("error") ?? data.get("errorMessage");
  const hasError = error !== undefined && !/^(?:null|false|)$/.test(error);
  const saysSo =
    data.get("success") === "false" ||
    data.get("ok") === "false" ||
    data.get("isError") === "true" ||
    /^(?:error|failed|failure)$/.test(data.get("status") ?? "");
  const isOnlyFailure = [...data.keys()].every((key) => FAILURE_KEY.test(key));
  // `{ status: job.status, error: job.error }` reports on something else's failure.
  const isOwnError =
    hasError && (error !== HOLE || !!site.caught || (isOnlyFailure && data.get("status") !== HOLE));
  if (!saysSo && !isOwnError) {
    const isSuspect = site.caught ? usesError(site.node, site.caught) : testsForFailure(site);
    return isSuspect ? "hint" : undefined;
  }
  if (!hasError && [...data.values()].some((value) => SAYS_NO_RESULTS.test(value))) return "hint";
  const isUndecided = data.get("success") === HOLE || data.get("ok") === HOLE;
  return isOnlyFailure && !isUndecided ? "refusal" : "hint";
}

const conditionOf = ({ guard }: ReturnSite): string | undefined => guard?.test && textOf(guard.test);

const testsForFailure = (site: ReturnSite): boolean => TESTS_FOR_FAILURE.test(conditionOf(site) ?? "");

/** A second item, or a structured answer that no error forced on the author, is something the caller may need. */
function hasMoreThanText(site: ReturnSite, { texts, origin: { node } }: Reply): boolean {
  const isStructured = node.type === "ObjectExpression" && !!propertyOf(node, "structuredContent");
  return texts.length !== 1 || (isStructured && !site.caught);
}
