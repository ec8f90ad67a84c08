import type * as Ast from "yuku";
import type { Node, NodeOf } from "./tree.ts";

type Wrapper = NodeOf<
  "TSAsExpression" | "TSSatisfiesExpression" | "TSTypeAssertion" | "TSNonNullExpression" | "ChainExpression"
>;

const WRAPPERS = new Set([
  "TSAsExpression",
  "TSSatisfiesExpression",
  "TSTypeAssertion",
  "TSNonNullExpression",
  "ChainExpression",
]);

const isWrapper = (node: Node): node is Wrapper => WRAPPERS.has(node.type);

/** The expression inside casts and other syntax that leaves its value as it is. */
export function unwrap(node: Node): Node {
  let inner = node;
  while (isWrapper(inner)) inner = inner.expression;
  return inner;
}

/** The opposite of `unwrap`: an expression together with the casts around it. */
export function withWrappers(node: Node): Node {
  let outer = node;
  while (outer.parent && isWrapper(outer.parent)) outer = outer.parent;
  return outer;
}

export function stringOf(node: Node | null | undefined): string | undefined {
  const inner = node && unwrap(node);
  if (inner?.type === "Literal") return typeof inner.value === "string" ? inner.value : undefined;
  if (inner?.type !== "TemplateLiteral" || inner.expressions.length > 0) return undefined;
  return inner.quasis[0]?.value.cooked ?? undefined;
}

export function isLiteral(node: Node | null | undefined, value: boolean | number | null): boolean {
  const inner = node && unwrap(node);
  return inner?.type === "Literal" && inner.value === value && !("regex" in inner && inner.regex);
}

export function isNullish(node: Node): boolean {
  const inner = unwrap(node);
  return isLiteral(inner, null) || (inner.type === "Identifier" && inner.name === "undefined");
}

/** The fixed name of a member access, property or class member. Private names keep their `#`. */
export function keyOf(node: Node): string | undefined {
  if (!("computed" in node)) return undefined;
  const key = "property" in node ? node.property : "key" in node ? node.key : undefined;
  if (key?.type === "PrivateIdentifier") return `#${key.name}`;
  return key?.type === "Identifier" && !node.computed ? key.name : stringOf(key);
}

/** The last name in `a` or `b.a`. */
export function lastNameOf(node: Node): string | undefined {
  return node.type === "Identifier" ? node.name : keyOf(node);
}

/** The last name in `f(…)`, `a.f(…)` or `new a.F(…)`. */
export function calleeNameOf(call: Ast.CallExpression | Ast.NewExpression): string | undefined {
  const callee = unwrap(call.callee);
  if (callee.type === "Identifier") return callee.name;
  // TypeScript compiles a call of an import to `(0, module.f)(…)`.
  return keyOf(callee.type === "SequenceExpression" ? (callee.expressions.at(-1) ?? callee) : callee);
}

export function propertyOf(object: Ast.ObjectExpression, name: string): Ast.Property | undefined {
  return object.properties.findLast((property) => keyOf(property) === name) as Ast.Property | undefined;
}

/** `a`, `this.a` or `a.b.c`: reading it a second time has no effect. */
export function isPlainReference(node: Node): boolean {
  if (node.type === "Identifier" || node.type === "ThisExpression") return true;
  return node.type === "MemberExpression" && keyOf(node) !== undefined && isPlainReference(node.object);
}

/** The module named by `require("…")` or `import("…")`. */
export function requiredModuleOf(node: Node): string | undefined {
  if (node.type === "ImportExpression") return stringOf(node.source);
  if (node.type !== "CallExpression" || node.callee.type !== "Identifier") return undefined;
  return node.callee.name === "require" ? stringOf(node.arguments[0]) : undefined;
}
