// What a file imports, read from its text without parsing it.
import { codePattern } from "./code-pattern.ts";
import { memoized } from "./maps.ts";
import type { SourceText } from "./source-file.ts";

const SPECIFIER = codePattern(/(?:from|require \(|import(?: \()?) ["'`](?:npm:)?([^"'`\n]+)/g);

/** The modules that a file names. */
export const specifiersIn = memoized((file: SourceText): string[] => [
  ...new Set(Array.from(file.text.matchAll(SPECIFIER), (match) => match[1] as string)),
]);

/** Those of them that are the project's own files. */
export const importsOf = memoized((file: SourceText) =>
  specifiersIn(file).flatMap((specifier) => file.host.peek(specifier, file.path) ?? []),
);

/** Every word in a file, and so every name that it may use from its imports. */
export const wordsIn = memoized(({ text }: SourceText) => new Set(text.match(/[\w$]+/g)));
