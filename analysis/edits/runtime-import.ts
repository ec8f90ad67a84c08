import type * as Ast from "yuku";
import type { Edit, RuntimeName } from "../check.ts";
import { memoized } from "../maps.ts";
import type { SourceFile } from "../source-file.ts";
import { claimsOn } from "../syntax/bindings.ts";
import { keyOf, requiredModuleOf } from "../syntax/expressions.ts";
import { nodesOf, textOf, type Node } from "../syntax/tree.ts";
import { isRuntimeSpecifier } from "../values/value.ts";
import { newImportAt } from "./import-place.ts";
import { indentOf, insertAt, quoted, styleOf } from "./layout.ts";

export interface RuntimeImport {
  readonly specifier: string;
  readonly commonjs: boolean;
}

/** One name in `import { … }` or `const { … } = require(…)`. */
interface Binding {
  readonly node: Node;
  readonly imported: string | undefined;
  readonly local: string | undefined;
}

const existingImportsOf = memoized((file: SourceFile) =>
  file.program.body.flatMap((statement): { specifier: string; bindings: Binding[] }[] => {
    if (statement.type === "ImportDeclaration") {
      if (!isRuntimeSpecifier(statement.source.value) || statement.importKind === "type") return [];
      const bindings = statement.specifiers
        .filter((node) => node.type === "ImportSpecifier")
        .map((node) => ({ node, imported: nameOf(node.imported), local: node.local.name }));
      return [{ specifier: statement.source.value, bindings }];
    }
    return (statement.type === "VariableDeclaration" ? statement.declarations : []).flatMap(
      ({ id, init }) => {
        const specifier = init?.type === "CallExpression" ? requiredModuleOf(init) : undefined;
        if (specifier === undefined || !isRuntimeSpecifier(specifier)) return [];
        const bindings = (id.type === "ObjectPattern" ? id.properties : [])
          .filter((node) => node.type === "Property")
          .map((node) => ({ node, imported: keyOf(node), local: nameOf(node.value) }));
        return [{ specifier, bindings }];
      },
    );
  }),
);

const nameOf = (node: Node): string | undefined => (node.type === "Identifier" ? node.name : undefined);

/** The specifier by which a file already imports the runtime. */
export function runtimeImportOf(file: SourceFile): string | undefined {
  return existingImportsOf(file)[0]?.specifier;
}

/** The name under which the file has imported an export, if nothing in the file shadows it. */
function importedAs(file: SourceFile, name: RuntimeName): string | undefined {
  return existingImportsOf(file)
    .flatMap(({ bindings }) => bindings)
    .find(({ imported, local }) => imported === name && local && claimsOn(file, local) === 1)?.local;
}

export function isImported(file: SourceFile, name: RuntimeName): boolean {
  return importedAs(file, name) !== undefined;
}

/** What to call a runtime export in this file: its own name, or `mcpName` where that is taken. */
export function runtimeName(file: SourceFile, name: RuntimeName): string {
  const alias = `mcp${name.charAt(0).toUpperCase()}${name.slice(1)}`;
  let local = importedAs(file, name);
  for (let attempt = 0; local === undefined; attempt++) {
    const candidate = attempt === 0 ? name : attempt === 1 ? alias : `${alias}${attempt}`;
    if (claimsOn(file, candidate) === 0) local = candidate;
  }
  return local;
}

/** Imports names that the file lacks. They land in alphabetical order, however many steps it takes. */
export function importEdits(file: SourceFile, names: readonly RuntimeName[], from: RuntimeImport): Edit[] {
  const sorted = names.toSorted();
  const spell = (name: RuntimeName, commonjs: boolean): string => {
    const local = runtimeName(file, name);
    return local === name ? name : `${name}${commonjs ? ": " : " as "}${local}`;
  };

  const bindings = existingImportsOf(file).find((found) => found.bindings.length > 0)?.bindings ?? [];
  const last = bindings.at(-1);
  if (last) {
    const indent = indentOf(last.node);
    const separator = indent === undefined ? ", " : `,${styleOf(file).newline}${indent}`;
    return sorted.map((name) => {
      const code = spell(name, last.node.type === "Property");
      const next = bindings.find(({ imported = "" }) => imported > name);
      return next ? insertAt(next.node.start, code + separator) : insertAt(last.node.end, separator + code);
    });
  }

  if (sorted.length === 0) return [];
  const space = hasTightBraces(file) ? "" : " ";
  const list = `{${space}${sorted.map((name) => spell(name, from.commonjs)).join(", ")}${space}}`;
  const source = quoted(file, from.specifier);
  return [
    newImportAt(file, from.commonjs ? `const ${list} = require(${source})` : `import ${list} from ${source}`),
  ];
}

function hasTightBraces(file: SourceFile): boolean {
  const sample: Node | undefined = nodesOf(file, "ImportSpecifier")[0] ?? nodesOf(file, "ObjectPattern")[0];
  const holder = sample?.type === "ImportSpecifier" ? (sample.parent as Ast.ImportDeclaration) : sample;
  return !!holder && /\{\S/.test(textOf(holder));
}
