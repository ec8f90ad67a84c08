// What the author already does about a lost connection, and what is left to go wrong.
import { calleeNameOf, isLiteral, isNullish, stringOf, unwrap } from "../syntax/expressions.ts";
import { canComplete, enclosingFunctionOf, isFunction, returnedBy } from "../syntax/functions.ts";
import { ancestorsOf, contains, fileOf, nodesOf, walk, type Node } from "../syntax/tree.ts";
import { functionOf, valuesOf } from "../values/expressions.ts";
import { membersOf } from "../values/members.ts";
import { earlyAssignmentOf, isFailureHandler } from "./lifetime.ts";
import { CLOSES } from "./shapes.ts";
import { callsNamed, listenersOf, type Usage } from "./usage.ts";

export type Fate = "crashes" | "staysDead" | "staysSet";

/** What a dropped connection does to this client, if anything bad. */
export function fateOf(usage: Usage): Fate | undefined {
  const { shape } = usage;
  const errorListeners = listenersOf(usage, /^error$/);
  if (shape.crashes && errorListeners.length === 0) return "crashes";
  // Stopping on purpose is loud, and is the author's choice.
  if (errorListeners.some((listener) => codeRunBy(listener).some(stopsProcess))) return undefined;
  if (shape.heals === "pool") {
    const checksOut = usage.escapes || callsNamed(usage, /^connect$/).length > 0;
    const onCheckOut = listenersOf(usage, /^(?:connect|acquire)$/).flatMap(codeRunBy);
    return checksOut && !onCheckOut.some((node) => stringOf(node) === "error") ? "crashes" : undefined;
  }
  if (hasOwnReconnect(usage)) return undefined;
  if (shape.heals === "never") return "staysDead";
  if (shape.heals === "strategy") return mayGiveUp(usage) ? "staysDead" : undefined;
  if (earlyAssignmentOf(usage)) return "staysSet";
  // With no `connect()`, the first connect happens inside a tool call.
  const isConnectedSomewhere = shape.isAsync || usage.escapes || callsNamed(usage, /^connect$/).length > 0;
  return isConnectedSomewhere ? undefined : "staysSet";
}

/** Whether a listener, a catch block or a health check leads to a new connection. */
function hasOwnReconnect(usage: Usage): boolean {
  const probes = usage.members.filter(({ name }) =>
    /^(?:isOpen|isReady|status|readyState|state|ping|_\w+)$/.test(name),
  );
  return (
    listenersOf(usage, /^(?:error|end|close)$/).some((listener) => renews(listener, usage)) ||
    reconnectsInCatch(usage) ||
    probes.some(({ node }) => isHealthCheck(node, opensOf(usage)))
  );
}

export function reconnectsInCatch(usage: Usage): boolean {
  const requests = usage.members.filter(({ name, call }) => call && name !== "connect" && !CLOSES.test(name));
  return nodesOf(fileOf(usage.site), "TryStatement").some(
    ({ block, handler }) =>
      handler &&
      !contains(block, usage.site) &&
      requests.some(({ node }) => contains(block, node)) &&
      renews(handler, usage),
  );
}

const opensOf = (usage: Usage): Node[] => [usage.site, ...callsNamed(usage, /^connect$/)];

/** Whether some code opens the client again, or empties its holder so that the next call does. */
function renews(code: Node, usage: Usage): boolean {
  const renewals = [
    ...opensOf(usage),
    ...usage.holders.flatMap(({ writes, isShared }) => (isShared ? writes : [])),
  ];
  return codeRunBy(code).some((node) => renewals.includes(node));
}

/** A look at the client's state, ahead of code that opens it. */
function isHealthCheck(probe: Node, opens: readonly Node[]): boolean {
  const fn = enclosingFunctionOf(probe);
  if (
    !fn ||
    opens.some(
      (open) => enclosingFunctionOf(open) === fn && open.range[1] <= probe.range[0] && !isInHandler(open),
    )
  )
    return false;
  return codeRunBy(fn).some((node) => opens.includes(node));
}

const isInHandler = (node: Node): boolean => [...ancestorsOf(node)].some(isFailureHandler);

/** The nodes of `root`, and of the project's functions that it names, such as in `setTimeout(connect)`. */
function codeRunBy(root: Node): Node[] {
  const nodes: Node[] = [];
  const roots = new Set([root]);
  for (const each of roots) {
    walk(each, (node) => {
      nodes.push(node);
      const named =
        node === root ? [node] : node.type === "CallExpression" ? [node.callee, ...node.arguments] : [];
      for (const fn of named.map(functionOf)) if (fn && fileOf(fn) === fileOf(root)) roots.add(fn);
    });
  }
  return nodes;
}

function stopsProcess(node: Node): boolean {
  return node.type === "CallExpression" && /^(?:exit|fatal)$/.test(calleeNameOf(node) ?? "");
}

/** A strategy goes on for as long as it returns a number. One that cannot be read may stop. */
function mayGiveUp({ site, shape }: Usage): boolean {
  const options = "arguments" in site ? site.arguments.flatMap((argument) => valuesOf(argument)) : [];
  const strategies = (shape.strategy ?? []).reduce(membersOf, options);
  return strategies.some((value) => {
    if (value.kind !== "node") return true;
    if (!isFunction(value.node)) return isLiteral(value.node, false) || isLiteral(value.node, null);
    const fallsOff = value.node.body.type === "BlockStatement" && canComplete(value.node.body);
    return fallsOff || !returnedBy(value.node).every(isDelay);
  });
}

function isDelay(expression: Node): boolean {
  const node = unwrap(expression);
  if (node.type === "ConditionalExpression") return isDelay(node.consequent) && isDelay(node.alternate);
  return !(
    node.type === "NewExpression" ||
    isNullish(node) ||
    isLiteral(node, false) ||
    isSecondParameter(node)
  );
}

/** node-redis passes the error second, and returning it gives up. */
function isSecondParameter(node: Node): boolean {
  const parameter = enclosingFunctionOf(node)?.params[1];
  return node.type === "Identifier" && parameter?.type === "Identifier" && parameter.name === node.name;
}
