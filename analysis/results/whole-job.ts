// Whether a write is all that a tool does. Only then is it certain that its failure is the call's.
import { callsInProgram } from "../mcp/passed-values.ts";
import { isConditional } from "../startup/order.ts";
import { definitionOf, isGlobal } from "../syntax/bindings.ts";
import { rootOf } from "../syntax/calls.ts";
import { calleeNameOf, unwrap } from "../syntax/expressions.ts";
import { enclosingFunctionOf, ownNodesOf, type FunctionNode } from "../syntax/functions.ts";
import { ancestorsOf, contains, textOf, type Node } from "../syntax/tree.ts";
import type { Attempt } from "./attempts.ts";
import { changedBy, effectsIn, makesIdOrPath, otherEffectsOf } from "./effects.ts";
import { purposeOf, type ReturnSite } from "./return-sites.ts";
import { partsBehind } from "./sources.ts";
import type { Text } from "./texts.ts";
import { isAction } from "./work.ts";

export function isWholeJob(site: ReturnSite, attempt: Attempt, text: Text): boolean {
  return hasOneStep(attempt) && !carriesResult(site, text) && !followsCallersWork(site.fn);
}

/** A reply with something that the tool worked out is of use even when the write fails. */
export function carriesResult({ node, fn }: ReturnSite, { holes }: Text): boolean {
  const isArithmetic = (part: Node): boolean =>
    part.type === "BinaryExpression" && !/["'`]/.test(textOf(part));
  const isWork = (part: Node): boolean => isAction(part) && !makesIdOrPath(part);
  return partsBehind(node, fn).some(isArithmetic) || holes.some((hole) => partsBehind(hole, fn).some(isWork));
}

/** As in `await db.insert(note); return confirm(note)`, where `confirm` holds the catch. */
function followsCallersWork(helper: FunctionNode): boolean {
  return callsInProgram(helper).some((call) => {
    const fn = enclosingFunctionOf(call);
    return !!fn && otherEffectsOf({ node: call, fn }, call.callee).some((effect) => effect !== call);
  });
}

function nameOfStep(step: Node): string {
  const call = unwrap(step);
  return (call.type === "CallExpression" && calleeNameOf(call)) || "";
}

/** Making a folder or a connection is of no use to the caller without the write that follows. */
export const onlyPrepares = (step: Node): boolean =>
  /^(?:mkdir|ensureDir|connect|prepare)(?:Sync)?$/.test(nameOfStep(step));

export const onlyReads = (step: Node): boolean =>
  /^(?:read|load|get|find|exists)(?!.*(?:Or|And)[A-Z])/.test(nameOfStep(step));

const runsSeveral = (node: Node): boolean =>
  /^(?:For|While|DoWhile)/.test(node.type) ||
  (node.type === "CallExpression" && (isGlobal(rootOf(node), "Promise") || calleeNameOf(node) === "then"));

/** With a second step, the write may have been made by the time that something fails. */
function hasOneStep({ code }: Attempt): boolean {
  if (ownNodesOf(code).some(runsSeveral)) return false;
  const effects = effectsIn(code).filter((effect) => !isThrown(effect) && !changesOwnCopy(effect, code));
  // `db.table("notes").insert(toRow(note))` is one step.
  const isPartOfAnother = (effect: Node): boolean =>
    effect.parent?.type !== "AwaitExpression" &&
    effects.some((other) => other !== effect && contains(other, effect));
  const steps = effects.filter((effect) => !isPartOfAnother(effect)).sort((a, b) => a.end - b.end);
  const write = steps.pop();
  // A step that the tool can go without, as in `hook?.send()`, is not its job.
  if (!write || write.type === "ChainExpression" || (write !== code && isConditional(write, code)))
    return false;
  return steps.every((step) => onlyPrepares(step) || onlyReads(step));
}

const isThrown = (node: Node): boolean =>
  [...ancestorsOf(node)].find(({ type }) => type.endsWith("Statement"))?.type === "ThrowStatement";

function changesOwnCopy(effect: Node, code: Node): boolean {
  const changed = changedBy(effect);
  const definition = changed && definitionOf(changed);
  return !!definition && contains(code, definition.node);
}

/** These words only ever hold an edit back. */
const EXTRAS =
  /\b(?:cache|metric|telemetry|analytics|track(?:ing)?\b|audit|stats|usage|optional|best.effort|non.?(?:fatal|critical))/g;

/** Whether a statement speaks of a cache, a metric or the like, and the tool's name and reply do not. */
export function isNamedAsExtra(site: ReturnSite, statement: Node, { words }: Text): boolean {
  const job = `${purposeOf(site)} ${words}`.toLowerCase();
  const spoken = textOf(statement).replace(/_|(?<=[a-z])(?=[A-Z])/g, " ");
  return (spoken.toLowerCase().match(EXTRAS) ?? []).some((word) => !job.includes(word));
}
