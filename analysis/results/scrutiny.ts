// Whether code looks at a value before it sends it on.
import { memoized } from "../maps.ts";
import { isLogging } from "../startup/harmless.ts";
import { readsOf, variableOf, type Variable } from "../syntax/bindings.ts";
import { keyOf, withWrappers } from "../syntax/expressions.ts";
import type { Node } from "../syntax/tree.ts";
import type { Traced } from "./flow.ts";

/** Any test of a value on its way may be the one that sends failures elsewhere. */
export const isExamined = ({ heldBy }: Traced): boolean => heldBy.some((each) => testsOf(each).length > 0);

/** The same, leaving out tests of a list's length: they take an empty list for an answer. */
export const isExaminedBeyondLength = ({ heldBy }: Traced): boolean =>
  heldBy.flatMap(testsOf).some((use) => keyOf(withWrappers(use).parent ?? use) !== "length");

const testsOf = memoized((variable: Variable) => readsOf(variable).filter(isTested));

function isTested(use: Node): boolean {
  const node = withWrappers(use);
  const { parent } = node;
  switch (parent?.type) {
    case "IfStatement":
    case "ConditionalExpression":
    case "WhileStatement":
      return parent.test === node;
    case "SwitchStatement":
      return true;
    case "UnaryExpression":
      // `typeof data === "string"` only chooses how to print it.
      return parent.operator === "!";
    case "MemberExpression":
    case "BinaryExpression":
    case "LogicalExpression":
    case "AwaitExpression":
      return isTested(parent);
    case "VariableDeclarator":
      // `const { error } = result` and `const failed = result.error` are there to be tested.
      return parent.id.type === "ObjectPattern" || (use.type !== "Identifier" && isTestedName(parent.id));
    case "CallExpression":
      if (parent.callee !== node && isLogging(parent.callee)) return false;
      // `assertOk(result)`
      return (parent.callee !== node && isStatement(parent)) || isTested(parent);
    default:
      return false;
  }
}

const isStatement = ({ parent }: Node): boolean =>
  parent?.type === "ExpressionStatement" || (parent?.type === "AwaitExpression" && isStatement(parent));

function isTestedName(id: Node): boolean {
  const variable = variableOf(id);
  return !!variable && readsOf(variable).some(isCondition);
}

function isCondition(use: Node): boolean {
  const { parent } = withWrappers(use);
  return /^(?:If|Switch)Statement$|^(?:Unary|Binary|Logical|Conditional)Expression$/.test(parent?.type ?? "");
}
