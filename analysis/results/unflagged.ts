import type { Fix } from "../check.ts";
import { memoized } from "../maps.ts";
import { isLiteral, keyOf, lastNameOf, propertyOf, stringOf, unwrap } from "../syntax/expressions.ts";
import { enclosingFunctionOf, ownNodesOf } from "../syntax/functions.ts";
import { contains, fileOf, type Node } from "../syntax/tree.ts";
import { isOfAbsence, isOfFailure } from "./conditions.ts";
import { wordsAnError } from "./doubts.ts";
import { flagSite, routeSite } from "./failure-edits.ts";
import type { Traced } from "./flow.ts";
import { plainFunctionsOf } from "./plain-results.ts";
import { repliesOf, type Reply } from "./replies.ts";
import { clausesAt, returnSitesOf, type ReturnSite } from "./return-sites.ts";
import { verdictOn, type Verdict } from "./verdict.ts";

/** A failure that a return sends as a success. */
export interface Unflagged extends Verdict {
  readonly isPlain: boolean;
  /** The edit that flags it, whether or not the verdict is certain enough to apply it. */
  readonly fix: Fix | undefined;
}

const open = new Set<ReturnSite>();

export const unflaggedAt: (site: ReturnSite) => Unflagged | undefined = memoized((site: ReturnSite) => {
  const plainUse = plainFunctionsOf(fileOf(site.fn)).get(site.fn);
  if (open.has(site) || !isWorthFollowing(site, !!plainUse)) return undefined;
  const replies = repliesOf(site.node, !!plainUse);
  if (!replies.every((reply): reply is Reply => reply?.flag === "absent" || reply?.flag === "false"))
    return undefined;
  const verdict = verdictOn(site, replies);
  if (!verdict) return undefined;

  open.add(site);
  const inHelpers = replies.flatMap((reply) => unflaggedOnTheWay(reply.origin) ?? []);
  open.delete(site);
  // The fault is reported once, in the helper, unless this place has something to add: an error, or the fix.
  const isFixedThere = inHelpers.every(({ fix, doubt }) => fix && !doubt);
  if (inHelpers.length > 0 && (verdict.kind === "mixed" || (!site.caught && (isFixedThere || !site.guard)))) {
    return undefined;
  }
  const isPlain = replies.some(({ form }) => form === "plain");
  const fix = verdict.kind === "mixed" ? undefined : fixFor(site, replies, isPlain && plainUse);
  // The catch that calls such a helper knows more than the helper does, and is judged by itself.
  if ((verdict.doubt || !fix) && !isPlain && !site.caught && wordsAnError(site.fn)) return undefined;
  // A call of a helper that is being flagged has nothing left to decide.
  if (inHelpers.length === replies.length && isFixedThere && !(fix && !verdict.doubt)) return undefined;
  return { ...verdict, isPlain, fix };
});

/** Following a call may mean parsing another file, which most returns do not deserve. */
function isWorthFollowing(site: ReturnSite, isPlain: boolean): boolean {
  let node = unwrap(site.node);
  if (node.type === "AwaitExpression") node = unwrap(node.argument);
  if (node.type === "ObjectExpression") return isPlain || !!propertyOf(node, "content");
  if (node.type !== "CallExpression") return isPlain || node.type === "Identifier";
  if (site.caught) return true;
  const clauses = clausesAt(site);
  if (node.arguments.length > 0 && clauses.some((each) => isOfFailure(each) || isOfAbsence(each)))
    return true;
  const saysSomething = site.guard && node.arguments.some(({ type }) => /Literal|Object|Binary/.test(type));
  return !!saysSomething || ownNodesOf(node).some(mentionsFailure);
}

function mentionsFailure(node: Node): boolean {
  if (node.type === "Property") return keyOf(node) === "success" && isLiteral(node.value, false);
  const words = node.type === "TemplateElement" ? node.value.raw : (lastNameOf(node) ?? stringOf(node));
  return /err|fail|unknown/i.test(words ?? "");
}

/** The failure that is already found in a helper that a value came through. */
export function unflaggedOnTheWay(origin: Traced): Unflagged | undefined {
  const sites = origin.through.flatMap((returned) => {
    const helper = enclosingFunctionOf(returned);
    return helper ? returnSitesOf(helper).filter(({ node }) => contains(returned, node)) : [];
  });
  return sites.map(unflaggedAt).find(Boolean);
}

function fixFor(
  site: ReturnSite,
  replies: readonly Reply[],
  plainUse: string | false | undefined,
): Fix | undefined {
  // An item of type "error" is invalid content, and `isError: false` was somebody's decision.
  const isInvalid = replies.some(({ markedItem }) => markedItem && !propertyOf(markedItem, "isError"));
  if (isInvalid || replies.some(({ flag }) => flag === "false")) return undefined;
  if (plainUse) return plainUse === "direct" ? routeSite(site) : undefined;
  return routeSite(site) ?? flagSite(site);
}
