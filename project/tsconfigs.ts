import { readdirSync } from "node:fs";
import path from "node:path";
import { createFilesMatcher, type FileMatcher, parseTsconfig, type TsConfigJsonResolved } from "get-tsconfig";
import { parse } from "jsonc-parser";
import { readStored } from "./source-text.ts";

/** One `tsconfig*.json`, with what it extends. */
export interface Compilation {
  readonly path: string;
  readonly options: NonNullable<TsConfigJsonResolved["compilerOptions"]>;
  /** Absolute. Without one, the compiler takes the deepest folder that holds all of its input. */
  readonly rootDir: string | undefined;
  /** Whether `files` or `include` name the file. The compiler also takes in whatever those import. */
  readonly lists: (file: string) => boolean;
}

/** A package often has several, such as one for the editor and one for the build. */
export function compilationsIn(folder: string): Compilation[] {
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && /^tsconfig.*\.json$/.test(entry.name))
    .map(({ name }) => name)
    .sort()
    .map((name) => {
      const file = path.join(folder, name);
      const config = readConfig(file);
      const options = config.compilerOptions ?? {};
      let matcher: FileMatcher | undefined;
      return {
        path: file,
        options,
        rootDir: options.rootDir === undefined ? undefined : path.resolve(folder, options.rootDir),
        lists: (source) =>
          (matcher ??= createFilesMatcher({ path: file, config }, true))(source) !== undefined,
      };
    });
}

export function allowsTsImports({ options }: Compilation): boolean {
  return Boolean(options.allowImportingTsExtensions ?? options.rewriteRelativeImportExtensions);
}

function readConfig(file: string): TsConfigJsonResolved {
  try {
    return parseTsconfig(file);
  } catch {
    // Its base is a package that is not installed yet. The layout is nearly always in the file itself.
    const own = parse(readStored(file).text) as TsConfigJsonResolved | undefined;
    return {
      compilerOptions: own?.compilerOptions,
      files: own?.files,
      include: own?.include,
      exclude: own?.exclude,
    };
  }
}
