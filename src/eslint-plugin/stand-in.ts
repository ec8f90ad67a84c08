/**
 * Gets TypeScript checked in a project that has no parser for it. The rules parse a file themselves, so all
 * that ESLint needs is a text that its own parser accepts, with the same offsets and `eslint-disable` comments.
 */
import { createRequire } from "node:module";
import type { Linter } from "eslint";
import manifest from "../../package.json" with { type: "json" };
import { createHost } from "../project/host.ts";
import { ParseError } from "../project/parse.ts";
import { PLUGIN_NAME } from "./settings.ts";

const BEYOND_ESPREE = /\.(?:[cm]?ts|[jt]sx)$/;
const TYPESCRIPT_ESLINT = /[\\/]@typescript-eslint[\\/]parser[\\/]/;

/** Whether anything has loaded typescript-eslint's parser, be it the config file or a shared config. */
export function hasTypeScriptParser(): boolean {
  return Object.keys(createRequire(import.meta.url).cache).some((file) => TYPESCRIPT_ESLINT.test(file));
}

// ESLint lints a file from `preprocess` to `postprocess` without a pause.
let current: { readonly standIn: string; readonly original: string } | undefined;

/** The real text behind the one that ESLint shows a rule. */
export function originalOf(text: string): string {
  return text === current?.standIn ? current.original : text;
}

export const standInProcessor: Linter.Processor = {
  meta: { name: `${PLUGIN_NAME}/stand-in`, version: manifest.version },
  supportsAutofix: true,
  preprocess(text, filename) {
    current = undefined;
    if (!BEYOND_ESPREE.test(filename)) return [text];
    const original = text.replace(/^\uFEFF/, "");
    current = { original, standIn: onlyComments(filename, original) };
    return [text, current.standIn];
  },
  postprocess([asWritten = [], ofStandIn]) {
    current = undefined;
    // Some other parser, such as Babel's, may have read the file after all.
    if (!ofStandIn || !asWritten.some(({ fatal }) => fatal)) return asWritten;
    return ofStandIn.filter(({ ruleId, message }) => (ruleId ?? message).includes(`${PLUGIN_NAME}/`));
  },
};

const blank = (text: string): string => text.replace(/.+/g, (line) => " ".repeat(line.length));

function onlyComments(path: string, text: string): string {
  let standIn = "";
  try {
    for (const { range } of text.includes("eslint") ? createHost().parse(path, text).comments : []) {
      standIn += blank(text.slice(standIn.length, range[0])) + text.slice(...range);
    }
  } catch (error) {
    // The rules report it, if the file is one that they have to read.
    if (!(error instanceof ParseError)) throw error;
  }
  return standIn + blank(text.slice(standIn.length));
}
