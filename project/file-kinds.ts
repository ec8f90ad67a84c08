import path from "node:path";
import { isTypeScript } from "../analysis/source-file.ts";

export const RUNTIME_NAME = "mcp-harden";

const TEST_FOLDERS = ["", "unit-", "unit_", "integration-", "integration_", "e2e-", "e2e_"]
  .flatMap((kind) => [`${kind}test`, `${kind}tests`])
  .concat("e2e", "fixtures");
const FOREIGN_FOLDERS = ["node_modules", "bower_components", "vendor", "third_party"];
const JEST_FOLDERS = ["__test__", "__tests__", "__mocks__", "__fixtures__"];
const EXAMPLE_FOLDERS = ["example", "examples", "samples"];
/** The part of a name before its extension, as in `server.test.ts`. */
const SIDE_SUFFIXES = ["test", "spec", "e2e-spec", "min", "bundle"];
const SIDE_FILE = new RegExp(`\\.(?:${SIDE_SUFFIXES.join("|")})\\.\\w+$`);

/** What `isSideFolder`, `isExampleFolder` and `isOwnSource` leave out, for ESLint's `ignores`. */
export const SIDE_GLOBS: readonly string[] = [
  `**/!(tools)/@(${TEST_FOLDERS.join("|")})/**`,
  `@(${[...TEST_FOLDERS, ...EXAMPLE_FOLDERS].join("|")})/**`,
  `**/@(${[...FOREIGN_FOLDERS, ...JEST_FOLDERS].join("|")}|.*)/**`,
  `**/*.@(${SIDE_SUFFIXES.join("|")}).+([^.])`,
  "**/.*",
];

export const TEST_GLOBS: readonly string[] = [
  "**/*.{test,spec,e2e-spec}.*",
  `**/{${[...TEST_FOLDERS, ...JEST_FOLDERS].join(",")}}/**`,
];

/** JavaScript or TypeScript that runs. A declaration file does not. */
export function isCode(file: string): boolean {
  return /\.(?:[cm]?[jt]s|[jt]sx)$/.test(file) && !/\.d\.[cm]?ts$/.test(file);
}

export function isRuntimeFile(file: string): boolean {
  return /(?:^|[\\/])mcp-harden\.(?:[cm]?ts|[cm]js)$/.test(file);
}

/** Code that a package's authors wrote for it to run, going by the file's name. */
export function isOwnSource(name: string): boolean {
  return isCode(name) && !name.startsWith(".") && !SIDE_FILE.test(name);
}

/** Sets up a tool, as `vitest.config.ts` does, and so says nothing about where the sources are. */
export function isToolConfig(name: string): boolean {
  return /\.(?:config|setup|workspace)\.\w+$/.test(name);
}

/** A folder of tests, of other people's code or of a tool's state, going by its name and its parent's. */
export function isSideFolder(folder: string): boolean {
  const name = path.basename(folder);
  // A server for a test runner keeps real tools in `tools/tests/`.
  if (TEST_FOLDERS.includes(name)) return path.basename(path.dirname(folder)) !== "tools";
  return name.startsWith(".") || FOREIGN_FOLDERS.includes(name) || JEST_FOLDERS.includes(name);
}

/** For a folder beside a `package.json`. Deeper down, one of this name may hold a server's own tools. */
export function isExampleFolder(folder: string): boolean {
  return EXAMPLE_FOLDERS.includes(path.basename(folder));
}

const BUNDLER_MARK = /^(?:var __commonJS(?:Min)? = |\/\/ ?(?:#region )?\S*node_modules\/\S+$|\/\*{6}\/)/m;
const LONG_LINE = 1000;

/** A bundler's or minifier's output. It holds its dependencies' code, and the next build undoes an edit. */
export function isBundle(file: string, text: string): boolean {
  if (isTypeScript(file)) return false;
  if (BUNDLER_MARK.test(text)) return true;
  // A long line of data, such as an icon, has no statements in it.
  const minified = text
    .split(/[\r\n]/)
    .filter((line) => line.length > LONG_LINE && line.split(/\breturn\b|=>/, 6).length > 5);
  return minified.join("").length > text.length / 2;
}
