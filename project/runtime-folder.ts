import path from "node:path";
import { isTypeScript } from "../analysis/source-file.ts";
import type { Layout } from "./layout.ts";
import { dependsOn, type Package } from "./manifest.ts";
import { foldersBetween, isInside } from "./paths.ts";
import { publishedWithout } from "./published-files.ts";
import type { Compilation } from "./tsconfigs.ts";

/** Folders that are built, copied and published as a whole, so the runtime must not be above one. */
export const SOURCE_ROOTS = new Set(["src", "source", "lib", "dist", "build"]);

/** Folders in which a framework, a host or a home-made loader takes every file for a tool or a route. */
const SCANNED = new Set(["tools", "prompts", "resources", "api", "pages", "routes", "functions"]);

/**
 * The folder for the runtime that `source` imports: the highest one above it in which a new file
 * changes nothing about how the package is built or published. Most of a package then shares one copy.
 */
export function runtimeFolder(source: string, runtimeName: string, layout: Layout): string {
  const own = path.dirname(source);
  const pack = layout.packageOf(own);
  const compilations = isTypeScript(source) ? layout.compilationsOf(source) : [];
  const listing = compilations.filter((compilation) => compilation.lists(source));

  const chain = foldersBetween(pack.root, own);
  const top = SOURCE_ROOTS.has(path.basename(chain[1] ?? "")) ? 1 : 0;
  const candidates = chain
    .slice(top)
    .filter((folder) => compilations.every(({ rootDir }) => !rootDir || isInside(rootDir, folder)));
  const firstScanned = candidates.findIndex((folder, index) => index > 0 && isScanned(folder, pack));
  const unscanned = firstScanned < 0 ? candidates : candidates.slice(0, firstScanned);

  const isPeer = (file: string): boolean =>
    isTypeScript(file) === isTypeScript(source) && listing.every((compilation) => compilation.lists(file));
  const isRoot = (folder: string): boolean => holdsPeers(folder, folder !== pack.root, isPeer, layout);
  const isShipped = (folder: string): boolean => {
    const runtime = path.join(folder, runtimeName);
    return listing.every((each) => each.lists(runtime)) && !publishedWithout(pack, source, runtime);
  };

  const aboveScanned = candidates[firstScanned - 1];
  return (
    unscanned.find((folder) => isShipped(folder) && isRoot(folder)) ??
    (aboveScanned && (dependsOn(pack.manifest, "xmcp") || !compilations.some(infersRootDir))
      ? aboveScanned
      : (candidates.find(isRoot) ?? own))
  );
}

function isScanned(folder: string, { manifest }: Package): boolean {
  // xmcp scans whichever folders its config names.
  return SCANNED.has(path.basename(folder)) || dependsOn(manifest, "xmcp");
}

/** Such a build mirrors the deepest folder that holds all its input: a file above that moves the entry point. */
export function infersRootDir({ rootDir, options }: Compilation): boolean {
  return !rootDir && options.outDir !== undefined && !options.noEmit;
}

/** Whether the sources already reach up to a folder: one lies in it, or they part ways there. */
function holdsPeers(
  folder: string,
  mayFork: boolean,
  isPeer: (file: string) => boolean,
  layout: Layout,
): boolean {
  const hasOwn = (each: string): boolean => layout.sourcesIn(each).some(isPeer);
  const hasAny = (each: string): boolean => hasOwn(each) || layout.subfoldersOf(each).some(hasAny);
  if (hasOwn(folder)) return true;
  const branches = mayFork ? layout.subfoldersOf(folder) : [];
  return branches.find(hasAny) !== branches.findLast(hasAny);
}
