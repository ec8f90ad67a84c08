// A server that is made once, and connected to a new transport for each session or request.
import type * as Ast from "yuku";
import { SDK } from "../mcp/libraries.ts";
import { externalsBehind } from "../mcp/servers.ts";
import type { SourceFile } from "../source-file.ts";
import { callersOf } from "../startup/calls.ts";
import { outwardFrom } from "../startup/order.ts";
import { assignedTo, assignmentTo, definitionOf, variableOf, writesOf } from "../syntax/bindings.ts";
import { rootOf } from "../syntax/calls.ts";
import { homeOf } from "../syntax/definitions.ts";
import { calleeNameOf, unwrap } from "../syntax/expressions.ts";
import { enclosingFunctionOf, ownNodesOf, type FunctionNode } from "../syntax/functions.ts";
import { contains, nodesOf, textOf, type Node } from "../syntax/tree.ts";
import { isKnown, valuesOf } from "../values/expressions.ts";

export const HTTP_TRANSPORT = /(?:HTTP|SSE)ServerTransport/;

export interface SharedServer {
  readonly connect: Ast.CallExpression;
  /** The expression that `connect` is called on. */
  readonly server: Node;
  /** One variable holds the newest transport, so a second client would get the first one's replies. */
  readonly sharesTransport: boolean;
}

export function sharedServersOf(file: SourceFile): SharedServer[] {
  return nodesOf(file, "CallExpression").flatMap((connect) => {
    const callee = unwrap(connect.callee);
    const [transport] = connect.arguments;
    if (callee.type !== "MemberExpression" || calleeNameOf(connect) !== "connect" || !transport) return [];
    const server = unwrap(callee.object);
    const request = requestCodeAround(connect);
    const isShared =
      request.length > 0 &&
      isSdkServer(server) &&
      request.some((fn) => makesTransport(fn, transport)) &&
      outlives(server, request) &&
      !connectsOneAtATime(connect, server, request);
    return isShared ? [{ connect, server, sharesTransport: isLasting(unwrap(transport), request) }] : [];
  });
}

const newTransportIn = (node: Node): string | undefined =>
  node.type === "NewExpression" && HTTP_TRANSPORT.test(calleeNameOf(node) ?? "")
    ? calleeNameOf(node)
    : undefined;

/** Hands a request, or its response, to a transport. */
const takesRequest = (node: Node): boolean =>
  (node.type === "CallExpression" && calleeNameOf(node) === "handleRequest") ||
  /SSE/.test(newTransportIn(node) ?? "");

/** The function that holds a node, and its callers up to the one that serves a request. None if there is no such. */
function requestCodeAround(node: Node, depth = 0): FunctionNode[] {
  const fn = enclosingFunctionOf(node);
  if (!fn || depth > 2) return [];
  if (ownNodesOf(fn).some(takesRequest)) return [fn];
  const outer = callersOf(fn).flatMap((call) => requestCodeAround(call, depth + 1));
  return outer.length > 0 ? [fn, ...outer] : [];
}

/** An object of the project's own may make a server in its `connect`. */
function isSdkServer(server: Node): boolean {
  return valuesOf(server).every((value) => {
    const externals = externalsBehind(value);
    return externals.length > 0 ? externals.some(({ module }) => SDK.test(module)) : !isKnown(value);
  });
}

function makesTransport(fn: FunctionNode, transport: Node): boolean {
  const variable = variableOf(unwrap(transport));
  const sources = variable ? writesOf(variable).flatMap((target) => assignedTo(target) ?? []) : [transport];
  return sources.some((source) => contains(fn, source) && !!newTransportIn(unwrap(source)));
}

/** Whether the same server is still there for the next request. */
function outlives(server: Node, request: readonly FunctionNode[]): boolean {
  const root = rootOf(server);
  const isInRequest = (node: Node): boolean => request.some((fn) => contains(fn, node));
  if (
    ownNodesOf(server).some((node) => node.type === "CallExpression" || ("computed" in node && node.computed))
  )
    return false;
  if (root.type === "ThisExpression") {
    // A method may belong to an object for one session. A callback in a method is a route.
    const isRoute = request.some((fn) => fn.type === "ArrowFunctionExpression" && !!enclosingFunctionOf(fn));
    const isSet = (node: Node): boolean => !!assignmentTo(node) && textOf(node) === textOf(server);
    return isRoute && !request.some((fn) => ownNodesOf(fn).some(isSet));
  }
  const variable = variableOf(root);
  if (!variable || isInRequest(homeOf(variable))) return false;
  return (
    definitionOf(root)?.kind === "import" ||
    (writesOf(variable).length <= 1 && !writesOf(variable).some(isInRequest))
  );
}

/** It closes the last connection first, or asks something that outlives the request whether there is one. */
function connectsOneAtATime(connect: Node, server: Node, request: readonly FunctionNode[]): boolean {
  const nodes = request.flatMap(ownNodesOf);
  const closes = (node: Node): boolean =>
    node.type === "CallExpression" && calleeNameOf(node) === "close" && node.end < connect.start;
  const setHere = nodes.flatMap((node) => (node.type === "AssignmentExpression" ? [node.left] : []));
  const flags = setHere.filter((target) => isLasting(target, request)).map(textOf);
  const tests = [
    ...[...outwardFrom(connect)].flatMap((node) => (node.type === "IfStatement" ? [node.test] : [])),
    ...nodes.flatMap((node) => (node.type === "IfStatement" && node.end < connect.start ? [node.test] : [])),
  ];
  const asks = (node: Node): boolean =>
    flags.includes(textOf(node)) ||
    (node.type === "MemberExpression" && textOf(node.object) === textOf(server));
  return nodes.some(closes) || tests.some((test) => ownNodesOf(test).some(asks));
}

/** A field, or a variable from outside the request. */
function isLasting(target: Node, request: readonly FunctionNode[]): boolean {
  if (target.type === "MemberExpression") return !target.computed && target.object.type === "ThisExpression";
  const variable = variableOf(target);
  return !!variable && !request.some((fn) => contains(fn, homeOf(variable)));
}
