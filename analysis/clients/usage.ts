// Follows a client forward from where it is made: what holds it, and what is done with it.
import type * as Ast from "yuku";
import { assignmentTo } from "../syntax/bindings.ts";
import { callThrough } from "../syntax/calls.ts";
import { definitionsOf } from "../syntax/definitions.ts";
import { keyOf, stringOf, unwrap, withWrappers } from "../syntax/expressions.ts";
import { enclosingFunctionOf, isFunction, type FunctionNode } from "../syntax/functions.ts";
import { fileOf, nodesOf, textOf, type Node } from "../syntax/tree.ts";
import { functionOf, isRuntimeCall, valuesOf } from "../values/expressions.ts";
import { UNPARSED_MODULE } from "../values/value.ts";
import { usesOf } from "../values/variables.ts";
import { entryHolderOf, holderOf, type Holder } from "./holders.ts";
import { ADDS_LISTENER, type ClientShape } from "./shapes.ts";

export interface MemberUse {
  readonly name: string;
  readonly node: Node;
  readonly call: Ast.CallExpression | undefined;
}

export interface Usage {
  readonly site: Node;
  readonly shape: ClientShape;
  /** The client that this one is a `duplicate()` of, and whose options it has. */
  readonly original: Usage | undefined;
  readonly holders: Holder[];
  readonly members: MemberUse[];
  readonly returnedFrom: Set<FunctionNode>;
  /** It reaches code that cannot be seen from here. */
  escapes: boolean;
  /** A call that hands it to a file of the project that does not parse. */
  unreadCall?: Node;
}

/** `arrival` is a call in another file that gives this client. */
export function usageOf(
  site: Node,
  shape: ClientShape,
  { original, arrival = site }: { original?: Usage; arrival?: Node } = {},
): Usage {
  const usage: Usage = {
    site,
    shape,
    original,
    holders: [],
    members: [],
    returnedFrom: new Set(),
    escapes: false,
  };
  const pending = new Set([site, arrival]);

  function hold(target: Node): void {
    if (usage.holders.some(({ writes }) => writes.includes(target))) return;
    const holder = holderOf(target);
    if (holder) usage.holders.push(holder);
    if (!holder || isVisibleOutside(target, holder)) usage.escapes = true;
    for (const read of holder?.reads ?? []) pending.add(read);
  }

  function returnFrom(fn: FunctionNode | undefined): void {
    const calls = fn ? callsOf(fn) : [];
    if (fn) usage.returnedFrom.add(fn);
    if (!fn || calls.length === 0 || isExported(fn)) usage.escapes = true;
    for (const call of calls) pending.add(call);
  }

  function passTo(call: Ast.CallExpression, argument: Node): void {
    const parameter = functionOf(call.callee)?.params[call.arguments.indexOf(argument as Ast.Expression)];
    if (parameter?.type === "Identifier") return hold(parameter);
    usage.escapes = true;
    if (valuesOf(call.callee).some((value) => value.kind === "external" && value.module === UNPARSED_MODULE))
      usage.unreadCall = call;
    if (entryHolderOf(call)) hold(call);
  }

  function useMember(member: Ast.MemberExpression): void {
    const name = keyOf(member) ?? "";
    const call = callThrough(member);
    usage.members.push({ name, node: member, call });
    if (call && shape.chains.test(name)) pending.add(call);
    // The client is still inside its promise.
    if (call && name === "catch") pending.add(call);
    const [next] = name === "then" && call ? call.arguments : [];
    if (next && isFunction(next) && next.params[0]) hold(next.params[0]);
  }

  // A Set's iterator also visits what is added on the way.
  for (const found of pending) {
    const node = withWrappers(found);
    const parent = node.parent;
    switch (parent.type) {
      case "MemberExpression":
        if (parent.object === node) useMember(parent);
        break;
      case "VariableDeclarator":
        hold(parent.id);
        break;
      case "PropertyDefinition":
        hold(parent);
        break;
      case "AssignmentExpression":
        hold(unwrap(parent.left));
        pending.add(parent);
        break;
      case "ConditionalExpression":
        if (parent.test !== node) pending.add(parent);
        break;
      case "AwaitExpression":
      case "LogicalExpression":
        pending.add(parent);
        break;
      case "ReturnStatement":
        returnFrom(enclosingFunctionOf(parent));
        break;
      case "ArrowFunctionExpression":
        returnFrom(parent);
        break;
      case "CallExpression":
        passTo(parent, node);
        break;
      case "Property":
        usage.escapes = true;
        hold(parent);
        break;
      case "ArrayExpression":
      case "NewExpression":
      case "ExportSpecifier":
      case "ExportDefaultDeclaration":
        usage.escapes = true;
        break;
      default:
    }
  }
  return usage;
}

/** The calls of a function or method in its own file. `reconnecting(fn)` is one. */
export function callsOf(fn: FunctionNode): Node[] {
  const name = keyOf(fn.parent);
  const members =
    name === undefined
      ? undefined
      : nodesOf(fileOf(fn), "MemberExpression").filter((node) => keyOf(node) === name);
  return (members ?? usesOf(fn)).flatMap(
    (use) => callThrough(use) ?? (isRuntimeCall(use.parent, "reconnecting") ? use.parent : []),
  );
}

function isExported(node: Node): boolean {
  const declaration = node.parent?.type === "VariableDeclarator" ? node.parent.parent : node;
  return declaration.parent?.type.startsWith("Export") === true;
}

function isVisibleOutside(target: Node, { variable }: Holder): boolean {
  if (variable) return definitionsOf(variable).some(({ name }) => isExported(name));
  return /^(?:module|exports|global|globalThis)\b/.test(textOf(target));
}

export function callsNamed({ members }: Usage, name: RegExp): Ast.CallExpression[] {
  return members.flatMap((member) => (member.call && name.test(member.name) ? [member.call] : []));
}

/** The listeners that the author adds for these events. */
export function listenersOf(usage: Usage, event: RegExp): Node[] {
  const added = callsNamed(usage, ADDS_LISTENER).flatMap(({ arguments: [name, listener] }) =>
    listener && event.test(stringOf(name) ?? "") ? [listener] : [],
  );
  const assigned = usage.members.flatMap(({ name, node }) =>
    name.startsWith("on") && event.test(name.slice(2)) ? (assignmentTo(node)?.right ?? []) : [],
  );
  return [...added, ...assigned];
}
