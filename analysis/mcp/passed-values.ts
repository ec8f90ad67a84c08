// What the whole program passes to a parameter that has no type.
import { importersOf, parsed } from "../importers.ts";
import { memoized } from "../maps.ts";
import { callersOf, functionsOf } from "../startup/calls.ts";
import { definitionOf } from "../syntax/bindings.ts";
import type { Call } from "../syntax/calls.ts";
import { calleeNameOf, keyOf, lastNameOf, unwrap, withWrappers } from "../syntax/expressions.ts";
import { isFunction, type FunctionNode } from "../syntax/functions.ts";
import { fileOf, nodesOf, type Node } from "../syntax/tree.ts";
import { isKnown, valuesOf } from "../values/expressions.ts";
import { valuesInLoop } from "../values/loops.ts";
import { membersOf } from "../values/members.ts";
import { nodeValue, type Value } from "../values/value.ts";

/** Far enough for a module, a barrel file and the caller. */
const IMPORT_HOPS = 2;
const MAX_DEPTH = 6;

function nameOf(fn: FunctionNode): string | undefined {
  const { parent } = withWrappers(fn);
  if (fn.id) return fn.id.name;
  if (parent.type === "VariableDeclarator") return lastNameOf(parent.id);
  if (parent.type === "AssignmentExpression") return lastNameOf(parent.left);
  return parent.type === "MethodDefinition" && parent.kind === "constructor"
    ? parent.parent.parent.id?.name
    : keyOf(parent);
}

/** The calls of a function, in its own file and in those that import it. */
export const callsInProgram = memoized((fn: FunctionNode): Call[] => {
  const file = fileOf(fn);
  const name = nameOf(fn);
  // While a file is being edited, the others still see its earlier tree.
  const isSame = (other: Node): boolean =>
    isFunction(other) && fileOf(other).path === file.path && nameOf(other) === name;
  const runsIt = (call: Call): boolean =>
    (unwrap(call.callee).type !== "MemberExpression" || calleeNameOf(call) === name) &&
    (functionsOf(call.callee).some(isSame) ||
      valuesInLoop(call.callee).some((value) => value.kind === "node" && isSame(value.node)));
  const elsewhere = importersOf(file, IMPORT_HOPS)
    .flatMap((importer) => parsed(importer) ?? [])
    .flatMap((importer) => [...nodesOf(importer, "CallExpression"), ...nodesOf(importer, "NewExpression")]);
  return [...callersOf(fn), ...elsewhere.filter(runsIt)];
});

/** Like `valuesOf`, with each parameter replaced by its arguments. A parameter with no call in sight stays. */
export function passedValuesOf(node: Node): Value[] {
  const seen = new Map<Node, Set<string>>();
  const follow = (value: Value, keys: readonly string[], depth: number): Value[] => {
    const [key, ...rest] = keys;
    if (value.kind !== "node" || isKnown(value)) {
      if (key === undefined) return [value];
      const members = membersOf([value], key);
      return members.length > 0 ? members.flatMap((each) => follow(each, rest, depth)) : [nodeValue(node)];
    }
    const visits = seen.get(value.node) ?? new Set();
    if (visits.has(keys.join())) return [];
    seen.set(value.node, visits.add(keys.join()));
    const { sources, path } = depth < MAX_DEPTH ? stepBack(value.node) : NOWHERE;
    if (sources.length === 0) return [value];
    return sources.flatMap(valuesOf).flatMap((each) => follow(each, [...path, ...keys], depth + 1));
  };
  return valuesOf(node).flatMap((value) => follow(value, [], 0));
}

/** A value is found at `path` inside any of the `sources`. */
interface Step {
  readonly sources: readonly Node[];
  readonly path: readonly string[];
}

const NOWHERE: Step = { sources: [], path: [] };

function stepBack(node: Node): Step {
  if (node.type === "MemberExpression") return { sources: [node.object], path: [keyOf(node) ?? ""] };
  const definition = definitionOf(node);
  if (definition?.kind !== "parameter" || !isFunction(definition.node)) return NOWHERE;
  const { parent } = definition.name;
  const isDestructured = parent.type === "Property";
  const index = (definition.node.params as Node[]).indexOf(isDestructured ? parent.parent : definition.name);
  return {
    sources: callsInProgram(definition.node).flatMap((call) => call.arguments[index] ?? []),
    path: isDestructured ? [keyOf(parent) ?? ""] : [],
  };
}
