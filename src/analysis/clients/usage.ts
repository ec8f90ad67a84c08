// Follows a client forward from where it is made: what holds it, and what is done with it.
import type { TSESTree } from "@typescript-eslint/types";
import { readsOf, variableOf, writesOf, type Variable } from "../syntax/bindings.ts";
import { isPlainReference, keyOf, stringOf, unwrap, withWrappers } from "../syntax/expressions.ts";
import { enclosingFunctionOf, isClass, isFunction, type FunctionNode } from "../syntax/functions.ts";
import { ancestorsOf, contains, fileOf, nodesOf, textOf, type Node } from "../syntax/tree.ts";
import { functionOf, isRuntimeCall } from "../values/expressions.ts";
import { usesOf } from "../values/variables.ts";
import { ADDS_LISTENER, type ClientShape } from "./shapes.ts";

/** A variable, a field such as `this.db`, a property such as `state.db`, or the entries of a `Map`. */
export interface Holder {
  readonly variable: Variable | undefined;
  readonly reads: readonly Node[];
  readonly writes: readonly Node[];
  /** It outlives the function that fills it. */
  readonly isShared: boolean;
}

export interface MemberUse {
  readonly name: string;
  readonly node: Node;
  readonly call: TSESTree.CallExpression | undefined;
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

  function passTo(call: TSESTree.CallExpression, argument: Node): void {
    const parameter = functionOf(call.callee)?.params[
      call.arguments.indexOf(argument as TSESTree.Expression)
    ];
    if (parameter?.type === "Identifier") return hold(parameter);
    usage.escapes = true;
    if (entryHolderOf(call)) hold(call);
  }

  function useMember(member: TSESTree.MemberExpression): void {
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
    const parent = node.parent as Node;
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

export function holderOf(target: Node): Holder | undefined {
  if (target.type === "Identifier") {
    const variable = variableOf(target);
    if (!variable) return undefined;
    const isShared = variable.scope.variableScope.block.type === "Program";
    return { variable, reads: readsOf(variable), writes: [target, ...writesOf(variable)], isShared };
  }
  if (target.type === "CallExpression") return entryHolderOf(target);
  const owner = ownerOf(target);
  if (owner === undefined) return undefined;
  const root = owner.startsWith("this") ? [...ancestorsOf(target)].find(isClass) : undefined;
  const names = target.type === "PropertyDefinition" && target.static ? [owner, root?.id?.name] : [owner];
  const places = nodesOf(fileOf(target), "MemberExpression").filter(
    (node) =>
      keyOf(node) === keyOf(target) &&
      names.includes(textOf(unwrap(node.object))) &&
      (!root || contains(root, node)),
  );
  return {
    variable: undefined,
    reads: places.filter((node) => assignmentTo(node)?.operator !== "="),
    writes: [target, ...places.filter(assignmentTo)],
    isShared: true,
  };
}

/** The text by which code reaches the object that has this field or property. */
function ownerOf(target: Node): string | undefined {
  if (target.type === "PropertyDefinition") return "this";
  if (target.type === "MemberExpression") {
    const object = unwrap(target.object);
    return isPlainReference(object) ? textOf(object) : undefined;
  }
  const declarator = target.type === "Property" ? withWrappers(target.parent).parent : undefined;
  const id = declarator?.type === "VariableDeclarator" ? declarator.id : undefined;
  return id?.type === "Identifier" && holderOf(id)?.isShared ? id.name : undefined;
}

/** For `clients.set(name, client)`: the entries of that map, if it outlives the function. */
function entryHolderOf(call: TSESTree.CallExpression): Holder | undefined {
  const { callee } = call;
  const map =
    callee.type === "MemberExpression" && keyOf(callee) === "set" && holderOf(unwrap(callee.object));
  if (!map || !map.isShared) return undefined;
  const callsOfMethod = (name: RegExp): Node[] =>
    map.reads.flatMap((read) => {
      const member = withWrappers(read).parent as Node;
      return name.test(keyOf(member) ?? "") ? (callThrough(member) ?? []) : [];
    });
  const writes = [call, ...callsOfMethod(/^(?:set|delete|clear)$/)];
  return { variable: undefined, reads: callsOfMethod(/^get$/), writes, isShared: true };
}

export function assignmentTo(target: Node): TSESTree.AssignmentExpression | undefined {
  const node = withWrappers(target);
  return node.parent?.type === "AssignmentExpression" && node.parent.left === node ? node.parent : undefined;
}

function callThrough(callee: Node): TSESTree.CallExpression | undefined {
  const node = withWrappers(callee);
  return node.parent?.type === "CallExpression" && node.parent.callee === node ? node.parent : undefined;
}

/** The calls of a function or method in its own file. `reconnecting(fn)` is one. */
export function callsOf(fn: FunctionNode): Node[] {
  const name = keyOf(fn.parent);
  const members =
    name === undefined
      ? undefined
      : nodesOf(fileOf(fn), "MemberExpression").filter((node) => keyOf(node) === name);
  return (members ?? usesOf(fn)).flatMap(
    (use) => callThrough(use) ?? (isRuntimeCall(use.parent, "reconnecting") ? (use.parent as Node) : []),
  );
}

function isExported(node: Node): boolean {
  const declaration = node.parent?.type === "VariableDeclarator" ? node.parent.parent : node;
  return declaration.parent?.type.startsWith("Export") === true;
}

function isVisibleOutside(target: Node, { variable }: Holder): boolean {
  if (variable) return variable.defs.some(({ name }) => isExported(name));
  return /^(?:module|exports|global|globalThis)\b/.test(textOf(target));
}

export function callsNamed({ members }: Usage, name: RegExp): TSESTree.CallExpression[] {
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
