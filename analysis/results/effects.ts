// What else a handler does, beside one statement.
import { memoized } from "../maps.ts";
import { isGlobal, variableOf } from "../syntax/bindings.ts";
import { importedFrom, rootOf } from "../syntax/calls.ts";
import { calleeNameOf } from "../syntax/expressions.ts";
import { ownNodesOf } from "../syntax/functions.ts";
import { ancestorsOf, contains, type Node, type NodeOf } from "../syntax/tree.ts";
import type { ReturnSite } from "./return-sites.ts";
import { isAction, isChosenByName } from "./work.ts";

const CHANGES_MEMORY = /^(?:push|unshift|splice|set|add|delete)$/;

/** The first name in what an assignment, or a call such as `list.push(…)`, changes. */
export function changedBy(node: Node): Node | undefined {
  if (node.type === "AssignmentExpression") return rootOf(node.left);
  if (node.type === "UpdateExpression") return rootOf(node.argument);
  const isChange =
    node.type === "CallExpression" &&
    node.callee.type === "MemberExpression" &&
    node.parent.type === "ExpressionStatement" &&
    CHANGES_MEMORY.test(calleeNameOf(node) ?? "");
  return isChange ? rootOf(node) : undefined;
}

/** The calls and changes that a tool makes on its way to a site, outside one statement. */
export function otherEffectsOf({ node, fn }: ReturnSite, statement: Node): Node[] {
  const isTool = (around: Node): boolean =>
    around === fn.body || around.type === "SwitchCase" || isChosenByName(around);
  const tool = [...ancestorsOf(node)].find(isTool) ?? fn.body;
  return effectsIn(tool).filter((effect) => effect.end <= node.end && !contains(statement, effect));
}

const effectsIn = memoized((code: Node): Node[] =>
  ownNodesOf(code).filter((node) => {
    if (node.parent?.type === "AwaitExpression") return true;
    return !!changedBy(node) || (isAction(node) && !onlyComputes(node) && !isInReply(node));
  }),
);

const isInReply = (node: Node): boolean =>
  [...ancestorsOf(node)].find(({ type }) => type.endsWith("Statement"))?.type === "ReturnStatement";

/** Parsing, paths and new ids. */
function onlyComputes(call: NodeOf<"CallExpression">): boolean {
  if (/^(?:parse|safeParse|randomUUID)$/.test(calleeNameOf(call) ?? "") || isGlobal(rootOf(call), "Buffer"))
    return true;
  return /^(?:node:)?(?:path|crypto|os|uuid|nanoid)$/.test(importedFrom(call) ?? "");
}

/** Whether a call's result is kept in a variable that one of some effects goes on to change. */
export function loadsWhatIsChanged(call: Node, effects: readonly Node[]): boolean {
  const holder = call.parent?.type === "AwaitExpression" ? call.parent.parent : call.parent;
  const variable = holder?.type === "VariableDeclarator" && variableOf(holder.id);
  return !!variable && effects.map(changedBy).some((changed) => changed && variableOf(changed) === variable);
}
