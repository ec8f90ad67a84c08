import { chainedOn, isCall } from "../syntax/calls.ts";
import { calleeNameOf } from "../syntax/expressions.ts";
import { enclosingFunctionOf, isFunction, ownNodesOf } from "../syntax/functions.ts";
import { contains, fileOf, type Node } from "../syntax/tree.ts";
import { callersOf, functionsOf, reachedThrough, runsLater, runsOnLoad } from "./calls.ts";
import type { Guard } from "./guards.ts";
import { isCaughtWithin, isLogging, mayFail } from "./harmless.ts";
import {
  isInLoop,
  outwardFrom,
  restOfStatement,
  statementsAfter,
  statementsBefore,
  statementsBeside,
} from "./order.ts";
import { hasExports } from "./quick-look.ts";
import type { Reaction } from "./reactions.ts";
import { isAwaited, STARTS, startsIn, type StartPath } from "./start-paths.ts";

/**
 * What is left of the server once a guard has taken an error. `dead`: certainly nothing. `unsure`: the same
 * guard may also take errors that a running server survives today.
 */
export type Fate = "dead" | "unsure";

/** Nothing for a guard that is not around the server's start. */
export function fateAfter(guard: Guard, reaction: Reaction): Fate | undefined {
  const { node, guarded } = guard;
  const onLoad = runsOnLoad(node);
  const paths = startsIn(guarded).filter(
    (path) => (onLoad || isStartAnywhere(path, node)) && canReach(guard, path),
  );
  if (paths.length === 0 || triesAgain(guard, reaction, paths)) return undefined;

  const isStdio = paths.some(({ kind }) => kind === "stdio");
  const hasCompany = reachedThrough(node).some((place) =>
    statementsBeside(place, STARTS).some((statement) =>
      startsIn(statement).some(({ kind }) => kind !== "connect"),
    ),
  );
  // A server that is connected to an HTTP transport is not up until something listens.
  const opening = paths.filter(({ kind }) => kind !== "connect");
  // A second listener, or one with a fallback, is an optional step.
  if (hasCompany) return isStdio || opening.length === 0 ? "unsure" : undefined;
  // Callers in other files may be starting more than this listener.
  if (!onLoad && !isStdio) return "unsure";
  // A reload that fails leaves the old server running, and a module's importer may serve more than MCP.
  if (runsLater(node) || (opening.length === 0 && hasExports(fileOf(node)))) return "unsure";
  return (opening.length > 0 ? opening : paths).some((path) => mayFailOnceStarted(guard, path))
    ? "unsure"
    : "dead";
}

/** Whether a path is start-up even though no call of its function is in sight. */
function isStartAnywhere({ kind }: StartPath, node: Node): boolean {
  if (kind !== "listen") return kind === "stdio";
  // A function that is passed to a call handles a request or an event.
  return reachedThrough(node).some((place) => {
    const fn = enclosingFunctionOf(place);
    return !!fn && callersOf(fn).length === 0 && (!isCall(fn.parent) || calleeNameOf(fn.parent) === "action");
  });
}

/** The guarded code is the limit for the first step; later steps lie in functions of their own. */
const limitOf = ({ guarded }: Guard, step: Node): Node | undefined =>
  fileOf(step) === fileOf(guarded) && contains(guarded, step) ? guarded : undefined;

/** Whether any error on the way to the start gets as far as this guard. */
function canReach(guard: Guard, { steps }: StartPath): boolean {
  for (const step of steps) {
    const limit = limitOf(guard, step);
    const before = statementsBefore(step, { limit });
    if (isShielded(step, limit, guard)) {
      const outside = before.filter((statement) => !isCaughtWithin(statement, limit));
      return outside.some((statement) => mayFail(statement));
    }
    if (before.some((statement) => mayFail(statement))) return true;
  }
  return true;
}

/** A step's error goes to a nearer guard that keeps it, or to a promise that nothing waits for. */
function isShielded(step: Node, limit: Node | undefined, guard: Guard): boolean {
  const keepsError = (code: Node): boolean => !ownNodesOf(code).some(({ type }) => type === "ThrowStatement");
  for (const { parent } of outwardFrom(step, limit)) {
    const handler =
      parent?.type === "TryStatement" && contains(parent.block, step) ? parent.handler : undefined;
    if (handler && parent !== guard.node && keepsError(handler)) return true;
  }
  for (let next = chainedOn(step); next && next !== guard.node; next = chainedOn(next)) {
    const handlers = calleeNameOf(next) === "catch" ? next.arguments.flatMap(functionsOf) : undefined;
    if (handlers?.every(({ body }) => keepsError(body))) return true;
  }
  const isAsync = isCall(step) && functionsOf(step.callee).some((fn) => fn.async);
  return isAsync && /^(?:ExpressionStatement|UnaryExpression)$/.test(step.parent.type) && !isAwaited(step);
}

/** A retry, or a fallback to another transport. */
function triesAgain({ node, handler }: Guard, { runs }: Reaction, paths: readonly StartPath[]): boolean {
  if (reachedThrough(node).some(isInLoop)) return true;
  const code = [handler, ...[...runs].filter(isFunction).map(({ body }) => body)];
  const onTheWay = paths.flatMap(({ steps }) => steps.map(enclosingFunctionOf));
  return code.some((part) => startsIn(part).length > 0) || onTheWay.some((fn) => !!fn && runs.has(fn));
}

function mayFailOnceStarted(guard: Guard, { steps }: StartPath): boolean {
  return steps.some((step) => {
    const limit = limitOf(guard, step);
    const later = [...restOfStatement(step, limit), ...statementsAfter(step, { limit })].filter(
      (statement) => !isKeptNearer(statement, limit),
    );
    const finalizers = [...outwardFrom(step, limit)].flatMap(({ parent }) =>
      parent?.type === "TryStatement" && parent !== guard.node ? (parent.finalizer ?? []) : [],
    );
    return (
      [...later, ...finalizers].some((code) => mayFail(code)) || mayFailInChain(step, guard) || isRaced(step)
    );
  });
}

function isKeptNearer(statement: Node, limit: Node | undefined): boolean {
  return [...outwardFrom(statement, limit)].some(
    ({ parent }) =>
      parent?.type === "TryStatement" &&
      contains(parent.block, statement) &&
      parent.block !== limit &&
      !!parent.handler &&
      !mayFail(parent.handler.body),
  );
}

/** Whether a `.then(…)` callback between a step and the guard may fail. */
function mayFailInChain(step: Node, guard: Guard): boolean {
  const next = chainedOn(step);
  if (!next || next === guard.node) return false;
  const [callback] = next.arguments;
  const functions = callback && !isLogging(callback) ? functionsOf(callback) : undefined;
  return (
    functions?.length === 0 || functions?.some(({ body }) => mayFail(body)) || mayFailInChain(next, guard)
  );
}

/** In `Promise.all([start(), other()])`, the other may fail after the server is up. */
const isRaced = (step: Node): boolean => step.parent?.type === "ArrayExpression";
