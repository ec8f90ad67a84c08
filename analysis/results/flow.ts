import type * as Ast from "yuku";
import { memoized } from "../maps.ts";
import {
  assignedTo,
  definitionOf,
  isGlobal,
  readsOf,
  variableOf,
  writesOf,
  type Variable,
} from "../syntax/bindings.ts";
import { callThrough, rejectionHandlerOf } from "../syntax/calls.ts";
import { definitionsOf } from "../syntax/definitions.ts";
import { isNullish, keyOf, propertyOf, unwrap } from "../syntax/expressions.ts";
import { isFunction, returnedBy, type FunctionNode } from "../syntax/functions.ts";
import { ancestorsOf, type Node } from "../syntax/tree.ts";
import { functionOf, isRuntimeCall, valuesOf } from "../values/expressions.ts";
import { onlyNodeOf } from "../values/value.ts";

/** An expression, with what the parameters around it stand for on the way by which it was reached. */
export interface Traced {
  readonly node: Node;
  readonly passed: ReadonlyMap<Variable, Traced | undefined>;
  /** The returned expressions that it came through, in the helpers that were called on the way. */
  readonly through: readonly Node[];
  /** The variables that held it on the way. */
  readonly heldBy: readonly Variable[];
}

export interface Tracer {
  /** The expressions that a value may come from, through variables, branches and the project's helpers. */
  originsOf(from: Traced): Traced[];
  /** The same for a property of an object literal. Nothing if it has no such property. */
  originsOfProperty(object: Traced, name: string): Traced[];
  /** Whether it has stopped following, having done as much work as one return deserves. */
  isSpent(): boolean;
}

const NOTHING_PASSED = new Map();

export const traced = (node: Node): Traced => ({ node, passed: NOTHING_PASSED, through: [], heldBy: [] });

/** Bounds the work for one return, however the helpers behind it branch and recurse. */
const MAX_STEPS = 300;

/** "project" follows calls into other files, which costs parsing them. "promises" also follows their callbacks. */
export type Reach = "file" | "project" | "promises";

export function createTracer(reach: Reach): Tracer {
  const acrossFiles = reach !== "file";
  let steps = 0;
  const open = new Set<Node>();

  function originsOf(from: Traced): Traced[] {
    const node = unwrap(from.node);
    const here = { ...from, node };
    if (steps++ > MAX_STEPS || open.has(node)) return [here];
    open.add(node);
    const origins = follow(here);
    open.delete(node);
    return origins.length > 0 ? origins : [here];
  }

  function follow(here: Traced): Traced[] {
    const { node } = here;
    const next = (...nodes: Node[]): Traced[] =>
      nodes.flatMap((inner) => originsOf({ ...here, node: inner }));
    switch (node.type) {
      case "AwaitExpression":
        return next(node.argument);
      case "ConditionalExpression": {
        const isTrue = truthOf({ ...here, node: node.test });
        if (isTrue === undefined) return next(node.consequent, node.alternate);
        return next(isTrue ? node.consequent : node.alternate);
      }
      case "LogicalExpression":
        if (node.operator === "&&") return next(node.right);
        return [
          ...next(node.left).filter((left) => reach !== "promises" || !isNullish(left.node)),
          ...next(node.right),
        ];
      case "Identifier":
        return originsOfVariable(here, node);
      case "MemberExpression": {
        const name = keyOf(node);
        if (name === undefined) return [];
        return next(node.object).flatMap((object) => {
          const origins = originsOfProperty(object, name);
          return origins.length > 0 ? origins : [here];
        });
      }
      case "CallExpression":
        return (reach === "promises" && originsOfChain(here, node)) || originsOfCall(here, node);
      case "NewExpression":
        return reach === "promises" ? next(...settledBy(node)) : [];
      default:
        return [];
    }
  }

  /** Decides a helper's `flag ? … : …` and `typeof data === "string" ? … : …` from what was passed. */
  function truthOf(test: Traced): boolean | undefined {
    const { node } = test;
    if (node.type === "Identifier") {
      const [only, ...others] = originsOf(test);
      return only?.node.type === "Literal" && others.length === 0 ? !!only.node.value : undefined;
    }
    if (node.type !== "BinaryExpression" || node.operator !== "===") return undefined;
    const { left, right } = node;
    if (left.type !== "UnaryExpression" || right.type !== "Literal" || right.value !== "string")
      return undefined;
    const types = originsOf({ ...test, node: left.argument }).map((origin) => origin.node.type);
    if (types.every((type) => type === "ObjectExpression")) return false;
    return types.every((type) => type === "Literal" || type === "TemplateLiteral") || undefined;
  }

  function originsOfVariable(from: Traced, identifier: Ast.Identifier): Traced[] {
    const variable = variableOf(identifier);
    if (!variable) return [];
    const here = { ...from, heldBy: [...from.heldBy, variable] };
    if (here.passed.has(variable)) {
      const argument = here.passed.get(variable);
      return argument ? originsOf({ ...argument, through: here.through, heldBy: here.heldBy }) : [];
    }
    const [definition] = definitionsOf(variable);
    if (definition?.kind === "import" && acrossFiles) {
      const constant = onlyNodeOf(valuesOf(identifier));
      return constant && constant !== identifier ? originsOf({ ...here, node: constant }) : [];
    }
    if (definition?.kind !== "variable") return [];
    if (appendedJustBefore(identifier).length > 0) return [];
    // What is appended does not change how a text opens.
    return writesOf(variable)
      .filter(({ parent }) => !isAppend(parent))
      .flatMap((target) => {
        const value = assignedTo(target);
        return value ? originsOf({ ...here, node: value }) : [here];
      });
  }

  function originsOfCall(here: Traced, call: Ast.CallExpression): Traced[] {
    const { callee } = call;
    const resolved = resolvedBy(call);
    if (resolved) return originsOf({ ...here, node: resolved });
    if (!acrossFiles && !isDeclaredHere(callee)) return [];
    const fn = isRuntimeCall(call, "failure") ? undefined : functionOf(callee);
    // Each case of a long dispatcher would otherwise be visited once for each of its callers.
    if (!fn || fn.generator || returnedBy(fn).length > MAX_STEPS) return [];
    return originsOfResult(fn, call.arguments, here);
  }

  function originsOfResult(fn: FunctionNode, args: readonly Node[], caller: Traced): Traced[] {
    const passed = argumentsOf(fn, args, caller);
    return returnedBy(fn).flatMap((node) =>
      originsOf({ ...caller, node, passed, through: [...caller.through, node] }),
    );
  }

  /** What comes out of `promise.then(…)` or `promise.catch(…)`. */
  function originsOfChain(here: Traced, call: Ast.CallExpression): Traced[] | undefined {
    const name = keyOf(call.callee);
    if (call.callee.type !== "MemberExpression" || (name !== "then" && name !== "catch")) return undefined;
    const promise = call.callee.object;
    const resultOf = (callback: Node | undefined, args: Node[]): Traced[] => {
      const fn = callback && functionOf(callback);
      return fn ? originsOfResult(fn, args, here) : callback ? [here] : [];
    };
    return [
      ...(name === "then" ? resultOf(call.arguments[0], [promise]) : originsOf({ ...here, node: promise })),
      ...resultOf(rejectionHandlerOf(call), []),
    ];
  }

  function originsOfProperty(object: Traced, name: string): Traced[] {
    const property = object.node.type === "ObjectExpression" ? propertyOf(object.node, name) : undefined;
    return property ? originsOf({ ...object, node: property.value }) : [];
  }

  return { originsOf, originsOfProperty, isSpent: () => steps > MAX_STEPS };
}

