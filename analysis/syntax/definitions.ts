// How a variable is declared, read from the syntax around each of its names.
import type * as Ast from "yuku";
import { memoized } from "../maps.ts";
import { isClass, isFunction } from "./functions.ts";
import type { Node } from "./tree.ts";

/** A declared name. Overloads share one, as do a type and a value of the same name. */
export type Variable = Ast.Binding;

export interface Definition {
  /** "other" is a type, an overload's signature, an enum or a namespace. */
  readonly kind: "import" | "variable" | "function" | "class" | "parameter" | "caught" | "other";
  readonly name: Ast.Identifier;
  /** The import's specifier, the declarator, the function, the class or the catch clause. */
  readonly node: Node;
  /** Whether an initial value, a default or a loop fills it right there. */
  readonly isFilled: boolean;
}

const PATTERN = /^(?:(?:Object|Array|Assignment)Pattern|Property|RestElement|TSParameterProperty)$/;

export const definitionsOf = memoized((variable: Variable): readonly Definition[] =>
  (variable.declarations as Ast.Identifier[]).map((name) => {
    let node = name.parent;
    let hasDefault = false;
    for (; PATTERN.test(node.type); node = node.parent) hasDefault ||= node.type === "AssignmentPattern";
    return { kind: kindOf(name, node), name, node, isFilled: hasDefault || fills(node) };
  }),
);

function kindOf(name: Node, node: Node): Definition["kind"] {
  if (node.type === "VariableDeclarator") return "variable";
  if (node.type === "CatchClause") return "caught";
  if (isFunction(node)) return node.id === name ? "function" : "parameter";
  if (isClass(node)) return "class";
  return /^Import|^TSImportEquals/.test(node.type) ? "import" : "other";
}

function fills(node: Node): boolean {
  if (node.type !== "VariableDeclarator") return false;
  const statement = node.parent.parent;
  return !!node.init || ("left" in statement && statement.left === node.parent);
}

/** The function, or else the file, that a variable belongs to. */
export function homeOf(variable: Variable): Node {
  const { kind, node } = variable.scope.hoistTarget;
  return kind === "functionBody" ? node.parent : node;
}
