import type * as Ast from "yuku";
import { note } from "../maps.ts";
import type { SourceFile } from "../source-file.ts";
import type { ClassNode } from "../syntax/functions.ts";
import type { Node } from "../syntax/tree.ts";

/**
 * Something reached from a dependency. `path` is how: `new sdk.McpServer().tool` is "McpServer.new.tool", and
 * a call adds "()". A default export adds nothing, so every way of importing gives the same path.
 */
export interface External {
  readonly kind: "external";
  readonly module: string;
  readonly path: string;
}

/** One thing that an expression may hold. */
export type Value =
  | External
  /** The namespace of one of the project's files. */
  | { readonly kind: "module"; readonly file: SourceFile }
  | { readonly kind: "instance"; readonly of: ClassNode }
  /** Anything of an object type that the project declares. */
  | { readonly kind: "shape"; readonly type: Ast.TSTypeLiteral | Ast.TSInterfaceDeclaration }
  /** A function, class or literal, or the place past which the value cannot be followed. */
  | { readonly kind: "node"; readonly node: Node };

/** The runtime as a package. Every `External` from the runtime has this module, whichever copy is imported. */
export const RUNTIME_PACKAGE = "mcp-harden/runtime";

/** The module of an `External` that comes from a file of the project that does not parse. */
export const UNPARSED_MODULE = "\0unparsed";

export function isRuntimeSpecifier(specifier: string): boolean {
  return /(?:^|\/)mcp-harden(?:\.[cm]?[jt]s|\/runtime)?$/.test(specifier);
}

export function nodeValue(node: Node): Value {
  return { kind: "node", node };
}

export function isObjectLiteral(value: Value): boolean {
  return value.kind === "node" && value.node.type === "ObjectExpression";
}

export function stepInto(value: External, step: string): External {
  if (step === "default") return value;
  return { ...value, path: value.path ? `${value.path}.${step}` : step };
}

/** The node behind a list of values, when there is only one. */
export function onlyNodeOf(values: readonly Value[]): Node | undefined {
  const [value] = values;
  return values.length === 1 && value?.kind === "node" ? value.node : undefined;
}

/** More candidates than this say nothing about a value, and following them all could take exponential time. */
const MAX_VALUES = 16;
const MAX_DEPTH = 60;
let depth = 0;

/** Caches a resolver, and makes it answer "nothing" where the code goes round in a circle or too deep. */
export function resolver<Key extends object>(resolve: (key: Key) => Value[]): (key: Key) => Value[] {
  const results = note<Key, Value[]>();
  return (key) => {
    const known = results.on(key);
    if (known || depth >= MAX_DEPTH) return known ?? [];
    results.put(key, []);
    depth++;
    try {
      return results.put(key, distinct(resolve(key)));
    } finally {
      depth--;
    }
  };
}

function distinct(values: Value[]): Value[] {
  if (values.length < 2) return values;
  return [...new Map(values.map((value) => [identityOf(value), value])).values()].slice(0, MAX_VALUES);
}

function identityOf(value: Value): unknown {
  switch (value.kind) {
    case "external":
      return `${value.module} ${value.path}`;
    case "module":
      return value.file;
    case "instance":
      return value.of.body;
    case "shape":
      return value.type;
    case "node":
      return value.node;
  }
}
