// Which argument of a registering call is the handler, and whether it is surely a function.
import type * as Ast from "yuku";
import { isTypeScript } from "../source-file.ts";
import { assignedValuesOf, definitionOf, variableOf } from "../syntax/bindings.ts";
import { isNullish, lastNameOf, unwrap } from "../syntax/expressions.ts";
import { isFunction, returnedBy } from "../syntax/functions.ts";
import { fileOf, type Node } from "../syntax/tree.ts";
import { functionOf, isRuntime, valuesOf } from "../values/expressions.ts";
import { valuesInLoop } from "../values/loops.ts";
import type { Value } from "../values/value.ts";

/** "either" is visibly a function on some paths only, or visibly missing on some. */
type Nature = "function" | "data" | "either" | "unknown";

const DATA = /^(?:Literal|TemplateLiteral|(?:Object|Array|Unary|Binary)Expression)$/;
const MAX_DEPTH = 4;

function together(natures: readonly Nature[]): Nature {
  const [first = "unknown", ...others] = new Set(natures);
  if (others.length === 0) return first;
  return natures.includes("data") || natures.includes("either") ? "either" : "unknown";
}

function natureOfValue(value: Value): Nature {
  if (value.kind !== "node") return isRuntime(value, "harden.()") ? "function" : "unknown";
  if (isFunction(value.node)) return "function";
  return DATA.test(value.node.type) || isNullish(value.node) ? "data" : "unknown";
}

/** `valuesOf` leaves out `undefined` and `false`, which matter most here, so branches are followed first. */
export function natureOf(expression: Node, depth = 0): Nature {
  const node = unwrap(expression);
  const ofAll = (nodes: readonly Node[]): Nature => together(nodes.map((each) => natureOf(each, depth + 1)));
  if (node.type === "ConditionalExpression") return ofAll([node.consequent, node.alternate]);
  if (node.type === "LogicalExpression") {
    const right = ofAll([node.right]);
    return together([node.operator === "&&" ? "data" : right === "data" ? "unknown" : right, right]);
  }
  if (depth < MAX_DEPTH) {
    const definition = definitionOf(node);
    const variable = definition?.kind === "variable" && variableOf(node);
    const assigned = variable ? assignedValuesOf(variable) : [];
    if (assigned.length === 1) return ofAll(assigned);
    const called = node.type === "CallExpression" && functionOf(node.callee);
    if (called && !called.async) return ofAll(returnedBy(called));
  }
  const items = valuesInLoop(node);
  return together((items.length > 0 ? items : valuesOf(node)).map(natureOfValue));
}

/** `harden` throws at start-up when it gets no function. Where the handler is optional, an unknown value may be none. */
export function mayBeMissing(handler: Node, isOptional: boolean): boolean {
  const nature = natureOf(handler);
  if (nature !== "unknown") return nature !== "function";
  const node = unwrap(handler);
  const isOptionalChain = node.type === "MemberExpression" && node.optional;
  return isOptionalChain || (isOptional && node.type !== "CallExpression");
}

export interface HandlerArgument {
  readonly node: Node;
  /** Another argument may be the handler. */
  readonly isUnsure: boolean;
}

/**
 * `index` is the handler's place in a signature that has only one. Otherwise the first function after the
 * name is the handler, as the SDK's `tool` has it: whatever follows is ignored.
 */
export function handlerArgumentOf(call: Ast.CallExpression, index?: number): HandlerArgument | undefined {
  const args: Node[] = call.arguments;
  const isSpread = ({ type }: Node): boolean => type === "SpreadElement";
  const fixed = index === undefined || args.slice(0, index + 1).some(isSpread) ? undefined : args[index];
  const candidates = (fixed ? [fixed] : args.slice(1)).filter((each) => natureOf(each) !== "data");
  const visible = candidates.find((each) => natureOf(each) === "function");
  // The compiler allows nothing after the handler, unless the method has been cast.
  const isChecked =
    isTypeScript(fileOf(call).path) &&
    unwrap(call.callee) === call.callee &&
    valuesOf(call.callee).every(({ kind }) => kind === "external");
  const node =
    visible ?? (isChecked ? undefined : candidates.findLast(isNamedAsHandler)) ?? candidates.at(-1);
  if (!node || isSpread(node)) return undefined;
  if (visible || candidates.length === 1) return { node, isUnsure: false };
  const isEvident = isChecked || isNamedAsHandler(node);
  return { node, isUnsure: !isEvident || node !== args.at(-1) };
}

const HANDLER_NAME = /(?:handlers?|callback|^cb|fn|func|execute|^run|^handle\w*)$/i;

/** Where no argument can be followed to a function, its name picks the likeliest. */
function isNamedAsHandler(argument: Node): boolean {
  const node = unwrap(argument);
  if (isFunction(node) || HANDLER_NAME.test(lastNameOf(node) ?? "")) return true;
  if (node.type === "MemberExpression")
    return (node.computed || lastNameOf(node) === "bind") && isNamedAsHandler(node.object);
  return node.type === "CallExpression" && [node.callee, ...node.arguments].some(isNamedAsHandler);
}
