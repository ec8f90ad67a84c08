import path from "node:path";
import ignore, { type Ignore } from "ignore";
import { foldersBetween, isInside, relativePath } from "./paths.ts";
import { projectTop } from "./repository.ts";
import { readIfPresent } from "./source-text.ts";

/** Patterns in `.gitignore` syntax, and the folder that they are relative to. */
export interface IgnoreRules {
  readonly base: string;
  readonly patterns: Ignore;
}

export function ignoreRules(base: string, patterns: string | readonly (string | Ignore)[]): IgnoreRules {
  return { base, patterns: ignore({ ignoreCase: false }).add(patterns) };
}

export function gitignoreIn(folder: string): IgnoreRules[] {
  const stored = readIfPresent(path.join(folder, ".gitignore"));
  return stored ? [ignoreRules(folder, stored.text)] : [];
}

export function gitignoresAbove(folder: string): IgnoreRules[] {
  return foldersBetween(projectTop(folder), folder).slice(0, -1).flatMap(gitignoreIn);
}

/** The rules that hold inside a folder. Any that exclude it were overruled, and must not exclude its files. */
export function rulesInside(folder: string, rules: readonly IgnoreRules[]): IgnoreRules[] {
  return rules.map((each) => {
    if (!isIgnored([each], folder, true)) return each;
    const exception = `!/${relativePath(each.base, folder).replace(/[\\*?[]/g, "\\$&")}/`;
    return ignoreRules(each.base, [each.patterns, exception]);
  });
}

/** As in git, the deepest rules that mention a path decide. */
export function isIgnored(rules: readonly IgnoreRules[], target: string, isFolder: boolean): boolean {
  for (const { base, patterns } of rules.toReversed()) {
    if (target === base || !isInside(base, target)) continue;
    const { ignored, unignored } = patterns.test(relativePath(base, target) + (isFolder ? "/" : ""));
    if (ignored || unignored) return ignored;
  }
  return false;
}