const isAppend = (node: Node | undefined): node is Ast.AssignmentExpression =>
  node?.type === "AssignmentExpression" && node.operator === "+=";

export const appendsTo = memoized((variable: Variable): Ast.AssignmentExpression[] =>
  writesOf(variable)
    .map(({ parent }) => parent)
    .filter(isAppend),
);

/** What `output += …` adds in the branch that goes on to use `output`. */
export function appendedJustBefore(use: Node): Node[] {
  const variable = variableOf(use);
  const appends = variable ? appendsTo(variable) : [];
  const block = appends.length > 0 && [...ancestorsOf(use)].find(({ type }) => type === "BlockStatement");
  if (!block || isFunction(block.parent)) return [];
  return appends.filter(({ parent }) => parent.parent === block).map(({ right }) => right);
}

/** The value in `Promise.resolve(value)`. */
export function resolvedBy(node: Node): Node | undefined {
  if (node.type !== "CallExpression" || node.callee.type !== "MemberExpression") return undefined;
  return keyOf(node.callee) === "resolve" && isGlobal(node.callee.object, "Promise")
    ? node.arguments[0]
    : undefined;
}

/** The values that `new Promise((resolve) => …)` passes to `resolve`. */
function settledBy({ callee, arguments: [executor] }: Ast.NewExpression): Node[] {
  const first = isGlobal(callee, "Promise") && executor && isFunction(executor) && executor.params[0];
  const resolve = first && variableOf(first);
  // Where `resolve` is handed on, it stands for whatever it is called with there.
  return (resolve ? readsOf(resolve) : []).map((use) => callThrough(use)?.arguments[0] ?? use);
}

/** Whether a callee can be followed without reading another file. */
export function isDeclaredHere(callee: Node): boolean {
  if (callee.type === "MemberExpression") return callee.object.type === "ThisExpression";
  const definition = definitionOf(callee)?.node;
  return (
    definition?.type === "FunctionDeclaration" ||
    (definition?.type === "VariableDeclarator" && definition.id.type === "Identifier")
  );
}

function argumentsOf(fn: FunctionNode, args: readonly Node[], caller: Traced): Traced["passed"] {
  const passed = new Map(caller.passed);
  if (args.some(({ type }) => type === "SpreadElement")) return passed;
  fn.params.forEach((parameter, index) => {
    const id = parameter.type === "AssignmentPattern" ? parameter.left : parameter;
    const variable = variableOf(id);
    const node = args[index] ?? (parameter.type === "AssignmentPattern" ? parameter.right : undefined);
    if (variable) passed.set(variable, node && { ...caller, node });
  });
  return passed;
}
