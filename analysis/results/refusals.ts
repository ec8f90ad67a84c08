// A refusal can be told by where it stands, in any language and through any helper.
import { lastNameOf } from "../syntax/expressions.ts";
import type { FunctionNode } from "../syntax/functions.ts";
import type { Node } from "../syntax/tree.ts";
import { isOfAbsence, isOfLack, isOfNoItems, type Clause } from "./conditions.ts";
import type { Doubt } from "./doubts.ts";
import { createTracer, traced, type Traced } from "./flow.ts";
import { clausesAt, purposeOf, type ReturnSite } from "./return-sites.ts";
import { isInput, partsBehind, usesParameterOf } from "./sources.ts";
import { HOLE, type Text } from "./texts.ts";
import {
  JUDGES,
  openingOf,
  SAYS_NO_RESULTS,
  SAYS_NOT_ONLY_FAILURE,
  SAYS_NOTHING_MATCHED,
} from "./vocabulary.ts";
import { hasActed, isAction, returnsBeforeWait, returnsBeforeWork } from "./work.ts";

/** Why a return outside a catch may be a refusal, whatever words it uses. */
export function refusalAt(site: ReturnSite, text: Text): Doubt | undefined {
  const clauses = clausesAt(site);
  if (!clauses.some(isOfLack) || !isMessage(text) || SAYS_NOT_ONLY_FAILURE.test(text.words)) return undefined;
  const lookups = clauses.filter((clause) => isLookedUp(clause, site));
  const saysNone = SAYS_NO_RESULTS.test(openingOf(text.words));
  if (text.holes.some((hole) => isAwaited(hole, site.fn))) return undefined;
  if (lookups.length === 0) {
    // An empty list that was not passed in is a search that found nothing.
    const isEmptyResult = clauses.every((clause) => isOfNoItems(clause) && !isInput(clause.subject, site.fn));
    return !saysNone && !isEmptyResult && !hasActed(site) && returnsBeforeWork(site) ? "early" : undefined;
  }

  // A search that finds nothing has answered. A lookup of one thing that the caller named has not.
  if (!lookups.every(isOfAbsence) || clauses.some(isOfNoItems) || SAYS_NOTHING_MATCHED.test(text.words))
    return undefined;
  if (JUDGES.test(purposeOf(site))) return undefined;
  if (!lookups.every(({ subject }) => usesParameterOf(site.fn, subject))) return undefined;
  const echoes = text.holes.filter((hole) => isInput(hole, site.fn));
  // "No shop found near …" answers a search, unless the tool was to do something with the shop.
  const isRefused = saysNone
    ? echoes.some(isIdentifying) || returnsBeforeWait(site)
    : echoes.length > 0 || returnsBeforeWork(site);
  return isRefused ? "missing" : undefined;
}

const isIdentifying = (argument: Node): boolean =>
  /(?:id|key|name|slug|path)$/i.test(lastNameOf(argument) ?? "");

/** A sentence or two that the author wrote, as opposed to data or a page of help. */
const isMessage = ({ words }: Text): boolean =>
  /\p{L}{2}/u.test(words) && words.length < 400 && words.split(HOLE).length <= 4;

const isAwaited = (node: Node, fn: FunctionNode): boolean =>
  partsBehind(node, fn).some(({ type }) => type === "AwaitExpression");

/** Whether a clause is about what a call gave, and not about an argument or the server's own state. */
function isLookedUp(clause: Clause, { fn }: ReturnSite): boolean {
  const { subject } = clause;
  const isPutTogether = ({ node }: Traced): boolean =>
    node.type === "BinaryExpression" && node.operator === "+";
  if (createTracer("file").originsOf(traced(subject)).every(isPutTogether)) return false;
  if (isAwaited(subject, fn)) return true;
  const isLookup = (part: Node): boolean =>
    (isAction(part) || (part.type === "MemberExpression" && part.computed)) && usesParameterOf(fn, part);
  return isOfAbsence(clause) && partsBehind(subject, fn).some(isLookup);
}
