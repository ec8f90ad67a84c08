import type { Variable } from "@typescript-eslint/scope-manager";
import type { TSESTree } from "@typescript-eslint/types";
import { unwrap, withWrappers } from "./expressions.ts";
import { ancestorsOf, fileOf, type Node } from "./tree.ts";

export type { Variable };

/** The declared variable that a name means at a place. Nothing for a global. */
export function variableAt(place: Node, name: string): Variable | undefined {
  const { scopes } = fileOf(place);
  for (const ancestor of ancestorsOf(place)) {
    const innermost = scopes.acquire(ancestor, true);
    for (let scope = innermost; scope; scope = scope.upper) {
      const variable = scope.set.get(name);
      if (variable?.defs.length) return variable;
    }
    if (innermost) break;
  }
  return undefined;
}

/** The declared variable that an identifier means. Nothing for any other node. */
export function variableOf(node: Node): Variable | undefined {
  return node.type === "Identifier" ? variableAt(node, node.name) : undefined;
}

/** What declares that variable: a declarator, a function, a class or an import's specifier. */
export function definitionOf(node: Node): Node | undefined {
  return variableOf(node)?.defs[0]?.node;
}

/** Whether a node is the global of that name, such as `process`, and not a variable that shadows it. */
export function isGlobal(node: Node, name: string): boolean {
  const inner = unwrap(node);
  return inner.type === "Identifier" && inner.name === name && !variableOf(inner);
}

/** Each identifier through which a variable is given a value, its declaration included. */
export function writesOf(variable: Variable): Node[] {
  return [...new Set(variable.references.filter((use) => use.isWrite()).map((use) => use.identifier))];
}

export function readsOf(variable: Variable): Node[] {
  return variable.references.filter((use) => use.isRead()).map((use) => use.identifier);
}

/** What `target = …` or `const target = …` assigns. */
export function assignedTo(target: Node): Node | undefined {
  const { parent } = target;
  if (parent?.type === "VariableDeclarator" && parent.id === target) return parent.init ?? undefined;
  return parent?.type === "AssignmentExpression" && parent.left === target ? parent.right : undefined;
}

/** Each expression that is assigned to a variable as a whole. */
export function assignedValuesOf(variable: Variable): Node[] {
  return writesOf(variable).flatMap((target) => assignedTo(target) ?? []);
}

export function assignmentTo(target: Node): TSESTree.AssignmentExpression | undefined {
  const node = withWrappers(target);
  return node.parent?.type === "AssignmentExpression" && node.parent.left === node ? node.parent : undefined;
}
