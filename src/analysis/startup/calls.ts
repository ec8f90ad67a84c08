import type { TSESTree } from "@typescript-eslint/types";
import { variableOf } from "../syntax/bindings.ts";
import { calleeNameOf, keyOf, unwrap, withWrappers } from "../syntax/expressions.ts";
import { enclosingFunctionOf, isClass, isFunction, type FunctionNode } from "../syntax/functions.ts";
import { addTo, fileOf, memoized, nodesOf, type Node } from "../syntax/tree.ts";
import type { SourceFile } from "../source-file.ts";
import { valuesOf } from "../values/expressions.ts";
import { usesOf } from "../values/variables.ts";

export type Call = TSESTree.CallExpression | TSESTree.NewExpression;

export const isCall = (node: Node): node is Call =>
  node.type === "CallExpression" || node.type === "NewExpression";

/** The project's functions that an expression may be. A class stands for its constructor. */
export function functionsOf(node: Node): FunctionNode[] {
  return valuesOf(node).flatMap((value) => {
    if (value.kind !== "node") return [];
    const found = isClass(value.node) ? constructorOf(value.node) : value.node;
    return found && isFunction(found) ? [found] : [];
  });
}

function constructorOf({ body }: TSESTree.ClassDeclaration | TSESTree.ClassExpression): Node | undefined {
  const member = body.body.findLast((candidate) => keyOf(candidate) === "constructor");
  return member?.type === "MethodDefinition" ? member.value : undefined;
}

/** The first thing in `a.b().c`. */
export function rootOf(node: Node): Node {
  for (let inner = unwrap(node); ; inner = unwrap(inner)) {
    if (inner.type === "MemberExpression") inner = inner.object;
    else if (isCall(inner)) inner = inner.callee;
    else return inner;
  }
}

/** The specifier of the import at the root of an expression. */
export function importedFrom(node: Node): string | undefined {
  const root = rootOf(node);
  const definition: Node | undefined =
    root.type === "Identifier" ? variableOf(root)?.defs[0]?.node : undefined;
  return definition?.parent?.type === "ImportDeclaration" ? definition.parent.source.value : undefined;
}

/** The call of `.name(…)` on an expression's result, if there is one. */
export function chainedOn(node: Node): TSESTree.CallExpression | undefined {
  const outer = withWrappers(node);
  const member = outer.parent;
  if (member?.type !== "MemberExpression" || member.object !== outer) return undefined;
  return member.parent.type === "CallExpression" && member.parent.callee === member
    ? member.parent
    : undefined;
}

/** Whether a call's function arguments are steps of one promise, and not listeners or handlers. */
export const continuesPromise = (call: Call): boolean =>
  /^(?:then|finally|Promise)$/.test(calleeNameOf(call) ?? "");

const methodCallsOf = memoized((file: SourceFile) => {
  const calls = new Map<string | undefined, Call[]>();
  for (const call of nodesOf(file, "CallExpression")) addTo(calls, keyOf(unwrap(call.callee)), call);
  return calls;
});

/** The calls in a function's own file that run it. */
export const callersOf = memoized((fn: FunctionNode): Call[] => {
  const name = keyOf(fn.parent);
  if (name !== undefined) {
    const file = fileOf(fn);
    const calls = name === "constructor" ? nodesOf(file, "NewExpression") : methodCallsOf(file).get(name);
    return (calls ?? []).filter((call) => !importedFrom(call) && functionsOf(call.callee).includes(fn));
  }
  return usesOf(fn).flatMap((use) => {
    const { parent } = use;
    return parent && isCall(parent) && (parent.callee === use || continuesPromise(parent)) ? [parent] : [];
  });
});

/** A node, then each call in the file through which it is reached, as far out as can be seen. */
export function reachedThrough(node: Node): Node[] {
  const places = new Set([node]);
  for (const place of places) {
    const fn = enclosingFunctionOf(place);
    for (const call of fn ? callersOf(fn) : []) places.add(call);
  }
  return [...places];
}

const CALLS_BACK_LATER = /^(?:on|once|addListener|subscribe|watch\w*|setInterval|tool|registerTool)$/;

/** Whether an event, a timer or a tool call also leads to a node, when the server may be up. */
export function runsLater(node: Node): boolean {
  return reachedThrough(node)
    .flatMap((place) => enclosingFunctionOf(place) ?? [])
    .flatMap(usesOf)
    .some(({ parent }) => !!parent && isCall(parent) && CALLS_BACK_LATER.test(calleeNameOf(parent) ?? ""));
}

/** Whether loading the file leads to a node, with no event or request in between. */
export const runsOnLoad = (node: Node): boolean =>
  reachedThrough(node).some((place) => !enclosingFunctionOf(place));
