// What else a handler does, beside one statement.
import { memoized } from "../maps.ts";
import { isLogging } from "../startup/harmless.ts";
import { isGlobal, variableOf } from "../syntax/bindings.ts";
import { importedFrom, isCall, rootOf, type Call } from "../syntax/calls.ts";
import { calleeNameOf } from "../syntax/expressions.ts";
import { ownNodesOf } from "../syntax/functions.ts";
import { ancestorsOf, contains, type Node } from "../syntax/tree.ts";
import { functionOf } from "../values/expressions.ts";
import type { ReturnSite } from "./return-sites.ts";
import { isAction, isChosenByName } from "./work.ts";

const CHANGES_MEMORY = /^(?:push|unshift|splice|set|add|delete)$/;

/** The first name in what an assignment, or a call such as `list.push(…)`, changes. */
export function changedBy(node: Node): Node | undefined {
  if (node.type === "AssignmentExpression") return rootOf(node.left);
  if (node.type === "UpdateExpression" || (node.type === "UnaryExpression" && node.operator === "delete"))
    return rootOf(node.argument);
  if (node.type === "CallExpression" && calleeNameOf(node) === "assign" && isGlobal(rootOf(node), "Object"))
    return node.arguments[0]?.type === "ObjectExpression" ? undefined : rootOf(node.arguments[0] ?? node);
  const isChange =
    node.type === "CallExpression" &&
    node.callee.type === "MemberExpression" &&
    node.parent.type === "ExpressionStatement" &&
    CHANGES_MEMORY.test(calleeNameOf(node) ?? "");
  return isChange ? rootOf(node) : undefined;
}

/** The calls and changes that a tool makes on its way to a site, outside one statement. */
export function otherEffectsOf({ node, fn }: Pick<ReturnSite, "node" | "fn">, statement: Node): Node[] {
  const isTool = (around: Node): boolean =>
    around === fn.body || around.type === "SwitchCase" || isChosenByName(around);
  const tool = [...ancestorsOf(node)].find(isTool) ?? fn.body;
  return effectsIn(tool).filter((effect) => effect.end <= node.end && !contains(statement, effect));
}

export const effectsIn = memoized((code: Node): Node[] =>
  ownNodesOf(code).filter((node) => {
    if (node.parent?.type === "AwaitExpression") return true;
    if (changedBy(node)) return true;
    if (!isCall(node) || onlyComputes(node)) return false;
    // A call whose value is dropped is there for its effect, whatever its name.
    return node.parent.type === "ExpressionStatement"
      ? !writesLogLine(node)
      : isAction(node) && !isInReply(node);
  }),
);

const isInReply = (node: Node): boolean =>
  [...ancestorsOf(node)].find(({ type }) => type.endsWith("Statement"))?.type === "ReturnStatement";

const writesLogLine = (call: Call): boolean =>
  isLogging(call.callee) && !/^set/.test(calleeNameOf(call) ?? "");

export const makesIdOrPath = (call: Call): boolean =>
  /^(?:parse|safeParse|randomUUID)$/.test(calleeNameOf(call) ?? "") ||
  /^(?:node:)?(?:path|os|uuid|nanoid)$/.test(importedFrom(call) ?? "");

function onlyComputes(call: Call): boolean {
  if (makesIdOrPath(call) || isGlobal(rootOf(call), "Buffer")) return true;
  if (/^(?:node:)?crypto$/.test(importedFrom(call) ?? "")) return true;
  const helper = functionOf(call.callee);
  const acts = (node: Node): boolean =>
    isAction(node) || !!changedBy(node) || /^(?:AwaitExpression|ExpressionStatement)$/.test(node.type);
  return !!helper && !ownNodesOf(helper.body).some(acts);
}

/** Whether a call's result is kept in a variable that one of some effects goes on to change. */
export function loadsWhatIsChanged(call: Node, effects: readonly Node[]): boolean {
  const holder = call.parent?.type === "AwaitExpression" ? call.parent.parent : call.parent;
  const variable = holder?.type === "VariableDeclarator" && variableOf(holder.id);
  return !!variable && effects.map(changedBy).some((changed) => changed && variableOf(changed) === variable);
}
