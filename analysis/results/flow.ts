import type * as Ast from "yuku";
import {
  assignedTo,
  definitionOf,
  isGlobal,
  variableOf,
  writesOf,
  type Variable,
} from "../syntax/bindings.ts";
import { definitionsOf } from "../syntax/definitions.ts";
import { keyOf, propertyOf, unwrap } from "../syntax/expressions.ts";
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

export const traced = (node: Node): Traced => ({ node, passed: NOTHING_PASSED, through: [] });

/** Bounds the work for one return, however the helpers behind it branch and recurse. */
const MAX_STEPS = 300;

/** `acrossFiles` says whether to follow a call into another file, which costs parsing it. */
export function createTracer(acrossFiles: boolean): Tracer {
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
        return node.operator === "&&" ? next(node.right) : next(node.left, node.right);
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
        return originsOfCall(here, node);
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

  function originsOfVariable(here: Traced, identifier: Ast.Identifier): Traced[] {
    const variable = variableOf(identifier);
    if (!variable) return [];
    if (here.passed.has(variable)) {
      const argument = here.passed.get(variable);
      return argument ? originsOf({ ...argument, through: here.through }) : [];
    }
    const [definition] = definitionsOf(variable);
    if (definition?.kind === "import" && acrossFiles) {
      const constant = onlyNodeOf(valuesOf(identifier));
      return constant && constant !== identifier ? originsOf({ ...here, node: constant }) : [];
    }
    if (definition?.kind !== "variable") return [];
    if (appendedJustBefore(identifier).length > 0) return [];
    return writesOf(variable).flatMap((target) => {
      const value = assignedTo(target);
      return value && !isAppend(target.parent) ? originsOf({ ...here, node: value }) : [here];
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
    const passed = argumentsOf(fn, call, here);
    return returnedBy(fn).flatMap((node) => originsOf({ node, passed, through: [...here.through, node] }));
  }

  function originsOfProperty(object: Traced, name: string): Traced[] {
    const property = object.node.type === "ObjectExpression" ? propertyOf(object.node, name) : undefined;
    return property ? originsOf({ ...object, node: property.value }) : [];
  }

  return { originsOf, originsOfProperty, isSpent: () => steps > MAX_STEPS };
}

const isAppend = (node: Node | undefined): node is Ast.AssignmentExpression =>
  node?.type === "AssignmentExpression" && node.operator === "+=";

/** What `output += …` adds in the branch that goes on to use `output`. */
export function appendedJustBefore(use: Node): Node[] {
  const variable = variableOf(use);
  const appends = (variable ? writesOf(variable) : []).map(({ parent }) => parent).filter(isAppend);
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

/** Whether a callee can be followed without reading another file. */
export function isDeclaredHere(callee: Node): boolean {
  if (callee.type === "MemberExpression") return callee.object.type === "ThisExpression";
  const definition = definitionOf(callee)?.node;
  return (
    definition?.type === "FunctionDeclaration" ||
    (definition?.type === "VariableDeclarator" && definition.id.type === "Identifier")
  );
}

function argumentsOf(fn: FunctionNode, call: Ast.CallExpression, caller: Traced): Traced["passed"] {
  const passed = new Map(caller.passed);
  if (call.arguments.some(({ type }) => type === "SpreadElement")) return passed;
  fn.params.forEach((parameter, index) => {
    const id = parameter.type === "AssignmentPattern" ? parameter.left : parameter;
    const variable = variableOf(id);
    const node =
      call.arguments[index] ?? (parameter.type === "AssignmentPattern" ? parameter.right : undefined);
    if (variable) passed.set(variable, node && { ...caller, node });
  });
  return passed;
}
