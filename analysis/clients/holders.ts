// The places that keep a client, with every read and write of each.
import type * as Ast from "yuku";
import { assignmentTo, readsOf, variableOf, writesOf, type Variable } from "../syntax/bindings.ts";
import { callThrough } from "../syntax/calls.ts";
import { homeOf } from "../syntax/definitions.ts";
import { isPlainReference, keyOf, unwrap, withWrappers } from "../syntax/expressions.ts";
import { isClass } from "../syntax/functions.ts";
import { ancestorsOf, contains, fileOf, nodesOf, textOf, type Node } from "../syntax/tree.ts";

/** A variable, a field such as `this.db`, a property such as `state.db`, or the entries of a `Map`. */
export interface Holder {
  readonly variable: Variable | undefined;
  readonly reads: readonly Node[];
  readonly writes: readonly Node[];
  /** It outlives the function that fills it. */
  readonly isShared: boolean;
}

export function holderOf(target: Node): Holder | undefined {
  if (target.type === "Identifier") {
    const variable = variableOf(target);
    if (!variable) return undefined;
    const isShared = homeOf(variable).type === "Program";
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
export function entryHolderOf(call: Ast.CallExpression): Holder | undefined {
  const { callee } = call;
  const map =
    callee.type === "MemberExpression" && keyOf(callee) === "set" && holderOf(unwrap(callee.object));
  if (!map || !map.isShared) return undefined;
  const callsOfMethod = (name: RegExp): Node[] =>
    map.reads.flatMap((read) => {
      const member = withWrappers(read).parent;
      return name.test(keyOf(member) ?? "") ? (callThrough(member) ?? []) : [];
    });
  const writes = [call, ...callsOfMethod(/^(?:set|delete|clear)$/)];
  return { variable: undefined, reads: callsOfMethod(/^get$/), writes, isShared: true };
}
