// Which way a route's conditions go for a request with a known session, an unknown one, or none.
import { memoized } from "../maps.ts";
import { isDeadEnd, outwardFrom } from "../startup/order.ts";
import { assignedTo, assignedValuesOf, definitionOf, variableOf, writesOf } from "../syntax/bindings.ts";
import { calleeNameOf, isNullish, keyOf, lastNameOf, stringOf, unwrap } from "../syntax/expressions.ts";
import { enclosingFunctionOf, returnedBy } from "../syntax/functions.ts";
import type { Node } from "../syntax/tree.ts";
import { functionOf, valuesOf } from "../values/expressions.ts";
import { onlyNodeOf } from "../values/value.ts";

/** A request other than `initialize`. */
export interface Request {
  readonly session: "known" | "unknown" | "none";
  readonly method: string;
}

/** `undefined` where it depends on something else. */
type Truth = boolean | undefined;

const not = (truth: Truth): Truth => (truth === undefined ? truth : !truth);
const MAX_DEPTH = 8;

const namesHeader = (node: Node | undefined): boolean =>
  !!node && stringOf(onlyNodeOf(valuesOf(node)))?.toLowerCase() === "mcp-session-id";

/** Whether an expression is the value of the request's `Mcp-Session-Id` header, or nothing without one. */
function isSessionId(expression: Node, depth = 0): boolean {
  const node = unwrap(expression);
  const isId = (inner: Node): boolean => depth < MAX_DEPTH && isSessionId(inner, depth + 1);
  const areIds = (nodes: readonly Node[]): boolean =>
    nodes.some(isId) && nodes.every((each) => isNullish(each) || stringOf(each) === "" || isId(each));
  switch (node.type) {
    case "Identifier": {
      const variable = variableOf(node);
      return !!variable && areIds(assignedValuesOf(variable));
    }
    case "MemberExpression":
      return (
        node.computed &&
        (namesHeader(node.property) || (node.property.type === "Literal" && isId(node.object)))
      );
    case "CallExpression": {
      if (node.arguments.some(namesHeader)) return true;
      const fn = functionOf(node.callee);
      return !!fn && areIds(returnedBy(fn));
    }
    case "ConditionalExpression":
      return areIds([node.consequent, node.alternate]);
    case "LogicalExpression":
      return node.operator !== "&&" && areIds([node.left, node.right]);
    default:
      return false;
  }
}

/** The id in `sessions.get(id)`, `sessions.has(id)`, `sessions[id]` or `id in sessions`. */
export const idLookedUpBy = memoized((node: Node): Node | undefined => {
  let key: Node | undefined;
  if (node.type === "MemberExpression" && node.computed) key = node.property;
  else if (node.type === "BinaryExpression" && node.operator === "in") key = node.left;
  else if (
    node.type === "CallExpression" &&
    /^(?:get|has)(?:Session|Transport)?$/.test(calleeNameOf(node) ?? "")
  )
    key = node.arguments.length === 1 ? node.arguments[0] : undefined;
  return key && isSessionId(key) ? unwrap(key) : undefined;
});

function truthOf(expression: Node, request: Request, depth: number): Truth {
  const node = unwrap(expression);
  const of = (inner: Node): Truth => (depth < MAX_DEPTH * 2 ? truthOf(inner, request, depth + 1) : undefined);
  if (isNullish(node)) return false;
  if (idLookedUpBy(node)) return request.session === "known";
  if (isSessionId(node)) return request.session !== "none";
  switch (node.type) {
    case "AwaitExpression":
      return of(node.argument);
    case "UnaryExpression":
      return node.operator === "!" ? not(of(node.argument)) : undefined;
    case "LogicalExpression": {
      const decides = node.operator !== "&&";
      const [left, right] = [of(node.left), of(node.right)];
      return left === decides || right === decides ? decides : left === undefined ? left : right;
    }
    case "ConditionalExpression": {
      const test = of(node.test);
      return test === undefined ? test : of(test ? node.consequent : node.alternate);
    }
    case "BinaryExpression": {
      if (node.operator === "instanceof") return of(node.left) === false ? false : undefined;
      if (!/^[=!]==?$/.test(node.operator)) return undefined;
      const areEqual = equalityOf(node.left, node.right, request, of);
      return node.operator.startsWith("!") ? not(areEqual) : areEqual;
    }
    case "CallExpression":
      return /^isInitiali[sz]e(?:Request)?$/.test(calleeNameOf(node) ?? "") ? false : undefined;
    case "MemberExpression":
      return keyOf(node) === "transport" || of(node.object) === false ? of(node.object) : undefined;
    case "Identifier":
      return truthOfVariable(node, request, depth);
    default:
      return undefined;
  }
}

function equalityOf(left: Node, right: Node, request: Request, of: (node: Node) => Truth): Truth {
  if (isNullish(right)) return not(of(left));
  const text = stringOf(right);
  if (left.type === "UnaryExpression" && left.operator === "typeof")
    return text === "string" && isSessionId(left.argument) ? of(left.argument) : undefined;
  if (lastNameOf(unwrap(left)) !== "method") return undefined;
  return text === "initialize" ? false : /^[A-Z]+$/.test(text ?? "") ? text === request.method : undefined;
}

/** What the last assignment that runs before this read has put in the variable. */
function truthOfVariable(read: Node, request: Request, depth: number): Truth {
  const variable = variableOf(read);
  const definition = definitionOf(read);
  const isLocal =
    definition?.kind === "variable" && enclosingFunctionOf(definition.node) === enclosingFunctionOf(read);
  if (!variable || !isLocal || depth > MAX_DEPTH) return undefined;
  for (const write of writesOf(variable)
    .filter(({ parent }) => parent.end <= read.start)
    .reverse()) {
    const truths = conditionsOf(write, request, depth + 1).flatMap((each) =>
      each.encloses ? [each.holds] : [],
    );
    if (truths.includes(false)) continue;
    const value = assignedTo(write);
    const isOnlyWrite = write === definition.name;
    return value && (isOnlyWrite || !truths.includes(undefined))
      ? truthOf(value, request, depth + 1)
      : undefined;
  }
  return false;
}

/** Something that must hold for a node to run. */
export interface Condition {
  readonly test: Node;
  readonly holds: Truth;
  /** The node is in one of its branches. Otherwise it is an earlier test that leaves the function. */
  readonly encloses: boolean;
}

/** The conditions on the way to a node, in the order in which its function meets them. */
export function conditionsOf(node: Node, request: Request, depth = 0): Condition[] {
  const conditions: Condition[] = [];
  const add = (test: Node, wanted: boolean, encloses: boolean): void => {
    const truth = truthOf(test, request, depth);
    conditions.push({ test, holds: wanted ? truth : not(truth), encloses });
  };
  for (const inner of outwardFrom(node)) {
    const { parent } = inner;
    if ((parent?.type === "IfStatement" || parent?.type === "ConditionalExpression") && parent.test !== inner)
      add(parent.test, parent.consequent === inner, true);
    if (parent?.type !== "BlockStatement" || depth > 0) continue;
    for (const earlier of parent.body.slice(0, (parent.body as Node[]).indexOf(inner))) {
      if (earlier.type === "IfStatement" && isDeadEnd(earlier.consequent)) add(earlier.test, false, false);
    }
  }
  return conditions.sort((a, b) => a.test.start - b.test.start);
}
