import { type Dirent, readdirSync } from "node:fs";
import path from "node:path";
import { memoized, memoizedByName } from "../analysis/maps.ts";
import type { Host } from "../analysis/source-file.ts";
import { type DockerCopy, dockerCopiesIn } from "./dockerfiles.ts";
import { isOwnSource, isRuntimeFile, isSideFolder, isToolConfig } from "./file-kinds.ts";
import { type GitRule, gitRuleAgainst } from "./git-ignored.ts";
import { type Manifest, type Package, packageOf, readManifest } from "./manifest.ts";
import { foldersBetween, isInside } from "./paths.ts";
import { type Compilation, compilationsIn } from "./tsconfigs.ts";

/** What the disk says about a project's shape. Each folder is read once. */
export class Layout {
  readonly #readManifest = memoizedByName(readManifest);
  readonly packageOf: (folder: string) => Package = memoizedByName((folder) =>
    packageOf(folder, this.#readManifest),
  );
  readonly dockerCopiesIn: (folder: string) => DockerCopy[] = memoizedByName(dockerCopiesIn);
  readonly gitRuleAgainst: (file: string) => GitRule | undefined = memoizedByName(gitRuleAgainst);
  readonly #compilationsIn = memoizedByName(compilationsIn);
  readonly #entriesOf = memoizedByName((folder): Dirent[] => readdirSync(folder, { withFileTypes: true }));

  /** Every dependency that the package around a folder declares. */
  dependenciesIn(folder: string): Readonly<Record<string, string>> {
    return allDependenciesOf(this.packageOf(folder).manifest);
  }

  /** The package's configs that compile a file. */
  compilationsOf(file: string): Compilation[] {
    const folder = path.dirname(file);
    const above = foldersBetween(this.packageOf(folder).root, folder).flatMap(this.#compilationsIn);
    const listing = above.filter((compilation) => compilation.lists(file));
    // A file that no config lists gets compiled through an import.
    return listing.length > 0 ? listing : above.filter(({ rootDir }) => !rootDir || isInside(rootDir, file));
  }

  /** The source files directly in a folder. The runtime is left out, so that writing it changes no answer. */
  readonly sourcesIn: (folder: string) => string[] = memoizedByName((folder) =>
    this.#entriesOf(folder)
      .filter((entry) => entry.isFile() && isOwnSource(entry.name))
      .filter(({ name }) => !isToolConfig(name) && !isRuntimeFile(name))
      .map(({ name }) => path.join(folder, name)),
  );

  readonly subfoldersOf: (folder: string) => string[] = memoizedByName((folder) =>
    this.#entriesOf(folder)
      .filter((entry) => entry.isDirectory())
      .map(({ name }) => path.join(folder, name))
      .filter((subfolder) => !isSideFolder(subfolder)),
  );
}

const allDependenciesOf = memoized(({ peerDependencies, devDependencies, dependencies }: Manifest) => ({
  ...peerDependencies,
  ...devDependencies,
  ...dependencies,
}));

/** The project's shape, remembered for as long as the host that read its files is in use. */
export const layoutOf: (host: Host) => Layout = memoized(() => new Layout());
