// What the condition in front of a return says, read from its tree.
import type * as Ast from "yuku";
import {
  calleeNameOf,
  isLiteral,
  isNullish,
  keyOf,
  lastNameOf,
  stringOf,
  unwrap,
} from "../syntax/expressions.ts";
import type { Node } from "../syntax/tree.ts";

/** One part of a condition, with `!`, `&&` and `||` taken away: `!a || b >= 1` has two. */
export interface Clause {
  readonly subject: Node;
  /** "truthy" and "falsy" have no `other`. `!==` and `!=` are both "!=", and likewise for "==". */
  readonly relation: "truthy" | "falsy" | "==" | "!=" | "<" | ">" | "<=" | ">=";
  readonly other?: Node;
}

const OPPOSITE = { "==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">" } as const;

/** The clauses that may make a test true, or with `holds` off, false. */
export function clausesOf(test: Node, holds = true): Clause[] {
  const node = unwrap(test);
  if (node.type === "UnaryExpression" && node.operator === "!") return clausesOf(node.argument, !holds);
  if (node.type === "LogicalExpression")
    return [node.left, node.right].flatMap((side) => clausesOf(side, holds));
  const compared = node.type === "BinaryExpression" ? comparisonAt(node, holds) : undefined;
  return compared ?? [{ subject: node, relation: holds ? "truthy" : "falsy" }];
}

function comparisonAt({ left, operator, right }: Ast.BinaryExpression, holds: boolean): Clause[] | undefined {
  const written = operator.slice(0, 2) as keyof typeof OPPOSITE;
  if (!(written in OPPOSITE)) return undefined;
  const relation = holds ? written : OPPOSITE[written];
  const isEquality = relation === "==" || relation === "!=";
  const isReversed = isEquality && left.type === "Literal";
  const [subject, other] = isReversed ? [unwrap(right), left] : [unwrap(left), unwrap(right)];
  if (isEquality && isLiteral(other, true)) return clausesOf(subject, relation === "==");
  const isEmpty = isNullish(other) || isLiteral(other, false) || stringOf(other) === "";
  if (isEquality && isEmpty) return clausesOf(subject, relation === "!=");
  // A count is compared with 0 or 1 to ask whether there is any.
  if (isCount(subject) && isLiteral(other, 0) && relation !== "<" && relation !== ">=")
    return clausesOf(subject, relation === ">" || relation === "!=");
  if (isCount(subject) && isLiteral(other, 1) && (relation === "<" || relation === ">="))
    return clausesOf(subject, relation === ">=");
  return [{ subject, relation, other }];
}

const nameOf = (node: Node): string =>
  (node.type === "CallExpression" ? calleeNameOf(node) : lastNameOf(node)) ?? "";

const isLength = (node: Node): node is Ast.MemberExpression => /^(?:length|size)$/.test(keyOf(node) ?? "");
const isCount = (node: Node): boolean => isLength(node) || /count|total/i.test(nameOf(node));
const isOutcome = (node: Node): boolean => /^(?:ok|success)$/.test(nameOf(node));
const isError = (node: Node): boolean => /^err(?:or(?:Message)?)?$/.test(nameOf(node));

/** Whether an expression names the state of something, such as a job's `status`. */
export const isState = (node: Node): boolean => /status|state|conclusion|phase/i.test(nameOf(unwrap(node)));

/** An operation went wrong, so that whatever is returned is suspect. */
export function isOfFailure({ subject, relation, other }: Clause): boolean {
  if (relation === "falsy") return isOutcome(subject);
  if (relation === "truthy") return isError(subject);
  if (relation === "==") return /^(?:failed|error)$/.test(stringOf(other) ?? "");
  const isStatus = /^status(?:Code)?$/.test(nameOf(subject));
  return isStatus && (relation === "!=" ? isLiteral(other, 200) : relation === ">=" && isLiteral(other, 400));
}

/** A test of `ok` or `success`, either way round. */
export const isOfOutcome = ({ subject, other }: Clause): boolean => !other && isOutcome(subject);

/** Something is absent, wrong or out of range. */
export function isOfLack({ subject, relation, other }: Clause): boolean {
  if (relation === "truthy") return isError(subject) || isLength(subject) || nameOf(subject) === "isNaN";
  if (relation !== "==") return true;
  return other?.type === "UnaryExpression" || isLiteral(other, 0) || stringOf(other) === "undefined";
}

/** One thing is missing, as opposed to a list being empty. */
export function isOfAbsence({ subject, relation, other }: Clause): boolean {
  if (relation === "falsy") return !isCount(subject) && !isOutcome(subject);
  // What `indexOf` and `findIndex` give.
  return relation === "==" ? other?.type === "UnaryExpression" : relation === "<" && isLiteral(other, 0);
}

/** A list is empty. */
export const isOfNoItems = ({ subject, relation }: Clause): boolean =>
  relation === "falsy" && isCount(subject);

/** A list has something in it, so that what follows may list it. */
export const isOfItems = ({ subject, relation }: Clause): boolean =>
  relation === "truthy" && isLength(subject);

/** Tests the state of something else, such as a job, or that a total is 0. The reply then reports on that. */
export function isOfState(clause: Clause): boolean {
  const { subject, relation, other } = clause;
  if (relation === "==") return isState(subject) && stringOf(other) !== undefined;
  return (isOfNoItems(clause) && !isLength(subject)) || /^(?:has|is)?failed$/i.test(keyOf(subject) ?? "");
}

/** Counts the failures among several outcomes, or reads a check's verdict. */
export function isOfSomeFailed({ subject, other }: Clause): boolean {
  const isCounted = isCount(subject) || (!!other && /(?:ed|s)$/.test(nameOf(subject)));
  const name = nameOf(isLength(subject) ? unwrap(subject.object) : subject);
  return isCounted
    ? /fail|err|reject|skip/i.test(name)
    : /^(?:valid|passed|healthy)$/.test(keyOf(subject) ?? "");
}
