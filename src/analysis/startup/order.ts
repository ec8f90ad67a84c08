import { memoized } from "../maps.ts";
import { canComplete, isFunction } from "../syntax/functions.ts";
import { ancestorsOf, contains, type Node } from "../syntax/tree.ts";
import { isProcessExit } from "./process.ts";

/** A node and its ancestors, up to `limit` or else to the edge of its function. */
export function* outwardFrom(node: Node, limit?: Node): Generator<Node> {
  for (const inner of [node, ...ancestorsOf(node)]) {
    if (inner !== node && isFunction(inner)) return;
    if (limit && !contains(limit, inner.parent ?? inner)) return;
    yield inner;
  }
}

function siblingsOf({ parent }: Node): readonly Node[] {
  if (parent?.type === "SwitchCase") return parent.consequent;
  return parent?.type === "BlockStatement" || parent?.type === "Program" ? parent.body : [];
}

/** Whether nothing after a statement runs, because it returns, throws or ends the process. */
export const isDeadEnd: (statement: Node) => boolean = memoized((statement: Node) => {
  if (statement.type === "BlockStatement") return statement.body.some(isDeadEnd);
  return statement.type === "ExpressionStatement"
    ? isProcessExit(statement.expression)
    : !canComplete(statement);
});

/** The statements of the same function that may run once a node has finished. Other branches do not. */
export function statementsAfter(node: Node, limit?: Node): Node[] {
  const found: Node[] = [];
  for (const inner of outwardFrom(node, limit)) {
    if (inner.type === "ReturnStatement") break;
    for (const sibling of siblingsOf(inner).filter(({ start }) => start >= inner.end)) {
      found.push(sibling);
      if (isDeadEnd(sibling)) return found;
    }
  }
  return found;
}

/** The statements of the same function that may have run before a node, less the branches that leave. */
export function statementsBefore(node: Node, limit?: Node): Node[] {
  return [...outwardFrom(node, limit)]
    .flatMap((inner) => siblingsOf(inner).filter(({ end }) => end <= inner.start))
    .filter(
      (sibling) => sibling.type !== "IfStatement" || !!sibling.alternate || !isDeadEnd(sibling.consequent),
    );
}

const LOOP = /^(?:While|DoWhile|For|ForIn|ForOf)Statement$/;
const BRANCH = /^(?:IfStatement|SwitchCase|ConditionalExpression|LogicalExpression|CatchClause)$/;

export const isInLoop = (node: Node): boolean => [...outwardFrom(node)].some(({ type }) => LOOP.test(type));

/** Whether a node may be skipped when its function, or `limit`, runs. */
export function isConditional(node: Node, limit?: Node): boolean {
  return [...outwardFrom(node, limit)].some(
    (inner) => inner !== limit && (BRANCH.test(inner.type) || LOOP.test(inner.type)),
  );
}
