// The other files of the program that a file belongs to. Imports only lead away from a file, so the search
// starts at the package's entry points.
import path from "node:path";
import { importsOf } from "./imports.ts";
import { addTo, memoized } from "./maps.ts";
import type { SourceFile, SourceText } from "./source-file.ts";

const ENTRY_NAMES = ["index", "main", "cli", "server", "stdio", "http", "app", "mcp", "mcp-server"];
const SCRIPT_PATH = /(?<=["\s])[\w./-]+\.[cm]?[jt]s(?=["\s])/g;
const BUILD_FOLDER = /^(?:\.\/)?(?:dist|build|lib|out)\/(?:src\/)?/;

/** The files that are named like an entry point, in a file's folder and those above it in its package. */
export function entriesAbove({ host, path: file }: SourceText): SourceText[] {
  const { root } = host.packageFileOf(file, []);
  const entries: SourceText[] = [];
  for (let inside = file, prefix = "./"; ; prefix += "../") {
    entries.push(...ENTRY_NAMES.flatMap((name) => host.peek(prefix + name, file) ?? []));
    const folder = path.dirname(inside);
    if (folder === inside || folder.length <= root.length) return entries;
    inside = folder;
  }
}

export const manifestTextOf = ({ host, path: file }: SourceText): string =>
  host.packageFileOf(file, ["package.json"]).text ?? "";

/** The sources of the files that `package.json` names, as `main` or `bin` or in a script. */
function entriesInManifest(file: SourceText): SourceText[] {
  const manifest = path.join(file.host.packageFileOf(file.path, []).root, "package.json");
  return [...new Set(manifestTextOf(file).match(SCRIPT_PATH))].flatMap(
    (name) =>
      file.host.peek(`./${name.replace(BUILD_FOLDER, "src/")}`, manifest) ??
      file.host.peek(`./${name}`, manifest) ??
      [],
  );
}

/** The files that a file leads to, itself included. */
export const filesFrom = memoized((entry: SourceText): readonly SourceText[] => {
  const files = new Set([entry]);
  for (const file of files) for (const imported of importsOf(file)) files.add(imported);
  return [...files];
});

/** By path, the files that import it on the way from an entry point. */
const importersFrom = memoized((entry: SourceText) => {
  const importers = new Map<string, SourceText[]>();
  for (const file of filesFrom(entry)) for (const { path } of importsOf(file)) addTo(importers, path, file);
  return importers;
});

/** The entry points that lead to a file from elsewhere. */
const entriesOf = memoized((file: SourceText): SourceText[] =>
  [...new Set([...entriesAbove(file), ...entriesInManifest(file)])].filter(
    (entry) => entry.path !== file.path && importersFrom(entry).has(file.path),
  ),
);

/** The files that import a file, or with more `hops` also those that import them. */
export function importersOf(file: SourceText, hops = 1): SourceText[] {
  const graphs = entriesOf(file).map(importersFrom);
  const found = new Map([[file.path, file]]);
  for (let hop = 0, size = 0; hop < hops && found.size > size; hop++) {
    const paths = [...found.keys()].slice(size);
    size = found.size;
    for (const each of paths.flatMap((path) => graphs.flatMap((graph) => graph.get(path) ?? [])))
      if (!found.has(each.path)) found.set(each.path, each);
  }
  return [...found.values()].slice(1);
}

/** A file, and every other that runs in one process with it. */
export const programOf = memoized((file: SourceText): SourceText[] => [
  file,
  ...new Set([file, ...entriesOf(file)].flatMap(filesFrom).filter(({ path }) => path !== file.path)),
]);

/** The tree of one of those files. Nothing if it does not parse. */
export function parsed(file: SourceText): SourceFile | undefined {
  return "program" in file
    ? (file as SourceFile)
    : file.host.load(`./${path.basename(file.path)}`, file.path);
}
