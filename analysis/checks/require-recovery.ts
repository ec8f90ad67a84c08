import type * as Ast from "yuku";
import type { Check, CheckOptions, Finding, Fix } from "../check.ts";
import { combineFixes } from "../edits/fixes.ts";
import { isCertain, isInDoubt } from "../mcp/doubts.ts";
import type { Registration } from "../mcp/registration.ts";
import { expressionIn, handlerValuesOf, mayRegister, registrationsOf } from "../mcp/registrations.ts";
import { mayMakeServer, serversOf, type ServerSite } from "../mcp/servers.ts";
import { losesTypes, wrapHandler } from "../mcp/wrap-handler.ts";
import { isServerHardened, wrapServer } from "../mcp/wrap-server.ts";
import { coversItself, routesFor } from "../results/caught-errors.ts";
import { handlerFunctionsOf } from "../results/handler-functions.ts";
import { returnSitesOf } from "../results/return-sites.ts";
import { assignedTo, assignmentTo, readsOf, variableOf, writesOf } from "../syntax/bindings.ts";
import { calleeNameOf, isNullish, keyOf, stringOf, unwrap } from "../syntax/expressions.ts";
import { ownNodesOf, type FunctionNode } from "../syntax/functions.ts";
import { fileOf, textOf, type Node } from "../syntax/tree.ts";
import { isRuntime, isRuntimeCall } from "../values/expressions.ts";

type MessageId = "handler" | "untyped" | "unsure" | "server" | "wrap";

export const requireRecovery: Check<MessageId> = {
  name: "require-recovery",
  description: "Require every tool handler to recover from failure",
  messages: {
    handler:
      "{{subject}} has no recovery: when it throws or hangs, the model gets raw error text or no reply, and nothing is logged. Wrap it: harden(name, handler).",
    untyped:
      "{{subject}} has no recovery, and TypeScript cannot infer its parameters inside harden(). Give them types, then run the fix again.",
    unsure:
      "{{subject}} has no recovery, and it is not clear which argument it is, or that it is always a function. Wrap the function itself: harden(name, handler).",
    server:
      "This server is not hardened: calls that the SDK rejects and replies that cannot be sent go unexplained and unlogged. Wrap it: hardenServer(server).",
    wrap: "Wrap the handler in harden().",
  },
  mayApply: (file) => mayRegister(file) || mayMakeServer(file),
  run(file, options) {
    // One definition can be registered in several places.
    const registrations = new Map(
      registrationsOf(file)
        .toReversed()
        .map((found) => [found.holder, found]),
    );
    return [
      ...[...registrations.values()].flatMap((registration) => checkHandler(registration, options) ?? []),
      ...(options.strict ? serversOf(file).filter((site) => !isServerHardened(site)) : []).map(reportServer),
    ];
  },
};

function checkHandler(
  registration: Registration,
  { strict, wrappers }: CheckOptions,
): Finding<MessageId> | undefined {
  if (isWrapped(registration, wrappers)) return undefined;
  const functions = handlerFunctionsOf(handlerValuesOf(registration));
  if (!strict && recoversByItself(functions)) return undefined;

  const name = stringOf(registration.name);
  const subject = name === undefined ? "This tool handler" : `The handler of ${JSON.stringify(name)}`;
  const finding = { range: headOf(registration.at), messageId: "handler", data: { subject } } as const;
  if (isInDoubt(registration)) return { ...finding, messageId: "unsure" };
  const edits = wrapHandler(registration);
  if (!edits) return losesTypes(registration) ? { ...finding, messageId: "untyped" } : finding;
  const ownFunctions = functions.filter((fn) => fileOf(fn) === fileOf(registration.holder));
  const fix: Fix = combineFixes([{ edits, imports: ["harden"] }, ...ownFunctions.flatMap(routesFor)]);
  return isCertain(registration, functions)
    ? { ...finding, fix }
    : { ...finding, suggestion: { ...fix, messageId: "wrap" } };
}

function reportServer(site: ServerSite): Finding<MessageId> {
  const edits = wrapServer(site);
  const at = site.type === "NewExpression" ? site.callee : (site.params[0] ?? site);
  return {
    range: headOf(at),
    messageId: "server",
    ...(edits && { fix: { edits, imports: ["hardenServer"] } }),
  };
}

/** The first line of a node, so that an editor does not underline a whole function. */
function headOf(node: Node): Finding["range"] {
  const { start, end } = node;
  const length = fileOf(node)
    .text.slice(start, end)
    .search(/[\r\n]/);
  return [start, length < 0 ? end : start + length];
}

function isWrapped(registration: Registration, wrappers: readonly string[]): boolean {
  const { holder, tool } = registration;
  const replacesHandler = (node: Node | undefined): boolean =>
    node?.type === "AssignmentExpression" &&
    keyOf(node.left) === keyOf(holder) &&
    isWrapper(node.right, wrappers);
  if (holder.type === "MethodDefinition") {
    return holder.parent.body.some(
      (each) => each.type === "StaticBlock" && ownNodesOf(each).some(replacesHandler),
    );
  }
  const variable = tool && variableOf(tool.id);
  if (variable && readsOf(variable).some(({ parent }) => replacesHandler(assignmentTo(parent)))) return true;
  const values = handlerValuesOf(registration);
  if (values.length > 0 && values.every((value) => isRuntime(value, "harden.()"))) return true;
  return isWrapper(expressionIn(holder), wrappers);
}

/** A call of `harden` or of a team's own wrapper, perhaps inside further middleware or behind a constant. */
function isWrapper(expression: Node, wrappers: readonly string[], depth = 0): boolean {
  const node = unwrap(expression);
  const isInner = (inner: Node | undefined): boolean =>
    !!inner && depth < 4 && isWrapper(inner, wrappers, depth + 1);
  if (node.type === "Identifier") {
    const variable = variableOf(node);
    const writes = variable ? writesOf(variable) : [];
    return writes.length > 0 && writes.map(assignedTo).every(isInner);
  }
  if (node.type === "LogicalExpression")
    return isInner(node.right) && (node.operator === "&&" || isInner(node.left));
  if (node.type === "ConditionalExpression")
    return [node.consequent, node.alternate].every((arm) => isNullish(arm) || isInner(arm));
  if (node.type !== "CallExpression") return false;
  return (
    wrappers.some((name) => isCallOf(node, name)) ||
    isRuntimeCall(node, "harden") ||
    node.arguments.some(isInner)
  );
}

/** `guard` names `guard(…)` and any `x.guard(…)`. `team.guard` names only that one, wherever `team` is kept. */
function isCallOf(call: Ast.CallExpression, name: string): boolean {
  if (!name.includes(".")) return calleeNameOf(call) === name;
  return `.${textOf(call.callee).replace(/[\s?!]/g, "")}`.endsWith(`.${name}`);
}

/** The handler's own catch, or that of the one function to which it hands all of its work. */
function recoversByItself([handler, next, ...others]: readonly FunctionNode[]): boolean {
  if (!handler) return false;
  const onlyDelegates = handler.body.type !== "BlockStatement" || handler.body.body.length === 1;
  return (
    coversItself(handler) ||
    (onlyDelegates && !!next && returnSitesOf(handler).length === 1 && recoversByItself([next, ...others]))
  );
}
