// Which of the runtime's exports a file asks for.
import type { SourceFile } from "./source-file.ts";
import { variableOf } from "./syntax/bindings.ts";
import { keyOf, requiredModuleOf, stringOf, withWrappers } from "./syntax/expressions.ts";
import { nodesOf, type Node } from "./syntax/tree.ts";
import { isRuntimeSpecifier, RUNTIME_PACKAGE } from "./values/value.ts";

/** One place that names a runtime file. */
export interface RuntimeUse {
  /** The specifier's string. */
  readonly node: Node;
  readonly specifier: string;
  /** The exports that it is seen to take. */
  readonly names: readonly string[];
  /**
   * What else it may take. `export *` hands on "all" of them. It is "unknown" where the module goes out of
   * sight, as into a function or a test's mock.
   */
  readonly others?: "all" | "unknown";
}

/** Stands among names for those that cannot be seen. */
const UNKNOWN = undefined;
type Taken = (string | typeof UNKNOWN)[];

export function runtimeUsesIn(file: SourceFile): RuntimeUse[] {
  if (!file.text.includes("mcp-harden")) return [];
  return [...nodesOf(file, "Literal"), ...nodesOf(file, "TemplateLiteral")].flatMap((node): RuntimeUse[] => {
    const specifier = stringOf(node) ?? "";
    if (!specifier.includes("/") || !isRuntimeSpecifier(specifier) || specifier === RUNTIME_PACKAGE)
      return [];
    const holder = node.parent as Node;
    if (holder.type === "ExportAllDeclaration") return [{ node, specifier, names: [], others: "all" }];
    const taken = takenBy(holder);
    const names = taken.filter((name) => name !== UNKNOWN);
    return [{ node, specifier, names, ...(taken.includes(UNKNOWN) && { others: "unknown" }) }];
  });
}

function takenBy(holder: Node): Taken {
  switch (holder.type) {
    case "ImportDeclaration":
      return holder.specifiers.flatMap((each) =>
        each.type === "ImportSpecifier" ? [nameOf(each.imported)] : takenInto(each.local),
      );
    case "ExportNamedDeclaration":
      return holder.specifiers.map(({ local }) => nameOf(local));
    case "TSExternalModuleReference":
      return holder.parent.type === "TSImportEqualsDeclaration" ? takenInto(holder.parent.id) : [UNKNOWN];
    case "TSImportType":
      return [holder.qualifier ? nameOf(holder.qualifier) : UNKNOWN];
    case "ImportExpression":
      return takenFromPromise(holder);
    case "CallExpression":
      return requiredModuleOf(holder) === undefined ? [UNKNOWN] : takenFrom(holder);
    default:
      // A path in a list or a setting loads nothing.
      return [];
  }
}

const nameOf = (node: Node): string | undefined => (node.type === "Identifier" ? node.name : stringOf(node));

function takenFromPromise(promise: Node): Taken {
  const user = withWrappers(promise).parent as Node;
  if (user.type === "AwaitExpression") return takenFrom(user);
  const callback =
    keyOf(user) === "then" && user.parent?.type === "CallExpression" && user.parent.arguments[0];
  const parameter = callback && "params" in callback && callback.params[0];
  return parameter ? takenInto(parameter) : [UNKNOWN];
}

/** What is read from an expression that holds the whole module. */
function takenFrom(module: Node): Taken {
  const outer = withWrappers(module);
  const user = outer.parent as Node;
  if (user.type === "MemberExpression" && user.object === outer) return [keyOf(user)];
  if (user.type === "TSQualifiedName") return [user.right.name];
  // A variable that is given another variable is not followed, so that this always ends.
  const isFollowed = (target: Node): boolean => target.type !== "Identifier" || module.type !== "Identifier";
  return user.type === "VariableDeclarator" && isFollowed(user.id) ? takenInto(user.id) : [UNKNOWN];
}

/** What is read through the pattern or the variable that receives the whole module. */
function takenInto(target: Node): Taken {
  if (target.type === "ObjectPattern") return target.properties.map(keyOf);
  const variable = variableOf(target);
  const isExported = target.parent?.parent?.parent?.type === "ExportNamedDeclaration";
  const reads = variable?.references.filter(({ isWrite }) => !isWrite) ?? [];
  return [...reads.flatMap(({ node }) => takenFrom(node)), ...(variable && !isExported ? [] : [UNKNOWN])];
}
