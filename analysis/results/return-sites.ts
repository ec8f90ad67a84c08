import type * as Ast from "yuku";
import type { Range } from "../check.ts";
import { memoized } from "../maps.ts";
import type { SourceFile } from "../source-file.ts";
import { rejectionHandlerOf } from "../syntax/calls.ts";
import {
  calleeNameOf,
  keyOf,
  lastNameOf,
  propertyOf,
  stringOf,
  unwrap,
  withWrappers,
} from "../syntax/expressions.ts";
import { canComplete, enclosingFunctionOf, returnedBy, type FunctionNode } from "../syntax/functions.ts";
import { countUpTo } from "../syntax/positions.ts";
import { ancestorsOf, fileOf, nodesOf, textOf, type Node } from "../syntax/tree.ts";
import { clausesOf, type Clause } from "./conditions.ts";

/** A catch block, or a function that takes a promise's rejection. */
export interface Catch {
  readonly node: Node;
  /** Absent when the error is not given a name. */
  readonly error: Ast.Identifier | undefined;
}

/** The condition under which a return runs. */
export interface Guard {
  /** Empty for a `default`. */
  readonly clauses: readonly Clause[];
  /** The `if` or `? :`, and the side of it that holds the return. */
  readonly choice?: Ast.IfStatement | Ast.ConditionalExpression;
  readonly branch?: Node;
}

/** One expression that a function returns. Each arm of `a ? b : c` is a site of its own. */
export interface ReturnSite {
  readonly node: Node;
  readonly fn: FunctionNode;
  readonly caught: Catch | undefined;
  readonly guard: Guard | undefined;
}

export const returnSitesOf = memoized((fn: FunctionNode): ReturnSite[] =>
  returnedBy(fn)
    .flatMap(armsOf)
    .map((node) => ({ node, fn, caught: catchAround(node), guard: guardAround(node, fn) })),
);

export function returnSitesIn(file: SourceFile): ReturnSite[] {
  return [
    ...nodesOf(file, "FunctionDeclaration"),
    ...nodesOf(file, "FunctionExpression"),
    ...nodesOf(file, "ArrowFunctionExpression"),
  ].flatMap(returnSitesOf);
}

function armsOf(node: Node): Node[] {
  const inner = unwrap(node);
  return inner.type === "ConditionalExpression"
    ? [inner.consequent, inner.alternate].flatMap(armsOf)
    : [node];
}

/** The innermost catch that a node is in, within its own function. */
export function catchAround(node: Node): Catch | undefined {
  const named = (parameter: Node | null | undefined): Ast.Identifier | undefined =>
    parameter?.type === "Identifier" ? parameter : undefined;
  const fn = enclosingFunctionOf(node);
  for (const ancestor of ancestorsOf(node)) {
    if (ancestor.type === "CatchClause") return { node: ancestor, error: named(ancestor.param) };
    if (ancestor === fn) break;
  }
  const call = fn?.parent;
  const isCallback = call?.type === "CallExpression" && rejectionHandlerOf(call) === fn;
  return fn && isCallback ? { node: fn, error: named(fn.params[0]) } : undefined;
}

function guardAround(node: Node, fn: FunctionNode): Guard | undefined {
  let branch = node;
  for (const ancestor of ancestorsOf(node)) {
    if (ancestor === fn || ancestor.type === "CatchClause") break;
    if (ancestor.type === "SwitchCase") return ancestor.test ? undefined : { clauses: [] };
    if (ancestor.type === "IfStatement" || ancestor.type === "ConditionalExpression") {
      const holds = branch === ancestor.consequent;
      if (holds && isDispatch(ancestor.test)) return undefined;
      return { clauses: clausesOf(ancestor.test, holds), choice: ancestor, branch };
    }
    branch = ancestor;
  }
  return undefined;
}

/** What is known at a site: its guard, or that the `if (…) return` just before it did not return. */
export function clausesAt({ guard, node: { parent: statement } }: ReturnSite): readonly Clause[] {
  if (guard) return guard.clauses;
  if (statement?.type !== "ReturnStatement" || statement.parent.type !== "BlockStatement") return [];
  const { body } = statement.parent;
  const before = body[countUpTo(body, statement.start) - 1];
  const isLeft = before?.type === "IfStatement" && !before.alternate && !canComplete(before.consequent);
  return isLeft ? clausesOf(before.test, false) : [];
}

/** `if (name === "search")` picks a tool. It guards nothing. */
export function isDispatch(test: Node): boolean {
  if (test.type !== "BinaryExpression" || !/^===?$/.test(test.operator)) return false;
  return (
    stringOf(test.right) !== undefined &&
    /(?:name|tool|action|operation|method|mode)$/i.test(lastNameOf(unwrap(test.left)) ?? "")
  );
}

/** The names around a site that say which tool it serves, in lower-case words. */
export function purposeOf({ node }: ReturnSite): string {
  // A file that holds one tool is often all that names it.
  const names = [/([^\\/]*)\.\w+$/.exec(fileOf(node).path)?.[1]];
  for (const ancestor of ancestorsOf(node)) {
    if (ancestor.type === "SwitchCase") names.push(stringOf(ancestor.test));
    else if (ancestor.type === "IfStatement" && isDispatch(ancestor.test)) names.push(textOf(ancestor.test));
    else if (ancestor.type === "CallExpression") names.push(nameIn(ancestor.arguments[0]));
    else if (ancestor.type === "ObjectExpression") names.push(stringOf(propertyOf(ancestor, "name")?.value));
    else if ("id" in ancestor && ancestor.id?.type === "Identifier") names.push(ancestor.id.name);
    else names.push(keyOf(ancestor));
  }
  return names.join(" ").replace(/_|(?<=[a-z])(?=[A-Z])/g, " ");
}

const nameIn = (node: Node | undefined): string | undefined => node && (stringOf(node) ?? lastNameOf(node));

/** Whether a function handles one item of many, so that its failure is not the whole call's. */
export function isPerItem(fn: FunctionNode): boolean {
  for (let inner: FunctionNode | undefined = fn; inner; inner = enclosingFunctionOf(inner)) {
    const { parent } = withWrappers(inner);
    const method = parent?.type === "CallExpression" ? calleeNameOf(parent) : undefined;
    if (method === "map" || method === "flatMap") return true;
    if (method !== "catch" && method !== "then") break;
  }
  return false;
}

/** From the `return` keyword, which is where a reader and an `eslint-disable-next-line` comment look. */
export function rangeOfSite({ node: { parent, start, end } }: ReturnSite): Range {
  return [parent?.type === "ReturnStatement" ? parent.start : start, end];
}
