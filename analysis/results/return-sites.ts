import type * as Ast from "yuku";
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
import { enclosingFunctionOf, returnedBy, type FunctionNode } from "../syntax/functions.ts";
import { ancestorsOf, contains, fileOf, nodesOf, textOf, type Node } from "../syntax/tree.ts";

/** A catch block, or a function that takes a promise's rejection. */
export interface Catch {
  readonly node: Node;
  /** Absent when the error is not given a name. */
  readonly error: Ast.Identifier | undefined;
}

/** The condition under which a return runs. */
export interface Guard {
  /** Absent for an `else` and a `default`. */
  readonly test: Node | undefined;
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
  for (const ancestor of ancestorsOf(node)) {
    if (ancestor === fn || ancestor.type === "CatchClause") break;
    if (ancestor.type === "SwitchCase") return ancestor.test ? undefined : { test: undefined };
    if (ancestor.type === "IfStatement" || ancestor.type === "ConditionalExpression") {
      if (!contains(ancestor.consequent, node)) return { test: undefined };
      return isDispatch(ancestor.test) ? undefined : { test: ancestor.test };
    }
  }
  return undefined;
}

/** `if (name === "search")` picks a tool. It guards nothing. */
function isDispatch(test: Node): boolean {
  if (test.type !== "BinaryExpression" || !/^===?$/.test(test.operator)) return false;
  return (
    stringOf(test.right) !== undefined &&
    /(?:name|tool|action|operation|method|mode|type)$/i.test(textOf(test.left))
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
