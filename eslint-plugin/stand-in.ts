/**
 * Gets TypeScript checked in a project that has no parser for it. The rules parse a file themselves, so all
 * that ESLint needs is a text that its own parser accepts, with the same offsets and `eslint-disable` comments.
 */
import { createRequire } from "node:module";
import type { Linter } from "eslint";
import manifest from "../package.json" with { type: "json" };
import { createHost } from "../project/host.ts";
import { parse, ParseError } from "../project/parse.ts";
import { PLUGIN_NAME } from "./settings.ts";

const BEYOND_ESPREE = /\.(?:[cm]?ts|[jt]sx)$/;
const TYPESCRIPT_ESLINT = /[\\/]@typescript-eslint[\\/]parser[\\/]/;

let hasTypeScriptParser = false;

/**
 * Whether a file is beyond ESLint's own parser, in a run that has not loaded typescript-eslint's. It is asked
 * as files are linted, when the config file and every shared config have made all their imports.
 */
export function needsStandIn(file: string): boolean {
  if (hasTypeScriptParser || !BEYOND_ESPREE.test(file)) return false;
  hasTypeScriptParser = Object.keys(createRequire(import.meta.url).cache).some((each) =>
    TYPESCRIPT_ESLINT.test(each),
  );
  return !hasTypeScriptParser;
}

/** ESLint lints a file as written and then its stand-in, from `preprocess` to `postprocess` without a pause. */
let current: { original: string; standIn: string; error?: ParseError; checked?: boolean } | undefined;

/** The real text behind the one that ESLint shows a rule. Nothing for the stand-in of a file that needed none. */
export function textToCheck(shown: string): string | undefined {
  if (shown === current?.standIn) return current.checked ? undefined : current.original;
  if (current) current.checked = true;
  return shown;
}

export const standInProcessor: Linter.Processor = {
  meta: { name: `${PLUGIN_NAME}/stand-in`, version: manifest.version },
  supportsAutofix: true,
  preprocess(text, filename) {
    current = needsStandIn(filename) ? standInFor(filename, text.replace(/^\uFEFF/, "")) : undefined;
    return current ? [text, current.standIn] : [text];
  },
  postprocess([asWritten = [], ofStandIn]) {
    const error = current?.error;
    current = undefined;
    // Another parser, such as Babel's, may have read the file. A failure with no line is about its set-up.
    const failure = asWritten.find(({ fatal, line }) => fatal && line);
    if (!ofStandIn || !failure) return asWritten;
    if (error)
      return [
        { ...failure, message: `Parsing error: ${error.message}`, line: error.line, column: error.column },
      ];
    return ofStandIn.filter(({ ruleId, message }) => (ruleId ?? message).includes(`${PLUGIN_NAME}/`));
  },
};

const blank = (text: string): string => text.replace(/.+/g, (line) => " ".repeat(line.length));

function standInFor(path: string, original: string): typeof current {
  try {
    let standIn = "";
    for (const { start, end } of parse({ path, text: original, host: createHost() }).comments) {
      standIn += blank(original.slice(standIn.length, start)) + original.slice(start, end);
    }
    return { original, standIn: standIn + blank(original.slice(standIn.length)) };
  } catch (error) {
    if (!(error instanceof ParseError)) throw error;
    return { original, standIn: "", error };
  }
}
