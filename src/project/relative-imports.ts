import path from "node:path";
import type { SourceFile } from "../analysis/source-file.ts";

/**
 * Where a file's relative imports point, as absolute paths with the extension that was written.
 * Imports of types alone are left out: they never run, so they prove nothing about what resolves.
 */
export function relativeImports({ path: file, program, scopes }: SourceFile): string[] {
  const specifiers = program.body.flatMap((statement) => {
    if (statement.type !== "ImportDeclaration" || statement.importKind === "type") return [];
    const runs = scopes
      .getDeclaredVariables(statement)
      .some(({ references }) => references.some((reference) => reference.isValueReference));
    return runs ? [statement.source.value] : [];
  });
  return specifiers
    .filter((specifier) => /^\.\.?\//.test(specifier))
    .map((specifier) => path.resolve(path.dirname(file), specifier));
}
