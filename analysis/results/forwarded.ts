// A service returns its errors as data, and the handler sends whatever it is given.
import { propertyOf } from "../syntax/expressions.ts";
import { enclosingFunctionOf } from "../syntax/functions.ts";
import { sourcesAt, type Source } from "./payload.ts";
import { leadsTo } from "./quick-look.ts";
import { catchAround, type ReturnSite } from "./return-sites.ts";
import { isExamined } from "./scrutiny.ts";
import { textsOf, type Text } from "./texts.ts";
import { unflaggedOnTheWay } from "./unflagged.ts";
import { FAILURE_KEY, openingOf, SAYS_FAILED } from "./vocabulary.ts";

const leadsToErrorsAsData = leadsTo(
  2,
  /\b(?:success|ok|status) : (?:false|["']error)|(?:\breturn|\() \{ error\b|\breturn ["'`]\W*(?:Error|Failed)/,
);

/** The failure that a helper gives as its value, if a site sends that as a success without a look at it. */
export function forwardedBy(site: ReturnSite): Source | undefined {
  return sourcesAt(site, leadsToErrorsAsData).find(
    (source) =>
      enclosingFunctionOf(source.node) !== site.fn &&
      isFailure(source) &&
      !isExamined(source) &&
      !unflaggedOnTheWay(source),
  );
}

function isFailure(source: Source): boolean {
  const { node, path, isNested } = source;
  const [key] = path;
  if (isNested) return false;
  if (node.type !== "ObjectExpression")
    return !key && !!catchAround(node) && textsOf(source).every(saysOnlyFailure);
  return (
    (!key || (FAILURE_KEY.test(key) && !!propertyOf(node, key))) && textsOf(source).every(saysOnlyFailure)
  );
}

function saysOnlyFailure({ words, data }: Text): boolean {
  if (!data) return SAYS_FAILED.test(openingOf(words));
  const outcome = data.get("success") ?? data.get("ok");
  if (outcome !== undefined) return outcome === "false";
  const hasError = data.has("error") || /^(?:error|false)$/.test(data.get("status") ?? "");
  return hasError && [...data.keys()].every((key) => FAILURE_KEY.test(key));
}
