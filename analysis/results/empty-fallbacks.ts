// A failure becomes `[]`, `{}` or `null`, and the tool sends that as its answer: "there are none".
import { readsOf, writesOf, type Variable } from "../syntax/bindings.ts";
import { isLiteral, keyOf, withWrappers } from "../syntax/expressions.ts";
import { canComplete, enclosingFunctionOf, ownNodesOf } from "../syntax/functions.ts";
import { ancestorsOf, contains, type Node } from "../syntax/tree.ts";
import { isOfFailure } from "./conditions.ts";
import { looksForFile } from "./doubts.ts";
import { sourcesAt, type Source } from "./payload.ts";
import { leadsTo } from "./quick-look.ts";
import { catchAround, returnSitesOf, type ReturnSite } from "./return-sites.ts";
import { isExamined, isExaminedBeyondLength } from "./scrutiny.ts";
import { partsBehind } from "./sources.ts";
import { onlyLogs } from "./swallowed.ts";

export interface EmptyFallback {
  /** The empty value. */
  readonly value: Node;
  /** The catch that drops the error, or the statement that returns the value for a bad status. */
  readonly at: Node;
}

const leadsToEmptyValue = leadsTo(
  2,
  /\bcatch\b|\. (?:ok|success|status)\b/,
  /(?:\breturn|=>|=) (?:\( )?(?:\[ \]|\{ \}|null\b)/,
);

export function emptyFallbacksAt(site: ReturnSite): EmptyFallback[] {
  return sourcesAt(site, leadsToEmptyValue).flatMap((source) => {
    const at = isSentEmpty(source) ? causeOf(source) : undefined;
    return at ? [{ value: source.node, at }] : [];
  });
}

function isSentEmpty(source: Source): boolean {
  const { node, path } = source;
  if (node.type === "ArrayExpression") return node.elements.length === 0 && !isExaminedBeyondLength(source);
  const isEmpty = isLiteral(node, null) || (node.type === "ObjectExpression" && node.properties.length === 0);
  return isEmpty && path.length === 0 && !isExamined(source);
}

function causeOf({ node, heldBy }: Source): Node | undefined {
  const fn = enclosingFunctionOf(node);
  const site = fn && returnSitesOf(fn).find((each) => contains(each.node, node));
  const caught = catchAround(node)?.node;
  // A catch that picks out one error, such as a 404, knows that it means "none".
  if (caught) return isUnconditional(node, caught) && hidesRequest(caught) ? caught : undefined;
  const exit = site?.node.parent;
  if (site?.guard && exit?.type === "ReturnStatement")
    return site.guard.clauses.every(isOfFailure) && isOnlyExit(site) ? exit : undefined;
  const holder = withWrappers(node).parent?.type === "VariableDeclarator" ? heldBy.at(-1) : undefined;
  const attempt = holder ? attemptThatFills(holder) : exit && attemptBefore(exit);
  const handler = attempt?.type === "TryStatement" ? attempt.handler : undefined;
  return handler && onlyLogs(handler) && hidesRequest(handler) ? handler : undefined;
}

const isOnlyExit = ({ guard }: ReturnSite): boolean =>
  !!guard?.branch && !ownNodesOf(guard.branch).some(({ type }) => type === "ThrowStatement");

function isUnconditional(value: Node, handler: Node): boolean {
  return !ownNodesOf(handler).some(
    (node) =>
      node.type === "ThrowStatement" ||
      (/^(?:If|Switch)Statement$|^Conditional/.test(node.type) && contains(node, value)),
  );
}

/** A file that is not there yet, or text that does not parse, may rightly count as empty. */
function hidesRequest(handler: Node): boolean {
  const attempt = handler.parent;
  if (attempt?.type !== "TryStatement") return !!attempt && !looksForFile(attempt) && !readsBody(attempt);
  return (
    ownNodesOf(attempt.block).some(({ type }) => type === "AwaitExpression") && !looksForFile(attempt.block)
  );
}

/** `response.json().catch(() => ({}))` allows for an empty body. */
const readsBody = (call: Node): boolean =>
  call.type === "CallExpression" &&
  call.callee.type === "MemberExpression" &&
  call.callee.object.type === "CallExpression" &&
  keyOf(call.callee.object.callee) === "json";

/** The one `try` in which a variable that starts out empty gets all that it holds. */
function attemptThatFills(variable: Variable): Node | undefined {
  const pushes = readsOf(variable).filter(({ parent }) => !!parent && keyOf(parent) === "push");
  const attempts = [...writesOf(variable).slice(1), ...pushes].map((fill) =>
    [...ancestorsOf(fill)].find((around) => around.type === "TryStatement" && contains(around.block, fill)),
  );
  // What is pushed must be what was waited for. Otherwise the wait is a filter, which skips an item on purpose.
  const [attempt] = attempts;
  const isFetched = ({ parent }: Node): boolean =>
    !!attempt &&
    partsBehind(parent?.parent ?? attempt, attempt).some(({ type }) => type === "AwaitExpression");
  return new Set(attempts).size === 1 && pushes.every(isFetched) ? attempt : undefined;
}

/** `try { return await ask() } catch { … } return []` */
function attemptBefore(exit: Node): Node | undefined {
  const block = exit.parent;
  const before = block?.type === "BlockStatement" ? block.body.at(-2) : undefined;
  return before?.type === "TryStatement" && !canComplete(before.block) ? before : undefined;
}
