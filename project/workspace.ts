import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { memoizedByName } from "../analysis/maps.ts";
import { tinyglobby, yaml } from "./late-libraries.ts";
import { packageOf, type Package } from "./manifest.ts";

const pnpmFileIn = (root: string): string => path.join(root, "pnpm-workspace.yaml");

/** The package at the top of the nearest workspace, be it npm's, Yarn's or pnpm's. */
export function workspaceAround(folder: string, packageAround = packageOf): Package | undefined {
  const around = packageAround(folder);
  const { root, manifest } = around;
  if (manifest.workspaces !== undefined || existsSync(pnpmFileIn(root))) return around;
  return path.dirname(root) === root ? undefined : workspaceAround(path.dirname(root), packageAround);
}

/** The folder of each package in the workspace that a folder belongs to, by name. */
export function createWorkspaceIndex(
  packageAround: (folder: string) => Package,
): (folder: string) => ReadonlyMap<string | undefined, string> {
  const membersAround: (folder: string) => Map<string | undefined, string> = memoizedByName((folder) => {
    const top = workspaceAround(folder, packageAround);
    if (!top) return new Map();
    if (top.root !== folder) return membersAround(top.root);
    const patterns = patternsOf(top).map((pattern) => `${pattern}/package.json`);
    // pnpm keeps a single package's settings in its workspace file too.
    if (patterns.length === 0)
      return path.dirname(folder) === folder ? new Map() : membersAround(path.dirname(folder));
    const found = tinyglobby().globSync(patterns, {
      cwd: folder,
      absolute: true,
      ignore: ["**/node_modules"],
    });
    return new Map(
      found.map((file) => path.dirname(file)).map((root) => [packageAround(root).manifest.name, root]),
    );
  });
  return membersAround;
}

function patternsOf({ root, manifest }: Package): string[] {
  const pnpm = pnpmFileIn(root);
  const declared = existsSync(pnpm)
    ? yaml().parseDocument(readFileSync(pnpm, "utf8")).toJS()
    : manifest.workspaces;
  return [declared?.packages, declared].find(Array.isArray) ?? [];
}
