// Statements that set a server up, and can run again for each session.
import { variableOf, writesOf, type Variable } from "../syntax/bindings.ts";
import { isCall } from "../syntax/calls.ts";
import { calleeNameOf, unwrap } from "../syntax/expressions.ts";
import { isFunction, ownNodesOf } from "../syntax/functions.ts";
import type { Node } from "../syntax/tree.ts";
import { functionOf, isExternal, isRuntimeCall } from "../values/expressions.ts";

const REGISTERS =
  /^(?:tool|prompt|resource|register(?:Tool|Prompt|Resource|Capabilities)|setRequestHandler)$/;
const MAX_HELPERS = 3;

/** Whether a statement only registers something on the server, itself or through a helper, and makes no state. */
export function onlyRegisters(statement: Node, server: Variable, depth = 0): boolean {
  const call = statement.type === "ExpressionStatement" ? statement.expression : undefined;
  if (call?.type !== "CallExpression") return false;
  const isServer = (node: Node): boolean => variableOf(unwrap(node)) === server;
  if (!ownNodesOf(call).every((node) => node === call || isRepeatable(node))) return false;
  if (call.callee.type === "MemberExpression" && isServer(call.callee.object))
    return REGISTERS.test(calleeNameOf(call) ?? "");

  const helper = depth < MAX_HELPERS ? functionOf(call.callee) : undefined;
  if (helper?.body.type !== "BlockStatement" || helper.async) return false;
  // An object that is made in the call or as a default, or a parameter that changes, would be one session's state.
  const isShared = ({ type }: Node): boolean => type === "Identifier" || type === "Literal";
  const parameters = helper.params.map(variableOf);
  if (!call.arguments.every(isShared) || !parameters.every((each) => each && !isReassigned(each)))
    return false;
  const parameter = parameters[call.arguments.findIndex(isServer)];
  return !!parameter && helper.body.body.every((each) => onlyRegisters(each, parameter, depth + 1));
}

/** Whether running a piece of the set-up again, and later, gives the same. A call may make a cache or a lock. */
export function isRepeatable(node: Node): boolean {
  if (isFunction(node)) return true;
  if (isCall(node)) {
    const isWrapper = isRuntimeCall(node, "harden") || isRuntimeCall(node, "hardenServer");
    return (
      isWrapper || isExternal(node.callee, /^zod(?:\/|$)/, /./) || calleeNameOf(node) === "ResourceTemplate"
    );
  }
  const variable = variableOf(node);
  if (variable && isReassigned(variable)) return false;
  return !/^(?:Await|Assignment|Update|This|TaggedTemplate)Expression$/.test(node.type);
}

const isReassigned = (variable: Variable): boolean =>
  writesOf(variable).some((write) => !variable.declarations.some((name) => name === write));
