import path from "node:path";
import type { SourceFile } from "../analysis/source-file.ts";

/**
 * Where a file's relative imports point, as absolute paths with the extension that was written.
 * Imports of types alone are left out: they never run, so they prove nothing about what resolves.
 */
export function relativeImports({ path: file, names }: SourceFile): string[] {
  const specifiers = names.imports.flatMap(({ kind, typeOnly, local, specifier }) =>
    kind !== "importEquals" && !typeOnly && local?.references.some((use) => !use.inTypePosition)
      ? specifier
      : [],
  );
  return [...new Set(specifiers)]
    .filter((specifier) => /^\.\.?\//.test(specifier))
    .map((specifier) => path.resolve(path.dirname(file), specifier));
}
