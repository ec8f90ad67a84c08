// The signs that a reply reports a failure: what it says, and where it stands.
import { isOfFailure, isOfLack } from "./conditions.ts";
import type { Doubt } from "./doubts.ts";
import { refusalAt } from "./refusals.ts";
import { clausesAt, type ReturnSite } from "./return-sites.ts";
import { isInput, partsBehind, usesError } from "./sources.ts";
import { HOLE, type Text } from "./texts.ts";
import {
  FAILURE_KEY,
  firstClauseOf,
  HINTS_AT_FAILURE,
  isOtherScript,
  NAMES_FAILURE,
  openingOf,
  SAYS_FAILED,
  SAYS_NO_RESULTS,
  SAYS_REFUSED,
} from "./vocabulary.ts";
import { catchesOnlyStep } from "./work.ts";

/** "refusal" is a failure unless the tool's job is to say no. A doubt is a sign too weak for an edit. */
type Evidence = "outright" | "refusal" | Doubt | undefined;

export function evidenceIn(site: ReturnSite, text: Text): Evidence {
  if (text.data) return evidenceInData(site, text, text.data);
  return evidenceInWords(site, text) ?? (site.caught ? undefined : refusalAt(site, text));
}

/** Whether all that varies in a text is the caught error, and what the caller sent. */
export function holdsNoResult({ fn, caught }: ReturnSite, { holes }: Text): boolean {
  return holes.every((hole) => (caught && usesError(hole, caught)) || isInput(hole, fn));
}

function evidenceInWords(site: ReturnSite, text: Text): Evidence {
  const { words } = text;
  const opening = openingOf(words);
  if (SAYS_NO_RESULTS.test(opening)) return undefined;
  if (SAYS_FAILED.test(opening)) return "outright";
  const isRefusal = SAYS_REFUSED.test(opening);
  const hints =
    isRefusal || HINTS_AT_FAILURE.test(site.caught ? words.slice(0, 200) : firstSentenceOf(words));
  if (site.caught) return evidenceInCatch(site, text, hints);
  if (isRefusal && site.guard) return refusesRequest(site, opening) ? "refusal" : "wording";
  if (!site.guard) return hints && isAfterFailure(site) ? "wording" : undefined;
  return hints || isAfterFailure(site) ? "wording" : undefined;
}

const isAfterFailure = (site: ReturnSite): boolean => clausesAt(site).some(isOfFailure);

function refusesRequest({ guard, fn }: ReturnSite, opening: string): boolean {
  const clauses = guard?.clauses ?? [];
  if (clauses.length > 0 && !clauses.some(isOfLack) && guard?.branch === guard?.choice?.consequent)
    return false;
  if (!/ (?:is|are) required\b|不能[为為]空/.test(opening)) return true;
  // "A visa is required" is an answer when it was looked up, and a refusal when an argument is missing.
  const parts = clauses.flatMap(({ subject }) => partsBehind(subject, fn));
  return guard?.branch === guard?.choice?.consequent && !parts.some(({ type }) => type === "AwaitExpression");
}

const firstSentenceOf = (text: string): string =>
  text
    .trim()
    .slice(0, 160)
    .split(/\n|[.!?] /, 1)[0] ?? "";

function evidenceInCatch(site: ReturnSite, text: Text, hints: boolean): Evidence {
  const { words } = text;
  // What comes before the failure, as in "Saved. The email failed", may be a result in any language.
  const clause = firstClauseOf(words);
  if (!site.caught || !usesError(site.node, site.caught)) {
    // "Not found" and "Not connected" may be just what the tool was asked to find out.
    if (hints)
      return SAYS_REFUSED.test(clause) || (!site.guard && NAMES_FAILURE.test(clause)) ? "refusal" : "wording";
    // Fixed words in a script that the vocabulary does not cover may be an apology or a fallback.
    return !site.guard && isOtherScript(words) ? "wording" : undefined;
  }
  if (HINTS_AT_FAILURE.test(clause) || SAYS_REFUSED.test(clause)) return "refusal";
  // An author who picks out one kind of error and words it as no failure, as in "Up to date: …", expects it.
  if (site.guard && /\p{Script=Latin}/u.test(clause)) return "wording";
  // The error is all that the reply has to say, in whatever language. With more, the rest may be a result.
  const holes = words.split(HOLE).length - 1;
  const opensWithError = holes > 0 && clause.split(HOLE).length - 1 === holes;
  if (opensWithError && (holes === 1 || holdsNoResult(site, text))) return "refusal";
  // Nothing was done, so what stands before the failure can only be a heading.
  const isHeaded = /\p{L}/u.test(clause) && NAMES_FAILURE.test(words) && holdsNoResult(site, text);
  return isHeaded && (/^\s*#/.test(words) || catchesOnlyStep(site)) ? "refusal" : "partial";
}

function evidenceInData(site: ReturnSite, text: Text, data: ReadonlyMap<string, string>): Evidence {
  if (data.get("success") === "true" || data.get("ok") === "true") return undefined;
  const error = data.get("error") ?? data.get("errorMessage");
  const hasError = error !== undefined && !/^(?:null|false|)$/.test(error);
  const saysSo =
    data.get("success") === "false" ||
    data.get("ok") === "false" ||
    data.get("isError") === "true" ||
    /^(?:error|failed|failure)$/.test(data.get("status") ?? "");
  // Beside the failure it may repeat what was asked. A `valid: false` or a count may be a result.
  const isAside = (value: string): boolean =>
    value === HOLE || (saysSo && !/^(?:true|false|\d+)$/.test(value));
  const isOnlyFailure =
    [...data].every(([key, value]) => FAILURE_KEY.test(key) || isAside(value)) &&
    text.holes.every((hole) => isInput(hole, site.fn));
  // `{ status: job.status, error: job.error }` reports on something else's failure.
  const isOwnError =
    hasError && (error !== HOLE || !!site.caught || (isOnlyFailure && data.get("status") !== HOLE));
  if (!saysSo && !isOwnError) {
    const isSuspect = site.caught ? usesError(site.node, site.caught) : site.guard && isAfterFailure(site);
    return isSuspect ? "wording" : undefined;
  }
  if (!hasError && [...data.values()].some((value) => SAYS_NO_RESULTS.test(value))) return "missing";
  const isUndecided = data.get("success") === HOLE || data.get("ok") === HOLE;
  return isOnlyFailure && !isUndecided ? "refusal" : "partial";
}
