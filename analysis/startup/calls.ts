import type * as Ast from "yuku";
import { addTo, memoized } from "../maps.ts";
import type { SourceFile } from "../source-file.ts";
import { importedFrom, isCall, type Call } from "../syntax/calls.ts";
import { calleeNameOf, keyOf, unwrap } from "../syntax/expressions.ts";
import { enclosingFunctionOf, isClass, isFunction, type FunctionNode } from "../syntax/functions.ts";
import { fileOf, nodesOf, type Node } from "../syntax/tree.ts";
import { valuesOf } from "../values/expressions.ts";
import { usesOf } from "../values/variables.ts";

/** The project's functions that an expression may be. A class stands for its constructor. */
export function functionsOf(node: Node): FunctionNode[] {
  return valuesOf(node).flatMap((value) => {
    if (value.kind !== "node") return [];
    const found = isClass(value.node) ? constructorOf(value.node) : value.node;
    return found && isFunction(found) ? [found] : [];
  });
}

function constructorOf({ body }: Ast.ClassDeclaration | Ast.ClassExpression): Node | undefined {
  const member = body.body.findLast((candidate) => keyOf(candidate) === "constructor");
  return member?.type === "MethodDefinition" ? member.value : undefined;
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
