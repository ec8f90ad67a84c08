import type * as Ast from "yuku";

/** One parsed file, as the checks see it. */
export interface SourceFile {
  /** Absolute. */
  readonly path: string;
  /** Without a BOM. Every range is an offset into this text. */
  readonly text: string;
  /** Every node has its `parent`. */
  readonly program: Ast.Program;
  readonly comments: readonly Ast.Comment[];
  /** Its scopes, what they declare, and each use of a name. */
  readonly names: Pick<Ast.SourceFile, "scopes" | "bindings" | "references" | "imports">;
  readonly host: Host;
}

/** What the checks may ask about the rest of the project. The analysis itself never touches the disk. */
export interface Host {
  /** The project's own file behind an import; nothing for a dependency or a file that does not parse. */
  load(specifier: string, importer: string): SourceFile | undefined;
  /** Like `load`, without the cost of parsing. */
  peek(specifier: string, importer: string): SourceText | undefined;
  /** Every dependency that the `package.json` nearest to the file declares, with its version range. */
  dependenciesOf(path: string): Readonly<Record<string, string>>;
  /** The folder of that `package.json`, and the text of the first of the named files that is in it. */
  packageFileOf(path: string, names: readonly string[]): { root: string; text: string | undefined };
}

/** A file before it is parsed. */
export type SourceText = Pick<SourceFile, "path" | "text" | "host">;

export function isTypeScript(file: string): boolean {
  return /\.[cm]?tsx?$/.test(file);
}
