import { memoized } from "../maps.ts";
import { isCall } from "../syntax/calls.ts";
import { canComplete, isFunction } from "../syntax/functions.ts";
import { countUpTo } from "../syntax/positions.ts";
import { ancestorsOf, contains, walk, type Node } from "../syntax/tree.ts";
import { isProcessExit } from "./process.ts";

/** A node and its ancestors, up to `limit` or else to the edge of its function. */
export function* outwardFrom(node: Node, limit?: Node): Generator<Node> {
  for (const inner of [node, ...ancestorsOf(node)]) {
    if (inner !== node && isFunction(inner)) return;
    if (limit && !contains(limit, inner.parent ?? inner)) return;
    yield inner;
  }
}

/** Picks some of the statements of a block. */
type Statements = (block: Node) => readonly Node[];

const statementsOf: Statements = (block) => {
  if (block.type === "SwitchCase") return block.consequent;
  return block.type === "BlockStatement" || block.type === "Program" ? block.body : [];
};

/** Picks once for each block, so that a question about each of its statements takes linear time in all. */
export const statementsThat = (matches: (statement: Node) => boolean): Statements =>
  memoized((block: Node) => statementsOf(block).filter(matches));

/** Whether nothing after a statement runs, because it returns, throws or ends the process. */
export const isDeadEnd: (statement: Node) => boolean = memoized((statement: Node) => {
  if (statement.type === "BlockStatement") return statement.body.some(isDeadEnd);
  return statement.type === "ExpressionStatement"
    ? isProcessExit(statement.expression)
    : !canComplete(statement);
});

export const DEAD_ENDS = statementsThat(isDeadEnd);

interface Search {
  readonly among?: Statements;
  readonly limit?: Node | undefined;
}

/** The statements of the same function that may run once a node has finished. Other branches do not. */
export function statementsAfter(node: Node, { among = statementsOf, limit }: Search = {}): Node[] {
  let found: Node[] = [];
  for (const inner of outwardFrom(node, limit)) {
    if (inner.type === "ReturnStatement" || !inner.parent) break;
    const deadEnds = DEAD_ENDS(inner.parent);
    const deadEnd = deadEnds[countUpTo(deadEnds, inner.end)];
    const picked = among(inner.parent);
    found = found.concat(
      picked.slice(countUpTo(picked, inner.end), deadEnd && countUpTo(picked, deadEnd.end)),
    );
    if (deadEnd) break;
  }
  return found;
}

/** The statements of the same function that may have run before a node, less the branches that leave. */
export function statementsBefore(node: Node, { among = statementsOf, limit }: Search = {}): Node[] {
  return [...outwardFrom(node, limit)]
    .flatMap(({ parent, start }) => {
      const picked = parent ? among(parent) : [];
      return picked.slice(0, countUpTo(picked, start));
    })
    .filter(
      (sibling) => sibling.type !== "IfStatement" || !!sibling.alternate || !isDeadEnd(sibling.consequent),
    );
}

export const statementsBeside = (node: Node, among: Statements): Node[] => [
  ...statementsBefore(node, { among }),
  ...statementsAfter(node, { among }),
];

/** What a node's own statement goes on to do, as in `warm(await start())` and `if (await start()) …`. */
export function restOfStatement(node: Node, limit?: Node): Node[] {
  const around = [...outwardFrom(node, limit)];
  const statement = around.findIndex(({ type }) => /(?:Statement|Declaration)$/.test(type));
  const rest: Node[] = [];
  for (const inner of around.slice(0, statement < 0 ? undefined : statement)) {
    const { parent } = inner;
    if (!parent || isFunction(parent) || (limit && !contains(limit, parent))) break;
    const isAwaitedIn = (part: Node): boolean =>
      around.some((at) => at.type === "AwaitExpression" && contains(part, at));
    if (isCall(parent) && (parent.callee !== inner || isAwaitedIn(inner))) rest.push(parent);
    walk(parent, (part) => {
      if (part.start >= inner.end) rest.push(part);
      return part === parent;
    });
  }
  return rest;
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
