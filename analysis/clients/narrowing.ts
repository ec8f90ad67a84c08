import { isTypeScript } from "../source-file.ts";
import { assignmentTo, variableOf, writesOf } from "../syntax/bindings.ts";
import { definitionsOf } from "../syntax/definitions.ts";
import { calleeNameOf, keyOf, withWrappers } from "../syntax/expressions.ts";
import { enclosingFunctionOf } from "../syntax/functions.ts";
import { fileOf, nodesOf, textOf, type Node } from "../syntax/tree.ts";
import type { ClientShape } from "./shapes.ts";

/** TypeScript forgets inside a function what a test or an assignment had shown about a property or a `let`. */
export function isNarrowed(node: Node, site: Node, shape: ClientShape): boolean {
  const file = fileOf(site);
  if (!isTypeScript(file.path) || toleratesUndefined(node, site, shape)) return false;
  const text = textOf(node);
  const home = enclosingFunctionOf(site);
  if (node.type === "Identifier") {
    const variable = variableOf(node);
    if (!variable) return false;
    const definitions = definitionsOf(variable);
    const isFixed = definitions.every(
      ({ node }) => node.type !== "VariableDeclarator" || node.parent.kind === "const",
    );
    if (isFixed && !writesOf(variable).some(assignmentTo)) return false;
    // A declared type is narrowed by the initial value too.
    if (definitions.some(({ name }) => name.typeAnnotation?.typeAnnotation.type === "TSUnionType"))
      return true;
  }
  return [...nodesOf(file, "Identifier"), ...nodesOf(file, "MemberExpression")].some(
    (other) =>
      other.type === node.type &&
      other.end <= site.start &&
      textOf(other).replaceAll("?.", ".") === text &&
      enclosingFunctionOf(other) === home &&
      (isTested(other) || isAssignedOverUnion(other)),
  );
}

/** A missing variable is as good as an absent option, and pg's types say so. */
function toleratesUndefined(node: Node, site: Node, { label }: ClientShape): boolean {
  const holder = node.parent?.type === "Property" ? node.parent.parent.parent : node.parent;
  return label.startsWith("pg.") && holder === site && /^process\.env\.\w+$/.test(textOf(node));
}

function isTested(reference: Node): boolean {
  const node = withWrappers(reference);
  const parent = node.parent;
  switch (parent.type) {
    case "MemberExpression":
      return (
        parent.object === node &&
        (parent.optional || parent.parent.type === "BinaryExpression") &&
        isTested(parent)
      );
    case "UnaryExpression":
    case "BinaryExpression":
      // A condition narrows also from a constant that holds it.
      return parent.parent.type === "VariableDeclarator" || isTested(parent);
    case "LogicalExpression":
      return isTested(parent);
    case "CallExpression":
      // An assertion such as `assert(url)`, or a type guard.
      return parent.parent.type === "ExpressionStatement"
        ? !/^(?:log|error|warn|info|debug)$/.test(calleeNameOf(parent) ?? "")
        : isTested(parent);
    case "SwitchStatement":
      return true;
    default:
      return "test" in parent && parent.test === node;
  }
}

/** `this.url = url` narrows nothing where the field is declared with one plain type. */
function isAssignedOverUnion(node: Node): boolean {
  if (!assignmentTo(node)) return false;
  const field = nodesOf(fileOf(node), "PropertyDefinition").find(
    (each) => textOf(node) === `this.${keyOf(each)}`,
  );
  return !field || field.optional || field.typeAnnotation?.typeAnnotation.type === "TSUnionType";
}
