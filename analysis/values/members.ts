import type * as Ast from "yuku";
import { addTo, memoized } from "../maps.ts";
import { keyOf, propertyOf } from "../syntax/expressions.ts";
import { isClass, isFunction, returnedBy, type ClassNode } from "../syntax/functions.ts";
import { walk, type Node } from "../syntax/tree.ts";
import { valuesOf, valuesOfAll, valuesOfDeclared } from "./expressions.ts";
import { exportOf } from "./modules.ts";
import { membersOfShape, valuesOfType } from "./types.ts";
import { resolver, stepInto, type Value } from "./value.ts";

/** What reading a property of any of these values may give. */
export function membersOf(owners: readonly Value[], name: string): Value[] {
  return owners.flatMap((owner) => {
    switch (owner.kind) {
      case "external":
        return [stepInto(owner, name)];
      case "module":
        return exportOf(owner.file, name);
      case "shape":
        return membersOfShape(owner.type, name);
      case "instance":
        return membersOfClass(owner.of, name, false);
      case "node":
        if (isClass(owner.node)) return membersOfClass(owner.node, name, true);
        return owner.node.type === "ObjectExpression" ? membersOfObject(owner.node, name) : [];
    }
  });
}

export function instancesOf(classes: readonly Value[]): Value[] {
  return classes.flatMap((value): Value[] => {
    if (value.kind === "external") return [stepInto(value, "new")];
    return value.kind === "node" && isClass(value.node) ? [{ kind: "instance", of: value.node }] : [];
  });
}

/** A class, then each class that it extends, ending with a dependency's if there is one. */
export const lineageOf: (node: ClassNode) => Value[] = resolver((node: ClassNode) => [
  { kind: "node", node },
  ...(node.superClass ? valuesOf(node.superClass) : []).flatMap((base) =>
    base.kind === "node" && isClass(base.node) ? lineageOf(base.node) : [base],
  ),
]);

function membersOfObject(object: Ast.ObjectExpression, name: string): Value[] {
  const property = propertyOf(object, name);
  if (!property) return [];
  if (property.kind === "get" && isFunction(property.value)) return valuesOfAll(returnedBy(property.value));
  return valuesOf(property.value);
}

function membersOfClass(node: ClassNode, name: string, isStatic: boolean): Value[] {
  for (const base of lineageOf(node)) {
    if (base.kind === "external") return membersOf(isStatic ? [base] : instancesOf([base]), name);
    const sources = base.kind === "node" && isClass(base.node) && sourcesOf(base.node).get(name);
    if (sources) return valuesOfMember(sources);
  }
  return [];
}

/** By member name: its declaration, and every `this.name = …` in the class. */
const sourcesOf = memoized((node: ClassNode) => {
  const sources = new Map<string | undefined, Node[]>();
  for (const member of node.body.body) addTo(sources, keyOf(member), member);
  walk(node.body, (inner) => {
    if (inner.type === "TSParameterProperty") {
      const id = inner.parameter.type === "AssignmentPattern" ? inner.parameter.left : inner.parameter;
      if (id.type === "Identifier") addTo(sources, id.name, id);
    } else if (inner.type === "AssignmentExpression" && inner.left.type === "MemberExpression") {
      if (inner.left.object.type === "ThisExpression") addTo(sources, keyOf(inner.left), inner);
    }
    return !isClass(inner);
  });
  return sources;
});

const valuesOfMember = resolver((sources: Node[]): Value[] => {
  const typed = sources.find((source) => "typeAnnotation" in source && source.typeAnnotation);
  return valuesOfDeclared((typed as Ast.PropertyDefinition | undefined)?.typeAnnotation, () =>
    sources.flatMap((source) => {
      if (source.type === "AssignmentExpression") return valuesOfAll([source.right]);
      if (source.type === "PropertyDefinition") return valuesOfAll(source.value ? [source.value] : []);
      if (source.type !== "MethodDefinition" || !isFunction(source.value) || source.kind === "set") return [];
      const { value: fn } = source;
      if (source.kind !== "get") return valuesOf(fn);
      return fn.returnType ? valuesOfType(fn.returnType.typeAnnotation) : valuesOfAll(returnedBy(fn));
    }),
  );
});
