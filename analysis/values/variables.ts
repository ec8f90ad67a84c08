import type * as Ast from "yuku";
import { parameterFromLibrary } from "../mcp/callbacks.ts";
import { assignedTo, readsOf, variableAt, writesOf, type Variable } from "../syntax/bindings.ts";
import { definitionsOf } from "../syntax/definitions.ts";
import { isNullish, keyOf, stringOf, withWrappers } from "../syntax/expressions.ts";
import { isFunction, type FunctionNode } from "../syntax/functions.ts";
import { fileOf, type Node } from "../syntax/tree.ts";
import { valuesOf, valuesOfAll, valuesOfDeclared } from "./expressions.ts";
import { membersOf } from "./members.ts";
import { moduleValuesOf, requiredValuesOf } from "./modules.ts";
import { valuesOfType } from "./types.ts";
import { nodeValue, resolver, type Value } from "./value.ts";

export const valuesOfVariable: (variable: Variable) => Value[] = resolver((variable: Variable) => {
  // Overloads and types of the same name come with a function or a constant, and hold no value.
  const definition = definitionsOf(variable).find(({ kind }) => kind !== "other");
  switch (definition?.kind) {
    case "import":
      return valuesOfImport(definition.node);
    case "function":
    case "class":
      return [nodeValue(definition.node)];
    case "parameter":
      return valuesOfTarget(definition.name);
    case "variable":
      return valuesOfDeclared(definition.name.typeAnnotation, () =>
        writesOf(variable).flatMap((target) => {
          const assigned = assignedTo(target);
          if (assigned && isNullish(assigned)) return [];
          const values = valuesOfTarget(target);
          return values.length > 0 ? values : [nodeValue(target)];
        }),
      );
    default:
      return [];
  }
});

function valuesOfImport(node: Node): Value[] {
  if (node.type === "TSImportEqualsDeclaration") {
    const { moduleReference } = node;
    if (moduleReference.type !== "TSExternalModuleReference") return [];
    return requiredValuesOf(fileOf(node), stringOf(moduleReference.expression) ?? "");
  }
  const module = moduleValuesOf(fileOf(node), (node.parent as Ast.ImportDeclaration).source.value);
  if (node.type === "ImportNamespaceSpecifier") return module;
  if (node.type !== "ImportSpecifier") return membersOf(module, "default");
  return membersOf(module, node.imported.type === "Identifier" ? node.imported.name : node.imported.value);
}

/** What flows into an identifier or a pattern that is being assigned, destructured or passed. */
function valuesOfTarget(target: Node): Value[] {
  const type =
    "typeAnnotation" in target ? (target.typeAnnotation as Ast.TSTypeAnnotation | null) : undefined;
  const { parent } = target;
  if (!parent) return [];
  const assigned = assignedTo(target);
  if (assigned) return valuesOfDeclared(type, () => valuesOf(assigned));
  // Other files may call the function too, so its declared type says more than the calls that can be seen.
  const declared = type ? valuesOfType(type.typeAnnotation) : [];
  if (declared.length > 0) return declared;
  if (isFunction(parent)) return valuesOfParameter(parent, target);
  if (parent.type === "AssignmentPattern") return valuesOfTarget(parent);
  const name = parent.type === "Property" ? keyOf(parent) : undefined;
  return name === undefined || !parent.parent ? [] : membersOf(valuesOfTarget(parent.parent), name);
}

function valuesOfParameter(fn: FunctionNode, parameter: Node): Value[] {
  const index = fn.params.indexOf(parameter as Ast.FunctionParameter);
  const fromLibrary = parameterFromLibrary(fn, index);
  if (fromLibrary) return [fromLibrary];
  const passed = usesOf(fn).flatMap((use) =>
    use.parent?.type === "CallExpression" && use.parent.callee === use
      ? (use.parent.arguments[index] ?? [])
      : [],
  );
  // The parameter itself stands for the calls that cannot be seen.
  return [nodeValue(parameter), ...valuesOfAll(passed)];
}

/** Each place in its own file where a function is written or named. */
export function usesOf(fn: FunctionNode): Node[] {
  const outer = withWrappers(fn);
  const id =
    fn.type === "FunctionDeclaration"
      ? fn.id
      : outer.parent?.type === "VariableDeclarator" && outer.parent.id;
  const variable = id && id.type === "Identifier" ? variableAt(fn, id.name) : undefined;
  return variable ? readsOf(variable).map(withWrappers) : [outer];
}
