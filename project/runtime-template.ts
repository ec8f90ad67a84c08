import { readFileSync } from "node:fs";
import path from "node:path";
import { memoizedByName } from "../analysis/maps.ts";
import { isTypeScript } from "../analysis/source-file.ts";
import { ownFile } from "./own-files.ts";

/** The whole runtime in one form, as `scripts/single-file.js` wrote it. */
interface Template {
  readonly text: string;
  readonly values: readonly string[];
  readonly types: readonly string[];
  readonly parts: readonly Part[];
}

interface Part {
  readonly length: number;
  /** One bit for each export that needs it, values first. Without it, the part is in every file. */
  readonly neededBy?: number;
  readonly list?: keyof typeof LISTS;
}

const LISTS = {
  values: (names: string) => `export { ${names} };\n`,
  types: (names: string) => `export type { ${names} };\n`,
  commonjs: (names: string) => `module.exports = { ${names} };\n`,
};

const templateInForm = memoizedByName((form): Template => {
  const read = (kind: string): string =>
    readFileSync(ownFile(`dist/templates/mcp-harden${form}.${kind}`), "utf8");
  return { ...JSON.parse(read("json")), text: read("txt") };
});

const templateOf = (file: string): Template =>
  templateInForm(isTypeScript(file) ? ".ts" : path.extname(file));

/** Every name that a runtime file with this extension can export. */
export function possibleExports(file: string): string[] {
  const { values, types } = templateOf(file);
  return [...values, ...types];
}

/** The code that exports `names`, and holds nothing that they do not need. */
export function runtimeCode(file: string, names: readonly string[]): string {
  const { text, values, types, parts } = templateOf(file);
  const wanted = possibleExports(file).reduce(
    (bits, name, index) => bits | (+names.includes(name) << index),
    0,
  );
  const kept: string[] = [];
  let position = 0;
  for (const { length, neededBy, list } of parts) {
    const part = text.slice(position, (position += length));
    if (list) {
      const listed = (list === "types" ? types : values).filter((name) => names.includes(name));
      if (listed.length > 0) kept.push(LISTS[list](listed.sort(alphabetically).join(", ")));
    } else if (part === "\n" ? kept.at(-1) !== "\n" : neededBy === undefined || neededBy & wanted) {
      kept.push(part);
    }
  }
  return `${kept.join("").trimEnd()}\n`;
}

/** Whatever the machine's language, so that every machine writes the same file. */
const alphabetically = (a: string, b: string): number => (a.toLowerCase() < b.toLowerCase() ? -1 : 1);
