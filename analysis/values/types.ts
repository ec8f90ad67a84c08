import type * as Ast from "yuku";
import { variableOf, type Variable } from "../syntax/bindings.ts";
import { definitionsOf } from "../syntax/definitions.ts";
import { keyOf, stringOf } from "../syntax/expressions.ts";
import { isClass } from "../syntax/functions.ts";
import { fileOf, type Node } from "../syntax/tree.ts";
import { resultsOf, valuesOf } from "./expressions.ts";
import { instancesOf, membersOf } from "./members.ts";
import { exportOf, moduleValuesOf } from "./modules.ts";
import { resolver, type Value } from "./value.ts";

export type Shape = Ast.TSTypeLiteral | Ast.TSInterfaceDeclaration;

/** Built-in types that keep the members of their first argument, or some of them. */
const TRANSPARENT = /^(?:Pick|Omit|Partial|Required|Readonly|NonNullable|Promise|PromiseLike|Awaited)$/;

/** What a value of a declared type may be. Nothing for `any`, and for a type that cannot be followed. */
export const valuesOfType: (type: Node) => Value[] = resolver((type: Node): Value[] => {
  switch (type.type) {
    case "TSUnionType":
    case "TSIntersectionType":
      return type.types.flatMap((part) => valuesOfType(part));
    case "TSTypeLiteral":
      return [{ kind: "shape", type }];
    case "TSTypeQuery":
      return type.exprName.type === "Identifier" ? valuesOf(type.exprName) : [];
    case "TSIndexedAccessType": {
      const name = type.indexType.type === "TSLiteralType" ? stringOf(type.indexType.literal) : undefined;
      return name === undefined ? [] : membersOf(valuesOfType(type.objectType), name);
    }
    case "TSImportType":
      if (type.qualifier?.type !== "Identifier") return [];
      return typeIn(moduleValuesOf(fileOf(type), stringOf(type.source) ?? ""), type.qualifier.name);
    case "TSInterfaceHeritage":
      return valuesOfNamedType(type.expression, type.typeArguments?.params[0]);
    case "TSTypeReference":
      return valuesOfNamedType(type.typeName, type.typeArguments?.params[0]);
    default:
      return [];
  }
});

function valuesOfNamedType(name: Node, argument: Node | undefined): Value[] {
  if (name.type === "TSQualifiedName") return typeIn(valuesOf(name.left), name.right.name);
  if (name.type !== "Identifier") return [];
  const variable = variableOf(name);
  if (variable) return valuesOfTypeVariable(variable);
  if (!argument) return [];
  if (name.name === "InstanceType") return instancesOf(valuesOfType(argument));
  if (name.name === "ReturnType") return resultsOf(valuesOfType(argument));
  return TRANSPARENT.test(name.name) ? valuesOfType(argument) : [];
}

function typeIn(modules: readonly Value[], name: string): Value[] {
  return modules.flatMap((module) =>
    module.kind === "module" ? exportOf(module.file, name, true) : instancesOf(membersOf([module], name)),
  );
}

export const valuesOfTypeVariable: (variable: Variable) => Value[] = resolver((variable: Variable) =>
  definitionsOf(variable).flatMap(({ node }): Value[] => {
    if (isClass(node)) return [{ kind: "instance", of: node }];
    switch (node.type) {
      case "TSInterfaceDeclaration":
        return [{ kind: "shape", type: node }];
      case "TSTypeAliasDeclaration":
        return valuesOfType(node.typeAnnotation);
      case "TSTypeParameter":
        return node.constraint ? valuesOfType(node.constraint) : [];
      case "ImportDefaultSpecifier":
      case "ImportSpecifier": {
        const imported = node.type === "ImportSpecifier" ? node.imported : undefined;
        const name = imported?.type === "Identifier" ? imported.name : (imported?.value ?? "default");
        const { source } = node.parent as Ast.ImportDeclaration;
        return typeIn(moduleValuesOf(fileOf(node), source.value), name);
      }
      default:
        return [];
    }
  }),
);

export function signaturesOf(shape: Shape): readonly Ast.TSSignature[] {
  return shape.type === "TSTypeLiteral" ? shape.members : shape.body.body;
}

/** Every type that a shape extends, directly or not. */
export const basesOf: (shape: Shape) => Value[] = resolver((shape: Shape) =>
  (shape.type === "TSInterfaceDeclaration" ? shape.extends : [])
    .flatMap((heritage) => valuesOfType(heritage))
    .flatMap((base) => (base.kind === "shape" ? [base, ...basesOf(base.type)] : [base])),
);

export function membersOfShape(shape: Shape, name: string): Value[] {
  for (const owner of [{ kind: "shape", type: shape } as const, ...basesOf(shape)]) {
    if (owner.kind !== "shape") return membersOf([owner], name);
    const member = signaturesOf(owner.type).find((signature) => keyOf(signature) === name);
    if (!member) continue;
    const type = member.type === "TSPropertySignature" ? member.typeAnnotation : undefined;
    return type ? valuesOfType(type.typeAnnotation) : [];
  }
  return [];
}
