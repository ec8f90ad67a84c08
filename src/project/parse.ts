import { parse as parseText, type Program, type SourceFile as Parsed } from "yuku";
import type { SourceFile, SourceText } from "../analysis/source-file.ts";
import { positionOf } from "../analysis/syntax/positions.ts";
import { indexTree } from "../analysis/syntax/tree.ts";

export class ParseError extends Error {
  override name = "ParseError";
  readonly line: number;
  readonly column: number;

  constructor(message: string, text: string, offset: number) {
    super(message);
    ({ line: this.line, column: this.column } = positionOf({ text }, offset));
  }
}

function parseOrThrow({ path, text }: SourceText): Parsed {
  const parseAs = (sourceType: "module" | "commonjs"): Parsed =>
    parseText(text, {
      path,
      sourceType,
      analyze: true,
      preserveParens: false,
      // People write JSX in .js files, and it is never ambiguous there.
      ...(/\.[cm]?js$/.test(path) && { lang: "jsx" }),
    });
  const parsed = parseAs(path.endsWith(".cjs") ? "commonjs" : "module");
  const error = parsed.diagnostics.find(({ severity }) => severity === "error");
  if (!error) return parsed;
  // Only CommonJS may `return` at the top level, and these files do not say which they are.
  const asCommonJs = /\.(?:js|cts)$/.test(path) && parseAs("commonjs");
  if (asCommonJs && asCommonJs.diagnostics.length === 0) return asCommonJs;
  throw new ParseError(error.message, text, error.start);
}

/** Throws a `ParseError` for bad syntax at once. The tree is built when first used. */
export function parse(source: SourceText): SourceFile {
  const parsed = parseOrThrow(source);
  let program: Program | undefined;
  return {
    // With all that the quick looks at its text have found.
    ...source,
    get program() {
      if (!program) indexTree(this, (program = parsed.program));
      return program;
    },
    get comments() {
      return parsed.comments;
    },
    get names() {
      // They lead to nodes, which must be finished by then.
      void this.program;
      return parsed;
    },
  };
}
