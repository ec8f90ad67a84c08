import type * as Ast from "yuku";
import { addTo, memoized } from "../maps.ts";
import type { SourceFile } from "../source-file.ts";
import { definitionsOf, type Definition, type Variable } from "./definitions.ts";
import { unwrap, withWrappers } from "./expressions.ts";
import { ancestorsOf, fileOf, type Node } from "./tree.ts";

export type { Variable };

/** Where a node makes several scopes, the innermost comes last. */
const scopesOf = memoized(
  ({ names }: SourceFile) =>
    new Map<Node | undefined, Ast.Scope>(names.scopes.map((scope) => [scope.node, scope])),
);

const variablesIn = memoized(
  ({ bindings }: Ast.Scope) => new Map(bindings.map((variable) => [variable.name, variable])),
);

/** The declared variable that a name means at a place. Nothing for a global. */
export function variableAt(place: Node, name: string): Variable | undefined {
  const scopes = scopesOf(fileOf(place));
  let owner = place.parent;
  while (owner && !scopes.has(owner)) owner = owner.parent;
  for (let scope = scopes.get(owner) ?? null; scope; scope = scope.parent) {
    const variable = scope.bindings.length > 0 && variablesIn(scope).get(name);
    if (variable) return variable;
  }
  return undefined;
}

/** The parameters of a function or a catch clause. */
export function parametersOf(owner: Node): Variable[] {
  const declared = scopesOf(fileOf(owner)).get(owner)?.bindings ?? [];
  return declared.filter((variable) =>
    definitionsOf(variable).some(({ kind }) => kind === "parameter" || kind === "caught"),
  );
}

/** How many things in a file go by a name: its declarations in any scope, and its uses as a global. */
export function claimsOn(file: SourceFile, name: string): number {
  return claimsOf(file).get(name)?.length ?? 0;
}

/** A name that nothing in the file goes by, or with `within`, that this code does not use. */
export function freeName(file: SourceFile, name: string, within?: Node): string {
  const words = within && new Set(file.text.slice(within.start, within.end).match(/[\w$]+/g));
  let free = name;
  for (let attempt = 2; words ? words.has(free) : claimsOn(file, free) > 0; attempt++) free = name + attempt;
  return free;
}

const claimsOf = memoized(({ names }: SourceFile) => {
  const claims = new Map<string, unknown[]>();
  for (const variable of names.bindings) addTo(claims, variable.name, variable);
  for (const use of names.references) if (!use.binding) addTo(claims, use.name, use);
  return claims;
});

/** The declared variable that an identifier means. Nothing for any other node. */
export function variableOf(node: Node): Variable | undefined {
  return node.type === "Identifier" ? variableAt(node, node.name) : undefined;
}

/** What declares that variable first. */
export function definitionOf(node: Node): Definition | undefined {
  const variable = variableOf(node);
  return variable && definitionsOf(variable)[0];
}

/** Whether a node is the global of that name, such as `process`, and not a variable that shadows it. */
export function isGlobal(node: Node, name: string): boolean {
  const inner = unwrap(node);
  if (inner.type !== "Identifier" || inner.name !== name) return false;
  const variable = variableOf(inner);
  return !variable || definitionsOf(variable).every(onlyDescribes);
}

/** `declare const process: Process` and `interface Console {}` make nothing. */
function onlyDescribes({ node }: Definition): boolean {
  return (
    /^TS(?:Interface|TypeAlias)Declaration$/.test(node.type) ||
    [node, ...ancestorsOf(node)].some((around) => "declare" in around && around.declare)
  );
}

/** Each identifier through which a variable is given a value, its declaration included. */
export const writesOf = memoized((variable: Variable): readonly Node[] =>
  [
    ...definitionsOf(variable).flatMap(({ name, isFilled }) => (isFilled ? [name] : [])),
    ...variable.references.filter(({ isWrite }) => isWrite).map(identifierOf),
  ].sort((a, b) => a.start - b.start),
);

export function readsOf(variable: Variable): Node[] {
  return variable.references.filter((use) => !use.isWrite || isUpdated(identifierOf(use))).map(identifierOf);
}

const identifierOf = ({ node }: Ast.Reference): Node => node;

/** `count++` and `text += more` read what they write. */
function isUpdated(target: Node): boolean {
  return (
    withWrappers(target).parent?.type === "UpdateExpression" ||
    (assignmentTo(target)?.operator ?? "=") !== "="
  );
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

export function assignmentTo(target: Node): Ast.AssignmentExpression | undefined {
  const node = withWrappers(target);
  return node.parent?.type === "AssignmentExpression" && node.parent.left === node ? node.parent : undefined;
}
