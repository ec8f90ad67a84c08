import { existsSync } from "node:fs";
import path from "node:path";
import { isTypeScript } from "../analysis/source-file.ts";
import { isExampleFolder, isOwnSource, isSideFolder } from "./file-kinds.ts";
import { foldersBetween } from "./paths.ts";
import { compilationsIn } from "./tsconfigs.ts";

const BUILD_FOLDERS = ["dist", "build", "out", "coverage"];

/** The folders that a package builds into. Deeper down, `build/` is as likely to hold source. */
export function buildFoldersOf(packageRoot: string): string[] {
  const outDirs = compilationsIn(packageRoot).flatMap(({ options }) => options.outDir ?? []);
  return [...BUILD_FOLDERS, ...outDirs]
    .map((folder) => path.resolve(packageRoot, folder))
    .filter((folder) => folder !== packageRoot && folder !== path.join(packageRoot, "src"));
}

/** The compiler's output for a TypeScript file beside it. */
export function isCompiledInPlace(file: string, exists: (file: string) => boolean = existsSync): boolean {
  return !isTypeScript(file) && exists(file.replace(/js(x?)$/, "ts$1"));
}

/** Applies the rules of a search from `top` to files that were not found by one. */
export function ownSourcesAmong(files: readonly string[], top: string): string[] {
  const skipped = new Map<string, boolean>();
  const isSkipped = (folder: string): boolean => {
    const above = foldersBetween(top, folder).slice(0, -1);
    const packages = above.filter((each) => existsSync(path.join(each, "package.json")));
    const isExample = isExampleFolder(folder) && packages.includes(path.dirname(folder));
    return isExample || isSideFolder(folder) || packages.flatMap(buildFoldersOf).includes(folder);
  };
  const inSkippedFolder = (file: string): boolean =>
    foldersBetween(top, path.dirname(file))
      .slice(1)
      .some((folder) => {
        if (!skipped.has(folder)) skipped.set(folder, isSkipped(folder));
        return skipped.get(folder);
      });
  return files.filter(
    (file) => isOwnSource(path.basename(file)) && !isCompiledInPlace(file) && !inSkippedFolder(file),
  );
}
