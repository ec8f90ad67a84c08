// Whether wrapping a handler is visibly right.
import { repliesOf } from "../results/replies.ts";
import { returnSitesOf } from "../results/return-sites.ts";
import { keyOf, propertyOf } from "../syntax/expressions.ts";
import { isFunction, type FunctionNode } from "../syntax/functions.ts";
import type { Node } from "../syntax/tree.ts";
import { valuesOf } from "../values/expressions.ts";
import { valuesInLoop } from "../values/loops.ts";
import { isObjectLiteral } from "../values/value.ts";
import { mayBeMissing } from "./handler-argument.ts";
import type { Registration } from "./registration.ts";
import { expressionIn } from "./registrations.ts";

/** Whether `harden` might be given something other than the handler. Then no edit is offered. */
export function isInDoubt({ isUnsure, isOptional = false, holder, key }: Registration): boolean {
  if (!key) return !!isUnsure || mayBeMissing(expressionIn(holder), isOptional);
  const objects = [...valuesInLoop(holder), ...valuesOf(holder)].flatMap((value) =>
    value.kind === "node" && value.node.type === "ObjectExpression" ? [value.node] : [],
  );
  return objects.some((object) => {
    const handler = propertyOf(object, key)?.value;
    return handler ? mayBeMissing(handler, isOptional) : isOptional || object.properties.every(keyOf);
  });
}

/** Whether the edit can be made without asking. */
export function isCertain(registration: Registration, [handler]: readonly FunctionNode[]): boolean {
  const { isGuess, isShared, key, holder } = registration;
  if (isShared) return false;
  // A copy of an instance would lose the methods on its prototype.
  if (key) return !isGuess && isAlwaysObjectLiteral(holder);
  // What only looks like a server may be a facade, whose handlers return something else.
  if (!isGuess) return true;
  return handler
    ? returnsToolResult(handler)
    : valuesInLoop(holder).some((value) => value.kind === "node" && returnsToolResult(value.node));
}

const returnsToolResult = (fn: Node): boolean =>
  isFunction(fn) && returnSitesOf(fn).some(({ node }) => repliesOf(node).some(Boolean));

function isAlwaysObjectLiteral(node: Node): boolean {
  const items = valuesInLoop(node);
  if (items.length > 0) return items.every(isObjectLiteral);
  // A parameter's values include the parameter itself, for unseen callers. Those are taken to be like the rest.
  const seen = valuesOf(node).filter((value) => value.kind !== "node" || value.node.type !== "Identifier");
  return seen.length > 0 && seen.every(isObjectLiteral);
}
