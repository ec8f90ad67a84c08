import type { Edit, Fix, RuntimeName } from "../check.ts";
import type { SourceFile } from "../source-file.ts";
import { importEdits, isImported, type RuntimeImport } from "./runtime-import.ts";

export function combineFixes(fixes: readonly Fix[]): Fix {
  return { edits: fixes.flatMap((fix) => fix.edits), imports: fixes.flatMap((fix) => fix.imports) };
}

/** The runtime exports that these fixes call and the file does not import yet. */
export function missingImports(file: SourceFile, fixes: readonly Fix[]): RuntimeName[] {
  return [...new Set(fixes.flatMap((fix) => fix.imports))].filter((name) => !isImported(file, name));
}

/** For fixes that import nothing. */
const NO_IMPORT: RuntimeImport = { specifier: "", commonjs: false };

/** Everything to change in a file for these fixes, in order: their own edits and the import that they need. */
export function editsFor(file: SourceFile, fixes: readonly Fix[], runtime = NO_IMPORT): Edit[] {
  const imports = importEdits(file, missingImports(file, fixes), runtime);
  // Two handlers that share a helper bring the very same edit objects for it.
  const edits = new Set([...imports, ...fixes.flatMap((fix) => fix.edits)]);
  return [...edits].sort((a, b) => a.range[0] - b.range[0] || a.range[1] - b.range[1]);
}

/** Splices edits, as `editsFor` orders them, into a text. */
export function applyEdits(text: string, edits: readonly Edit[]): string {
  let output = "";
  let offset = 0;
  for (const { range, text: replacement } of edits) {
    if (range[0] < offset) throw new Error(`Two edits overlap at offset ${range[0]}.`);
    output += text.slice(offset, range[0]) + replacement;
    offset = range[1];
  }
  return output + text.slice(offset);
}
