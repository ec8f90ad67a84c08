// What the author already does about a lost connection, and what is left to go wrong.
import { isGlobal } from "../syntax/bindings.ts";
import { isLiteral, isNullish, stringOf, unwrap } from "../syntax/expressions.ts";
import {
  canComplete,
  enclosingFunctionOf,
  isFunction,
  ownNodesOf,
  returnedBy,
  type FunctionNode,
} from "../syntax/functions.ts";
import { ancestorsOf, contains, fileOf, nodesOf, type Node } from "../syntax/tree.ts";
import { valuesOf } from "../values/expressions.ts";
import { membersOf } from "../values/members.ts";
import { holderOf } from "./holders.ts";
import { codeRunBy, stopsProcess } from "./reach.ts";
import { CLOSES } from "./shapes.ts";
import { earlyAssignmentOf, isFailureHandler } from "./singletons.ts";
import { swallowsFailures } from "./swallowing.ts";
import { callsNamed, listenersOf, type Usage } from "./usage.ts";

export type Fate = "crashes" | "staysDead" | "staysSet" | "hidesOutage";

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
    if (shape.crashes && checksOut && !onCheckOut.some((node) => stringOf(node) === "error"))
      return "crashes";
    return swallowsFailures(usage) ? "hidesOutage" : undefined;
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
export function hasOwnReconnect(
  usage: Usage,
  // A single connection refuses a second `connect()`.
  opens = usage.shape.heals === "never" ? [usage.site] : opensOf(usage),
): boolean {
  return (
    lossListenersOf(usage).some((listener) => renews(listener, usage, opens)) ||
    reconnectsInCatch(usage, opens) ||
    (probesOf(usage).some((probe) => isHealthCheck(probe, opens)) && !gateOf(usage))
  );
}

/** Code of the author's that would keep every request from a lost client, and with it any reconnect. */
export function deadEndOf(usage: Usage): Node | undefined {
  if (!mayStayDown(usage) || hasOwnReconnect(usage)) return undefined;
  const onLoss = lossListenersOf(usage).flatMap(codeRunBy);
  return gateOf(usage) ?? callsNamed(usage, CLOSES).find((close) => onLoss.includes(close));
}

/** Whether, left to itself, it may never connect again. */
function mayStayDown(usage: Usage): boolean {
  return usage.shape.heals === "never" || (usage.shape.heals === "strategy" && mayGiveUp(usage));
}

const lossListenersOf = (usage: Usage): Node[] =>
  listenersOf(usage, /^(?:error|end|close|disconnect|disconnected)$/);

/** Each look at the client's state, or test of a flag such as `connected` that a listener lowers. */
function probesOf(usage: Usage): Node[] {
  const states = usage.members.filter(
    ({ name, call }) =>
      /^(?:is(?:Open|Ready|Connected|Healthy)|readyState|state|ping|noop|connected|usable|authenticated|closed|destroyed|writable|_\w+)$/.test(
        name,
      ) ||
      // imapflow's `status` is a request.
      (name === "status" && !call),
  );
  const flags = lossListenersOf(usage)
    .flatMap(codeRunBy)
    .flatMap((node) =>
      node.type === "AssignmentExpression" && isLiteral(node.right, false)
        ? (holderOf(unwrap(node.left))?.reads.filter(ifAround) ?? [])
        : [],
    );
  return [...states.map(({ node }) => node), ...flags];
}

function ifAround(probe: Node): Node | undefined {
  return [...ancestorsOf(probe)].find((node) => node.type === "IfStatement" && contains(node.test, probe));
}

/** A probe that turns requests away, in code that neither opens the client nor closes it. */
function gateOf(usage: Usage): Node | undefined {
  const managing = [...opensOf(usage), ...callsNamed(usage, CLOSES)];
  const reads = usage.holders.flatMap((holder) => holder.reads);
  return probesOf(usage).find((probe) => {
    const [test, fn] = [ifAround(probe), callerAround(probe)];
    if (!test || !fn || codeRunBy(fn).some((node) => managing.includes(node))) return false;
    return (
      ownNodesOf(test).some(({ type }) => type === "ThrowStatement") ||
      reads.some((read) => contains(fn, read) && !ifAround(read))
    );
  });
}

/** The executor of a `new Promise` runs at once, after whatever its function did to open the client. */
function callerAround(node: Node): FunctionNode | undefined {
  const fn = enclosingFunctionOf(node);
  const isExecutor = fn?.parent.type === "NewExpression" && isGlobal(fn.parent.callee, "Promise");
  return (isExecutor && callerAround(fn)) || fn;
}

export function reconnectsInCatch(usage: Usage, opens = opensOf(usage)): boolean {
  const requests = usage.members.filter(({ name, call }) => call && name !== "connect" && !CLOSES.test(name));
  return nodesOf(fileOf(usage.site), "TryStatement").some(
    ({ block, handler }) =>
      handler &&
      !contains(block, usage.site) &&
      requests.some(({ node }) => contains(block, node)) &&
      renews(handler, usage, opens),
  );
}

const opensOf = (usage: Usage): Node[] => [usage.site, ...callsNamed(usage, /^connect$/)];

/** Whether some code opens the client again, or empties its holder so that the next call does. */
function renews(code: Node, usage: Usage, opens: readonly Node[]): boolean {
  const renewals = [...opens, ...usage.holders.flatMap(({ writes, isShared }) => (isShared ? writes : []))];
  return codeRunBy(code).some((node) => renewals.includes(node));
}

/** A look at the client's state, ahead of code that opens it. */
function isHealthCheck(probe: Node, opens: readonly Node[]): boolean {
  const fn = enclosingFunctionOf(probe);
  if (
    !fn ||
    opens.some((open) => enclosingFunctionOf(open) === fn && open.end <= probe.start && !isInHandler(open))
  )
    return false;
  return codeRunBy(fn).some((node) => opens.includes(node));
}

const isInHandler = (node: Node): boolean => [...ancestorsOf(node)].some(isFailureHandler);

/** A strategy goes on for as long as it returns a number. One that cannot be read may stop. */
function mayGiveUp({ site, shape, original }: Usage): boolean {
  const options = "arguments" in site ? site.arguments.flatMap((argument) => valuesOf(argument)) : [];
  const strategies = (shape.strategy ?? []).reduce(membersOf, options);
  if (original && strategies.length === 0) return mayGiveUp(original);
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
