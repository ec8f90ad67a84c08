// A service catches its errors and returns them as data, and the handler sends whatever it is given.
import { codePattern } from "../code-pattern.ts";
import { importsOf } from "../imports.ts";
import { memoized } from "../maps.ts";
import type { SourceText } from "../source-file.ts";
import { definitionOf, readsOf, variableOf, type Variable } from "../syntax/bindings.ts";
import { ownNodesOf } from "../syntax/functions.ts";
import { fileOf, type Node } from "../syntax/tree.ts";
import { createTracer, traced, type Traced } from "./flow.ts";
import { plainFunctionsOf } from "./plain-results.ts";
import { repliesOf } from "./replies.ts";
import { catchAround, isPerItem, purposeOf, type ReturnSite } from "./return-sites.ts";
import { contentsOf, textsOf, type Text } from "./texts.ts";
import { FAILURE_KEY, JUDGES, openingOf, SAYS_FAILED } from "./vocabulary.ts";

/** What a catch in another file returns, if a site sends that as a success without a look at it. */
export function forwardedBy(site: ReturnSite): Node | undefined {
  const file = fileOf(site.node);
  if (site.caught || !importsErrorsAsData(file)) return undefined;
  const failures = ownNodesOf(site.node)
    .filter(isUnexamined)
    .flatMap((source) => createTracer(true).originsOf(traced(source)))
    .filter((origin) => fileOf(origin.node) !== file && isCaughtFailure(origin));
  if (failures.length === 0 || isPerItem(site.fn) || JUDGES.test(purposeOf(site))) return undefined;

  const replies = repliesOf(site.node, plainFunctionsOf(file).has(site.fn));
  if (!replies.every((reply) => reply?.flag === "absent")) return undefined;
  const sent = replies
    .flatMap((reply) => reply?.texts ?? [])
    .flatMap((text) => contentsOf(text, createTracer(true)));
  return failures.find((failure) => sent.some(({ node }) => node === failure.node))?.node;
}

const CATCH_THAT_RETURNS_ERROR = codePattern(
  /\breturn (?:\{ (?:(?:success|ok) : false|error\b|status : ["']error)|`[^`]{0,60}\$\{ e)/,
);

const returnsErrorsAsData = memoized(({ text }: SourceText) => CATCH_THAT_RETURNS_ERROR.test(text));

/** Following each result into the file that makes it would mean parsing most of a project. */
const importsErrorsAsData = memoized((file: SourceText) => importsOf(file).some(returnsErrorsAsData));

const isReadOnce = memoized((variable: Variable) => readsOf(variable).length === 1);

/** Any other use of a result may be the test that sends its failures another way. */
function isUnexamined(node: Node): boolean {
  if (node.type === "AwaitExpression") return true;
  const variable = definitionOf(node)?.kind === "variable" && variableOf(node);
  return !!variable && isReadOnce(variable);
}

const isCaughtFailure = (origin: Traced): boolean =>
  !!catchAround(origin.node) && textsOf(origin).every(saysOnlyFailure);

function saysOnlyFailure({ words, data }: Text): boolean {
  if (!data) return SAYS_FAILED.test(openingOf(words));
  const outcome = data.get("success") ?? data.get("ok");
  if (outcome !== undefined) return outcome === "false";
  return data.has("error") && [...data.keys()].every((key) => FAILURE_KEY.test(key));
}
