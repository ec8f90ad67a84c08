// Where a return stands in relation to the work that its function exists to do.
import type * as Ast from "yuku";
import type { Range } from "../check.ts";
import { memoized } from "../maps.ts";
import { isFormatting, isLogging } from "../startup/harmless.ts";
import { canComplete, ownNodesOf, type FunctionNode } from "../syntax/functions.ts";
import { countUpTo } from "../syntax/positions.ts";
import { ancestorsOf, contains, rangeOf, type Node } from "../syntax/tree.ts";
import { isDispatch, type ReturnSite } from "./return-sites.ts";
import { usesParameterOf } from "./sources.ts";

/** A function's awaits and returns, in the order in which they end. */
const stepsOf = memoized((fn: FunctionNode) =>
  ownNodesOf(fn.body)
    .filter(({ type }) => type === "AwaitExpression" || type === "ReturnStatement")
    .reverse()
    .sort((a, b) => a.end - b.end),
);

const waitsOf = memoized((fn: FunctionNode) => stepsOf(fn).filter(({ type }) => type === "AwaitExpression"));

/** How many things a function waits for between two offsets. */
export function waitsBetween(fn: FunctionNode, start: number, end: number): number {
  return countUpTo(waitsOf(fn), end) - countUpTo(waitsOf(fn), start);
}

export const hasWaited = ({ fn, node }: ReturnSite): boolean => waitsBetween(fn, 0, node.start) > 0;

/** Whether a return is all that can come of the last thing that the function waited for. */
export function followsEveryWait({ fn, node }: ReturnSite): boolean {
  const steps = stepsOf(fn);
  return steps[countUpTo(steps, node.start) - 1]?.type === "AwaitExpression";
}

/** The code that runs in place of a guard's branch: the other branch, and what follows in the same case. */
function skippedBy({ guard }: ReturnSite): Range[] {
  const choice = guard?.choice;
  if (!choice) return [];
  let last: Node = choice;
  while (/^(?:Block|If|Try)Statement$/.test(last.parent?.type ?? "") && !isChosenByName(last))
    last = last.parent as Node;
  const end = last.parent?.type === "SwitchCase" ? last.parent.end : last.end;
  const other = guard.branch === choice.consequent ? choice.alternate : choice.consequent;
  return [...(other ? [rangeOf(other)] : []), [choice.end, end]];
}

/** What follows the block of `if (name === "search")` belongs to other tools. */
export const isChosenByName = ({ parent }: Node): boolean =>
  parent?.type === "IfStatement" && isDispatch(parent.test);

/** A function's calls that are more than logging or formatting, in the order in which they end. */
const callsOf = memoized((fn: FunctionNode) =>
  ownNodesOf(fn.body)
    .filter(isAction)
    .sort((a, b) => a.end - b.end),
);

export const isAction = (node: Node): node is Ast.CallExpression =>
  node.type === "CallExpression" && !isLogging(node.callee) && !isFormatting(node);

/** Whether a guard does nothing itself, and keeps its function from doing something. */
export function returnsBeforeWork(site: ReturnSite): boolean {
  const { fn, guard, node } = site;
  const calls = (start: number, end: number): boolean =>
    countUpTo(callsOf(fn), end) > countUpTo(callsOf(fn), start);
  const branch = guard?.branch;
  if (!branch || waitsBetween(fn, branch.start, branch.end) > 0 || calls(branch.start, node.start))
    return false;
  // A function that only lays out what it is given has no work to return before.
  const isHandler = fn.async || fn.parent.type === "CallExpression";
  return skippedBy(site).some((range) => waitsBetween(fn, ...range) > 0 || (isHandler && calls(...range)));
}

/** The same, where that something is waited for. */
export const returnsBeforeWait = (site: ReturnSite): boolean =>
  returnsBeforeWork(site) && skippedBy(site).some((range) => waitsBetween(site.fn, ...range) > 0);

/** Whether a function has already waited for something that it did with its arguments. */
export function hasActed({ fn, node }: ReturnSite): boolean {
  const last = waitsOf(fn)[countUpTo(waitsOf(fn), node.start) - 1];
  return !!last && !isInOtherCase(last, node) && usesParameterOf(fn, last);
}

/** A dispatcher's earlier cases do not run before a later one. */
function isInOtherCase(earlier: Node, later: Node): boolean {
  for (const ancestor of ancestorsOf(earlier)) {
    if (contains(ancestor, later)) return false;
    if (ancestor.type === "SwitchCase" || (ancestor.type === "BlockStatement" && !canComplete(ancestor)))
      return true;
  }
  return false;
}

/** Whether nothing can have been done before the error that a catch is given: its try holds the only step. */
export function catchesOnlyStep({ fn, caught, node }: ReturnSite): boolean {
  const attempt = caught?.node.parent;
  if (attempt?.type !== "TryStatement" || waitsBetween(fn, 0, node.start) > 1) return false;
  const [step] = waitsOf(fn);
  return (
    !!step &&
    contains(attempt.block, step) &&
    !ownNodesOf(attempt.block).some(({ type }) => /^(?:For|While|DoWhile)/.test(type))
  );
}
