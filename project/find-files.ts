import { type Dirent, readdirSync, statSync } from "node:fs";
import path from "node:path";
import { isCode, isExampleFolder, isOwnSource, isSideFolder, isToolConfig } from "./file-kinds.ts";
import { buildFoldersOf, isCompiledInPlace, ownSourcesAmong } from "./generated-code.ts";
import { gitignoreIn, gitignoresAbove, type IgnoreRules, isIgnored, rulesInside } from "./ignore-rules.ts";
import { type Problem, problemOf } from "./problem.ts";
import { DISK, type Store } from "./source-text.ts";

/** The files that a command works on, and where their text comes from. */
export interface Selection {
  /** Absolute and sorted. */
  readonly files: readonly string[];
  /** Those that the user named one by one, which are taken even if they look like bundles. */
  readonly named: ReadonlySet<string>;
  /** Folders left out as build output. */
  readonly built: readonly string[];
  /** Folders left out as examples. */
  readonly examples: readonly string[];
  /** Whether files were picked one by one, so that the rest of their packages is out of sight. */
  readonly isPartial: boolean;
  readonly problems: readonly Problem[];
  readonly store: Store;
}

interface Search {
  readonly excluded: readonly IgnoreRules[];
  readonly files: string[];
  readonly built: string[];
  readonly examples: string[];
  readonly problems: Problem[];
}

/** The source files in `targets`. A target itself is taken at its word, unless `excluded` says otherwise. */
export function findFiles(targets: readonly string[], excluded: readonly IgnoreRules[]): Selection {
  const search: Search = { excluded, files: [], built: [], examples: [], problems: [] };
  const named = new Set<string>();
  for (const target of targets) {
    const isFolder = statSync(target).isDirectory();
    if (isIgnored(excluded, target, isFolder)) continue;
    if (isFolder) walkNamed(target, search);
    else if (isCode(target)) named.add(target);
  }
  const { built, examples, problems } = search;
  return {
    files: [...new Set([...named, ...search.files])].sort(),
    named,
    built,
    examples,
    isPartial: named.size > 0,
    problems,
    store: DISK,
  };
}

/** Holds named files to the rules of a search from `top`, for when a tool named them and not a person. */
export function withoutPrivileges(selection: Selection, top: string): Selection {
  const { files, named } = selection;
  const kept = new Set(ownSourcesAmong([...named], top));
  return {
    ...selection,
    files: files.filter((file) => kept.has(file) || !named.has(file)),
    named: new Set(),
  };
}

function walkNamed(folder: string, search: Search): void {
  const above = gitignoresAbove(folder);
  const firstFile = search.files.length;
  if (!isIgnored(above, folder, true)) walk(folder, above, [], search);
  // Git ignores all of it, as it does a `dist`, and the user named it all the same.
  if (above.length > 0 && search.files.length === firstFile) walk(folder, [], [], search);
}

function walk(
  folder: string,
  above: readonly IgnoreRules[],
  outputs: readonly string[],
  search: Search,
): void {
  let entries: Dirent[], gitignores: readonly IgnoreRules[];
  try {
    entries = readdirSync(folder, { withFileTypes: true });
    gitignores = entries.some(({ name }) => name === ".gitignore")
      ? [...above, ...gitignoreIn(folder)]
      : above;
  } catch (error) {
    search.problems.push(problemOf(folder, error));
    return;
  }
  const names = new Set(entries.map(({ name }) => name));
  const ownOutputs = names.has("package.json") ? buildFoldersOf(folder) : [];
  const allOutputs = [...outputs, ...ownOutputs];
  const isWanted = (target: string, isFolder: boolean): boolean =>
    !isIgnored(gitignores, target, isFolder) && !isIgnored(search.excluded, target, isFolder);

  const firstFile = search.files.length;
  const built: string[] = [];
  // A link is neither a file nor a folder here. Its target is found in its own place, or is not the project's.
  for (const entry of entries) {
    const target = path.join(folder, entry.name);
    if (entry.isDirectory() && !isSideFolder(target) && isWanted(target, true)) {
      if (allOutputs.includes(target)) built.push(target);
      else if (names.has("package.json") && isExampleFolder(target)) search.examples.push(target);
      else walk(target, rulesInside(target, gitignores), allOutputs, search);
    } else if (entry.isFile() && isOwnSource(entry.name) && isWanted(target, false)) {
      if (!isCompiledInPlace(target, (source) => names.has(path.basename(source)))) search.files.push(target);
    }
  }

  // A package as it was published has no other code than what was built.
  const isPublished =
    ownOutputs.length > 0 && !names.has("src") && search.files.slice(firstFile).every(isToolConfig);
  for (const output of built) {
    if (isPublished) walk(output, gitignores, [], search);
    else search.built.push(output);
  }
}
