import { analyze, type ScopeManager } from "@typescript-eslint/scope-manager";
import type { TSESTree } from "@typescript-eslint/types";
import { parseSync, visitorKeys, type ParserOptions, type Span } from "oxc-parser";
import type { Host, SourceFile } from "../analysis/source-file.ts";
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

function parseOrThrow(path: string, text: string): ReturnType<typeof parseSync> {
  // The scope manager expects TypeScript's extra fields on JavaScript too.
  const options: ParserOptions = { preserveParens: false, astType: "ts" };
  // People write JSX in .js files, and it is never ambiguous there.
  if (/\.[cm]?js$/.test(path)) options.lang = "jsx";
  const result = parseSync(path, text, options);
  const error = result.errors.find(({ severity }) => severity === "Error");
  if (!error) return result;
  // Only CommonJS may `return` at the top level, and a .js file does not say which it is.
  const asCommonJs = path.endsWith(".js") && parseSync(path, text, { ...options, sourceType: "commonjs" });
  if (asCommonJs && asCommonJs.errors.length === 0) return asCommonJs;
  throw new ParseError(error.message, text, error.labels[0]?.start ?? 0);
}

/** Throws a `ParseError` for bad syntax at once. The tree and the scopes are built when first used. */
export function parse(path: string, text: string, host: Host): SourceFile {
  const result = parseOrThrow(path, text);
  let program: TSESTree.Program | undefined;
  let comments: TSESTree.Comment[] | undefined;
  let scopes: ScopeManager | undefined;
  return {
    path,
    text,
    host,
    get program() {
      return (program ??= finished(this, result.program as unknown as TSESTree.Program));
    },
    get comments() {
      return (comments ??= result.comments.map(
        ({ type, value, start, end }) => ({ type, value, range: [start, end] }) as TSESTree.Comment,
      ));
    },
    get scopes() {
      return (scopes ??= analyze(this.program, {
        sourceType: "module",
        lib: [],
        childVisitorKeys: visitorKeys,
      }));
    },
  };
}

/** Ranges are added here, since the parser would send each one through JSON. */
function finished(file: SourceFile, program: TSESTree.Program): TSESTree.Program {
  indexTree(file, program, (node, parent) => {
    const { start, end } = node as unknown as Span;
    node.range = [start, end];
    node.parent = parent;
  });
  return program;
}
