// Whether a test for the entry point decides if the server starts.
import { readsOf, variableOf } from "../syntax/bindings.ts";
import { calleeNameOf } from "../syntax/expressions.ts";
import { enclosingFunctionOf, isFunction } from "../syntax/functions.ts";
import { contains, type Node } from "../syntax/tree.ts";
import { callersOf } from "./calls.ts";
import { isDeadEnd, statementsAfter } from "./order.ts";
import { STARTS, startsIn } from "./start-paths.ts";

const MAX_STEPS = 20;
const starts = (code: Node | null | undefined): boolean => !!code && startsIn(code).length > 0;

/** `value` is what the expression gives in the entry point. It is followed to the branch that it selects. */
export function guardsStart(node: Node, value: boolean, steps = 0): boolean {
  const { parent } = node;
  const goesTo = (next: Node, nextValue = value): boolean =>
    steps < MAX_STEPS && guardsStart(next, nextValue, steps + 1);
  if (parent.type === "ReturnStatement" || isFunction(parent)) {
    const fn = enclosingFunctionOf(node);
    return !!fn && callersOf(fn).some((call) => goesTo(call));
  }
  switch (parent.type) {
    case "UnaryExpression":
      return parent.operator === "!" && goesTo(parent, !value);
    case "LogicalExpression":
      return (
        (parent.left === node && value === (parent.operator === "&&") && starts(parent.right)) ||
        goesTo(parent)
      );
    case "CallExpression":
      return calleeNameOf(parent) === "Boolean" && goesTo(parent);
    case "VariableDeclarator":
    case "AssignmentExpression": {
      const variable = variableOf("id" in parent ? parent.id : parent.left);
      return !!variable && readsOf(variable).some((read) => goesTo(read));
    }
    case "IfStatement":
    case "ConditionalExpression": {
      if (!contains(parent.test, node)) return goesTo(parent);
      const [taken, other] = value
        ? [parent.consequent, parent.alternate]
        : [parent.alternate, parent.consequent];
      if (starts(taken)) return !starts(other);
      return !!other && isDeadEnd(other) && statementsAfter(parent, { among: STARTS }).length > 0;
    }
    default:
      return /^(?:Chain|TS\w+)Expression$/.test(parent.type) && goesTo(parent);
  }
}
