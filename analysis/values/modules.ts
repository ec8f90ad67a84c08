import type * as Ast from "yuku";
import { addTo, memoized } from "../maps.ts";
import type { SourceFile } from "../source-file.ts";
import { variableAt } from "../syntax/bindings.ts";
import { keyOf } from "../syntax/expressions.ts";
import type { Node } from "../syntax/tree.ts";
import { valuesOf } from "./expressions.ts";
import { membersOf } from "./members.ts";
import { valuesOfTypeVariable } from "./types.ts";
import {
  isObjectLiteral,
  isRuntimeSpecifier,
  RUNTIME_PACKAGE,
  UNPARSED_MODULE,
  type Value,
} from "./value.ts";
import { valuesOfVariable } from "./variables.ts";

/** The namespace that an import specifier stands for. */
export function moduleValuesOf(importer: SourceFile, specifier: string): Value[] {
  if (isRuntimeSpecifier(specifier)) return [{ kind: "external", module: RUNTIME_PACKAGE, path: "" }];
  const file = importer.host.load(specifier, importer.path);
  if (file) return [{ kind: "module", file }];
  if (importer.host.peek(specifier, importer.path))
    return [{ kind: "external", module: UNPARSED_MODULE, path: "" }];
  return specifier.startsWith(".") ? [] : [{ kind: "external", module: dependencyName(specifier), path: "" }];
}

/** Deno spells a dependency `npm:name@version/file`, and Node's own modules have two spellings. */
const dependencyName = (specifier: string): string =>
  specifier.replace(/^node:/, "").replace(/^npm:(@?[^@]+)(?:@[^/]+)?/, "$1");

/** What `require` gives: the namespace, or whatever replaced `module.exports`. */
export function requiredValuesOf(importer: SourceFile, specifier: string): Value[] {
  return moduleValuesOf(importer, specifier).flatMap((module) => {
    const whole = module.kind === "module" ? exportsOf(module.file).whole : undefined;
    const values = whole ? valuesOf(whole) : [];
    const isNamespace = values.every(isObjectLiteral);
    return isNamespace ? [module] : values;
  });
}

interface Exports {
  readonly named: Map<string, Node[]>;
  /** The specifiers of `export * from`. */
  readonly stars: string[];
  /** What is assigned to `module.exports`. */
  whole?: Node;
}

const nameOf = (node: Ast.Identifier | Ast.StringLiteral): string =>
  node.type === "Identifier" ? node.name : node.value;

const isModuleExports = (node: Node): boolean =>
  node.type === "MemberExpression" &&
  node.object.type === "Identifier" &&
  node.object.name === "module" &&
  keyOf(node) === "exports";

const exportsOf = memoized((file: SourceFile): Exports => {
  const exports: Exports = { named: new Map(), stars: [] };
  for (const statement of file.program.body) {
    if (statement.type === "ExportAllDeclaration") {
      if (statement.exported) addTo(exports.named, nameOf(statement.exported), statement);
      else exports.stars.push(statement.source.value);
    } else if (statement.type === "ExportDefaultDeclaration") {
      addTo(exports.named, "default", statement.declaration);
    } else if (statement.type === "ExportNamedDeclaration") {
      for (const specifier of statement.specifiers)
        addTo(exports.named, nameOf(specifier.exported), specifier);
      const { declaration } = statement;
      const declared = declaration?.type === "VariableDeclaration" ? declaration.declarations : [declaration];
      for (const { id } of declared.filter((node) => !!node)) {
        if (id?.type === "Identifier") addTo(exports.named, id.name, id);
      }
    } else if (statement.type === "TSExportAssignment") {
      exports.whole = statement.expression;
    } else if (statement.type === "ExpressionStatement") {
      addCommonJsExport(exports, statement.expression);
    }
  }
  return exports;
});

function addCommonJsExport(exports: Exports, node: Node): void {
  if (node.type !== "AssignmentExpression" || node.left.type !== "MemberExpression") return;
  const { object } = node.left;
  // TypeScript's output first sets every export to `void 0`, in one chain.
  if (node.right.type === "UnaryExpression" || node.right.type === "AssignmentExpression") return;
  if (isModuleExports(node.left)) exports.whole = node.right;
  else if (isModuleExports(object) || (object.type === "Identifier" && object.name === "exports")) {
    addTo(exports.named, keyOf(node.left) ?? "", node.right);
  }
}

/** A file's export: the value, or with `asType` a value of the type of that name. */
export function exportOf(file: SourceFile, name: string, asType = false, seen = new Set<Node>()): Value[] {
  const { named, stars, whole } = exportsOf(file);
  const through = (specifier: string, imported: string): Value[] =>
    moduleValuesOf(file, specifier).flatMap((module) => {
      if (module.kind === "module") return exportOf(module.file, imported, asType, seen);
      return membersOf([module], asType ? `${imported}.new` : imported);
    });
  const local = (place: Node, localName: string): Value[] => {
    const variable = variableAt(place, localName);
    return variable ? (asType ? valuesOfTypeVariable : valuesOfVariable)(variable) : [];
  };

  const node = named.get(name)?.at(-1);
  // Files may re-export each other.
  if (seen.has(node ?? file.program)) return [];
  seen.add(node ?? file.program);
  if (node?.type === "ExportAllDeclaration") return moduleValuesOf(file, node.source.value);
  if (node?.type === "ExportSpecifier") {
    const { source } = node.parent;
    return source ? through(source.value, nameOf(node.local)) : local(node, nameOf(node.local));
  }
  // A function's own name is looked up outside it, where a parameter cannot shadow it.
  if (node?.type === "Identifier") return local(node.parent, node.name);
  if (node) return valuesOf(node);
  if (whole) return name === "default" ? valuesOf(whole) : membersOf(valuesOf(whole), name);

  // A dependency's `export *` claims every name, so it counts only when none of the project's files has it.
  const found = stars.flatMap((specifier) => through(specifier, name));
  const own = found.filter((value) => value.kind !== "external");
  return own.length > 0 ? own : found;
}
