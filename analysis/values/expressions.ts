import type * as Ast from "yuku";
import { variableOf } from "../syntax/bindings.ts";
import { calleeNameOf, isNullish, keyOf, requiredModuleOf, unwrap } from "../syntax/expressions.ts";
import { isClass, isFunction, returnedBy, type FunctionNode } from "../syntax/functions.ts";
import { ancestorsOf, fileOf, type Node } from "../syntax/tree.ts";
import { instancesOf, membersOf } from "./members.ts";
import { moduleValuesOf, requiredValuesOf } from "./modules.ts";
import { valuesOfType } from "./types.ts";
import { nodeValue, onlyNodeOf, resolver, RUNTIME_PACKAGE, stepInto, type Value } from "./value.ts";
import { valuesOfVariable } from "./variables.ts";

/** Calls that hand back their first argument: compilers' import helpers, and wrappers around a server. */
const PASS_THROUGH =
  /^(?:__importDefault|__importStar|__toESM|_interopRequire\w+|wrapMcpServerWithSentry|freeze)$/;

/**
 * What an expression may hold, followed through variables, members, calls, types and the project's other
 * files. A promise counts as the value that it resolves to.
 */
export const valuesOf: (node: Node) => Value[] = resolver((node: Node) => {
  const values = follow(node);
  return values.length > 0 ? values : [nodeValue(node)];
});

/** The project's own function that an expression certainly is. */
export function functionOf(node: Node): FunctionNode | undefined {
  const found = onlyNodeOf(valuesOf(node));
  return found && isFunction(found) ? found : undefined;
}

/** Whether an expression may be that export of a dependency. See `External` for paths. */
export function isExternal(node: Node, module: RegExp, path: RegExp): boolean {
  return valuesOf(node).some(
    (value) => value.kind === "external" && module.test(value.module) && path.test(value.path),
  );
}

/** Whether a value is the runtime's export at that path: "fatal" is the function, "harden.()" its result. */
export function isRuntime(value: Value, path: string): boolean {
  return value.kind === "external" && value.module === RUNTIME_PACKAGE && value.path === path;
}

export function isRuntimeCall(node: Node | null | undefined, name: string): boolean {
  return node?.type === "CallExpression" && valuesOf(node.callee).some((value) => isRuntime(value, name));
}

/** Several expressions' values together, leaving out the `null` that a lazy variable starts with. */
export function valuesOfAll(nodes: readonly Node[]): Value[] {
  return nodes.filter((node) => !isNullish(node)).flatMap((node) => valuesOf(node));
}

/** Whether the analysis knows what a value is, and did not merely stop at it. */
export function isKnown(value: Value): boolean {
  if (value.kind !== "node") return true;
  return isFunction(value.node) || isClass(value.node) || value.node.type === "ObjectExpression";
}

function follow(node: Node): Value[] {
  switch (node.type) {
    case "Identifier": {
      const variable = variableOf(node);
      return variable ? valuesOfVariable(variable) : [];
    }
    case "TSAsExpression":
    case "TSTypeAssertion": {
      const values = valuesOf(node.expression);
      const declared = values.some(isKnown) ? [] : valuesOfType(node.typeAnnotation);
      return declared.length > 0 ? declared : values;
    }
    case "TSSatisfiesExpression":
    case "TSNonNullExpression":
    case "TSInstantiationExpression":
    case "ChainExpression":
      return valuesOf(node.expression);
    case "AwaitExpression":
      return valuesOf(node.argument);
    case "AssignmentExpression":
      return valuesOf(node.right);
    case "SequenceExpression":
      return valuesOfAll(node.expressions.slice(-1));
    case "ConditionalExpression":
      return valuesOfAll([node.consequent, node.alternate]);
    case "LogicalExpression":
      return valuesOfAll(node.operator === "&&" ? [node.right] : [node.left, node.right]);
    case "MemberExpression": {
      const name = keyOf(node);
      return name === undefined ? [] : membersOf(valuesOf(node.object), name);
    }
    case "ThisExpression":
      return valuesOfThis(node);
    case "NewExpression":
      return instancesOf(valuesOf(node.callee));
    case "ImportExpression": {
      const specifier = requiredModuleOf(node);
      return specifier === undefined ? [] : moduleValuesOf(fileOf(node), specifier);
    }
    case "CallExpression":
      return valuesOfCall(node);
    default:
      return [];
  }
}

function valuesOfThis(node: Node): Value[] {
  for (const ancestor of ancestorsOf(node)) {
    const member = ancestor.type === "FunctionExpression" ? ancestor.parent : ancestor;
    if (member.type === "Property") return [nodeValue(member.parent)];
    if (member.type === "MethodDefinition" || member.type === "PropertyDefinition") {
      const owner = member.parent.parent;
      return [member.static ? nodeValue(owner) : { kind: "instance", of: owner }];
    }
    if (ancestor.type === "FunctionExpression" || ancestor.type === "FunctionDeclaration") break;
  }
  return [];
}

function valuesOfCall(call: Ast.CallExpression): Value[] {
  const specifier = requiredModuleOf(call);
  if (specifier !== undefined) return requiredValuesOf(fileOf(call), specifier);
  const name = calleeNameOf(call) ?? "";
  const callee = unwrap(call.callee);
  if (name === "bind" && callee.type === "MemberExpression") return valuesOf(callee.object);
  const [first] = call.arguments;
  if (first && (PASS_THROUGH.test(name) || isRuntimeCall(call, "hardenServer"))) return valuesOf(first);
  if (first && isRuntimeCall(call, "reconnecting")) return resultsOf(valuesOf(first));
  return resultsOf(valuesOf(call.callee));
}

/** What calling any of these values may give. */
export function resultsOf(callees: readonly Value[]): Value[] {
  return callees.flatMap((callee) => {
    if (callee.kind === "external") return [stepInto(callee, "()")];
    if (callee.kind !== "node" || !isFunction(callee.node)) return [];
    return valuesOfDeclared(callee.node.returnType, () =>
      valuesOfAll(returnedBy(callee.node as FunctionNode)),
    );
  });
}

/**
 * The values of something that has both a declared type and code that fills it. Code says more than a type,
 * so the type counts only where the code cannot be followed.
 */
export function valuesOfDeclared(
  type: Ast.TSTypeAnnotation | null | undefined,
  filled: () => Value[],
): Value[] {
  const values = filled();
  if (!type || (values.length > 0 && values.every(isKnown) && !values.some(isOpaqueResult))) return values;
  const declared = valuesOfType(type.typeAnnotation);
  return declared.length > 0 ? [...values.filter(isKnown), ...declared] : values;
}

const isOpaqueResult = (value: Value): boolean => value.kind === "external" && value.path.endsWith("()");
