import { parse as parseText, type Diagnostic, type Program, type SourceFile as Parsed } from "yuku";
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
  const error = firstErrorIn(parsed);
  if (!error) return parsed;
  // Only CommonJS may `return` at the top level, and these files do not say which they are.
  const other = /\.(?:js|cts)$/.test(path) ? parseAs("commonjs") : parsed;
  const otherError = firstErrorIn(other);
  if (!otherError) return other;
  // The reading that gets further is the one that the author meant.
  const { message, start } = otherError.start > error.start ? otherError : error;
  throw new ParseError(message.includes("nested too deeply") ? TOO_DEEP : message, text, start);
}

const firstErrorIn = ({ diagnostics }: Parsed): Diagnostic | undefined =>
  diagnostics.find(({ severity }) => severity === "error");

const TOO_DEEP =
  "Its code is nested over the limit of about 250 levels. Each `else if` is one, so make a long chain a `switch`.";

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
