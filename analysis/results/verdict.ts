import { calleeNameOf, propertyOf } from "../syntax/expressions.ts";
import { clausesOf, isOfOutcome } from "./conditions.ts";
import { doubtAbout, mayBeEmptyAnswer, type Doubt } from "./doubts.ts";
import { evidenceIn, holdsNoResult } from "./evidence.ts";
import type { Reply } from "./replies.ts";
import { isPerItem, purposeOf, type ReturnSite } from "./return-sites.ts";
import { textsOf, type Text } from "./texts.ts";
import { JUDGES, SAYS_NOT_ONLY_FAILURE } from "./vocabulary.ts";

export interface Verdict {
  /** "mixed" is a return that serves both success and failure. */
  readonly kind: "failure" | "blank" | "misplaced" | "mixed";
  /** Only a verdict with none is ever fixed without asking. */
  readonly doubt: Doubt | undefined;
  /** The words that it rests on. */
  readonly text?: Text;
}

const BLANK: Text = { words: "", holes: [] };

/** Whether the replies of a site, none of them flagged, report a failure. */
export function verdictOn(site: ReturnSite, replies: readonly Reply[]): Verdict | undefined {
  const isDeclaredSuccess = replies.some(({ flag }) => flag === "false");
  if (isDeclaredSuccess && !site.caught) return undefined;
  const verdict = judge(site, replies);
  if (!verdict) return undefined;
  // `success("Key not found")` is an answer that its author chose.
  const helper = site.node.type === "CallExpression" ? calleeNameOf(site.node) : undefined;
  if (verdict.doubt && (isDeclaredSuccess || /success|^ok/i.test(helper ?? ""))) return undefined;
  if (isDeclaredSuccess) return { ...verdict, doubt: "declared" };
  return isPerItem(site.fn) ? { ...verdict, doubt: "item" } : verdict;
}

function judge(site: ReturnSite, replies: readonly Reply[]): Verdict | undefined {
  if (replies.every(({ markedItem }) => markedItem)) {
    return {
      kind: "misplaced",
      doubt: replies.every(({ texts }) => texts.length === 1) ? undefined : "partial",
    };
  }
  const texts = replies.flatMap(({ texts: [first] }) => (first ? textsOf(first) : [BLANK]));
  if (site.caught && texts.every(({ words, data }) => !data && words.trim() === "")) {
    return { kind: "blank", doubt: mayBeEmptyAnswer(site, replies) ? "missing" : undefined };
  }

  const failures = texts.flatMap((text) => verdictOnText(site, text) ?? []);
  if (failures.length < texts.length) {
    const isSuspect = site.caught || choosesByOutcome(site, replies);
    const failure = failures.find(({ doubt }) => isSuspect || !doubt);
    return failure && { ...failure, kind: "mixed", doubt: "partial" };
  }
  const verdict = failures.find(({ doubt }) => doubt) ?? failures[0];
  if (!verdict || verdict.doubt) return verdict;
  return replies.some((reply) => hasMoreThanFailure(site, reply))
    ? { ...verdict, doubt: "partial" }
    : verdict;
}

function verdictOnText(site: ReturnSite, text: Text): Verdict | undefined {
  const evidence = evidenceIn(site, text);
  if (evidence === undefined) return undefined;
  const isStrong = evidence === "outright" || evidence === "refusal";
  return {
    kind: "failure",
    doubt: isStrong ? doubtAbout(site, text, evidence === "outright") : evidence,
    text,
  };
}

/** The text is `result.success ? … : …`, in a tool for which a failure is not the verdict. */
function choosesByOutcome(site: ReturnSite, replies: readonly Reply[]): boolean {
  const choice = replies[0]?.texts[0]?.node;
  return (
    choice?.type === "ConditionalExpression" &&
    clausesOf(choice.test).some(isOfOutcome) &&
    !JUDGES.test(purposeOf(site))
  );
}

/** A further item that is more than advice, or a structured answer that no error forced on the author. */
function hasMoreThanFailure(site: ReturnSite, { texts, origin: { node } }: Reply): boolean {
  const isStructured = node.type === "ObjectExpression" && !!propertyOf(node, "structuredContent");
  const isAdvice = (text: Text): boolean =>
    !text.data && holdsNoResult(site, text) && !SAYS_NOT_ONLY_FAILURE.test(text.words);
  return (isStructured && !site.caught) || !texts.slice(1).flatMap(textsOf).every(isAdvice);
}
