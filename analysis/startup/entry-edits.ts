import type { Edit, Fix } from "../check.ts";
import { newImportAt } from "../edits/import-place.ts";
import { indentStepOf, insertAt, quoted, styleOf } from "../edits/layout.ts";
import { isTypeScript, type SourceFile } from "../source-file.ts";
import { claimsOn, variableAt } from "../syntax/bindings.ts";
import { definitionsOf } from "../syntax/definitions.ts";
import { fileOf, rangeOf, textOf, type Node } from "../syntax/tree.ts";
import { valuesOfVariable } from "../values/variables.ts";
import type { EntryTest } from "./entry-tests.ts";

/** Compares the script's real path, and leaves the rest of the author's test as it is. */
export function resolveScript({ node, script, followsLinks, handMadeUrl }: EntryTest): Fix | undefined {
  // `endsWith` would accept the empty path of a process that has no script.
  if (node.type !== "BinaryExpression") return undefined;
  const file = fileOf(node);
  const imports = new Map<string, string[]>();
  const use = (module: string, name: string): string => {
    if (isImported(node, module, name)) return name;
    const local = freeName(file, name);
    imports.set(module, [...(imports.get(module) ?? []), local === name ? name : `${name} as ${local}`]);
    return local;
  };

  const helper = freeName(file, "realScriptPath");
  const edits: Edit[] = [];
  if (handMadeUrl) {
    const path = pathIn(handMadeUrl);
    if (!path) return undefined;
    edits.push(
      { range: [handMadeUrl.start, path.start], text: `${use("url", "pathToFileURL")}(` },
      { range: [path.end, handMadeUrl.end], text: ").href" },
    );
  }
  if (!followsLinks) {
    edits.push(
      { range: rangeOf(script), text: `${helper}()` },
      helperAtEnd(file, helper, use("fs", "existsSync"), use("fs", "realpathSync")),
    );
  }

  const lines = [...imports].map(
    ([module, names]) => `import { ${names.join(", ")} } from ${quoted(file, `node:${module}`)}`,
  );
  return { edits: [...lines.map((line) => newImportAt(file, line)), ...edits], imports: [] };
}

/** The one expression after `file://`. */
function pathIn(url: Node): Node | undefined {
  if (url.type === "BinaryExpression") return url.left.type === "Literal" ? url.right : undefined;
  const [path, ...others] = url.type === "TemplateLiteral" ? url.expressions : [];
  return path && others.length === 0 && textOf(url).endsWith("}`") ? path : undefined;
}

function isImported(place: Node, module: string, name: string): boolean {
  const variable = variableAt(place, name);
  const values = variable && definitionsOf(variable)[0]?.kind === "import" ? valuesOfVariable(variable) : [];
  return values.some((value) => value.kind === "external" && value.module === module && value.path === name);
}

function freeName(file: SourceFile, name: string): string {
  let local = name;
  for (let attempt = 2; claimsOn(file, local) > 0; attempt++) local = name + attempt;
  return local;
}

/** A bare `realpathSync` would throw in a process that only imports the module and has no such script. */
function helperAtEnd(file: SourceFile, name: string, exists: string, realpath: string): Edit {
  const { newline, semicolon } = styleOf(file);
  const step = indentStepOf(file);
  const lines = [
    "",
    "",
    "// npx and bin links start this file through a symlink.",
    `function ${name}()${isTypeScript(file.path) ? ": string" : ""} {`,
    `${step}const script = process.argv[1] ?? ${quoted(file, "")}${semicolon}`,
    `${step}return ${exists}(script) ? ${realpath}(script) : script${semicolon}`,
    "}",
  ];
  return insertAt(file.text.trimEnd().length, lines.join(newline));
}
