import type * as Ast from "yuku";
import type { Check, CheckOptions, Finding, Fix } from "../check.ts";
import { combineFixes } from "../edits/fixes.ts";
import type { Registration } from "../mcp/registration.ts";
import { expressionIn, handlerValuesOf, mayRegister, registrationsOf } from "../mcp/registrations.ts";
import { mayMakeServer, serversOf, type ServerSite } from "../mcp/servers.ts";
import { wrapHandler } from "../mcp/wrap-handler.ts";
import { isServerHardened, wrapServer } from "../mcp/wrap-server.ts";
import { coversItself, routesFor } from "../results/caught-errors.ts";
import { handlerFunctionsOf } from "../results/handler-functions.ts";
import { repliesOf } from "../results/replies.ts";
import { returnSitesOf } from "../results/return-sites.ts";
import { isTypeScript } from "../source-file.ts";
import { assignedTo, variableOf, writesOf } from "../syntax/bindings.ts";
import { calleeNameOf, keyOf, stringOf, unwrap } from "../syntax/expressions.ts";
import { isFunction, ownNodesOf, type FunctionNode } from "../syntax/functions.ts";
import { fileOf, textOf, type Node } from "../syntax/tree.ts";
import { isRuntime, isRuntimeCall, valuesOf } from "../values/expressions.ts";
import { valuesInLoop } from "../values/loops.ts";
import { isObjectLiteral } from "../values/value.ts";

type MessageId = "handler" | "untyped" | "server" | "wrap";

export const requireRecovery: Check<MessageId> = {
  name: "require-recovery",
  description: "Require every tool handler to recover from failure",
  messages: {
    handler:
      "{{subject}} has no recovery: when it throws or hangs, the model gets raw error text or no reply, and nothing is logged. Wrap it: harden(name, handler).",
    untyped:
      "{{subject}} has no recovery, and TypeScript cannot infer its parameters inside harden(). Give them types, then run the fix again.",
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
  if (needsParameterTypes(registration)) return { ...finding, messageId: "untyped" };
  const edits = wrapHandler(registration);
  if (!edits) return finding;
  const ownFunctions = functions.filter((fn) => fileOf(fn) === fileOf(registration.holder));
  const fix: Fix = combineFixes([{ edits, imports: ["harden"] }, ...ownFunctions.flatMap(routesFor)]);
  return isCertain(registration, functions)
    ? { ...finding, fix }
    : { ...finding, suggestion: { ...fix, messageId: "wrap" } };
}

function needsParameterTypes({ misleadsInference, holder }: Registration): boolean {
  if (!misleadsInference || holder.type !== "Property" || !isTypeScript(fileOf(holder).path)) return false;
  const handler = unwrap(holder.value);
  return (
    isFunction(handler) && handler.params.some((each) => !("typeAnnotation" in each && each.typeAnnotation))
  );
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
  const { holder } = registration;
  if (holder.type === "MethodDefinition") {
    return holder.parent.body.some(
      (member) =>
        member.type === "StaticBlock" &&
        ownNodesOf(member).some(
          (node) =>
            node.type === "AssignmentExpression" &&
            keyOf(node.left) === keyOf(holder) &&
            isWrapper(node.right, wrappers),
        ),
    );
  }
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

function isCertain({ isGuess, key, holder }: Registration, [handler]: readonly FunctionNode[]): boolean {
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
  // A parameter stands in its own list for callers in other files, which the ones in sight speak for.
  const seen = valuesOf(node).filter((value) => value.kind !== "node" || value.node.type !== "Identifier");
  return seen.length > 0 && seen.every(isObjectLiteral);
}
