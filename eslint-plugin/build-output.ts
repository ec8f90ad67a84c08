import { existsSync } from "node:fs";
import path from "node:path";
import { findFiles } from "../project/find-files.ts";
import { buildFoldersOf, isCompiledInPlace } from "../project/generated-code.ts";
import { packageOf } from "../project/manifest.ts";
import { isInside } from "../project/paths.ts";

/** Generated code that the CLI passes over. No glob can name it, as it depends on tsconfigs and on what is beside it. */
export function isBuildOutput(file: string): boolean {
  if (!existsSync(file)) return false;
  if (isCompiledInPlace(file)) return true;
  const { root } = packageOf(path.dirname(file));
  if (!buildFoldersOf(root).some((folder) => isInside(folder, file))) return false;
  // A package as it was published has no other code, and there the search takes it.
  return existsSync(path.join(root, "src")) || !findFiles([root], []).files.includes(file);
}
