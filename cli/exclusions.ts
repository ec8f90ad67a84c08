import { statSync } from "node:fs";
import path from "node:path";
import { type IgnoreRules, ignoreRules } from "../project/ignore-rules.ts";
import { isInside, relativePath } from "../project/paths.ts";

/**
 * What `--ignore` leaves out. Rules in `.gitignore` syntax reach only below their own folder, so a target
 * outside the current folder gets a set of its own.
 */
export function exclusions(given: readonly string[], cwd: string, targets: readonly string[]): IgnoreRules[] {
  if (given.length === 0) return [];
  // A backslash before a bracket or a space is an escape. Any other is a Windows separator.
  const patterns = given.map((pattern) => pattern.replace(/\\(?![[\] ])/g, "/"));
  const outside = targets.filter((target) => !isInside(cwd, target));
  return [...new Set([cwd, ...outside.map(folderOf)])].map((base) =>
    ignoreRules(
      base,
      patterns.map((pattern) => seenFrom(base, pattern, cwd)),
    ),
  );
}

function folderOf(target: string): string {
  return statSync(target, { throwIfNoEntry: false })?.isDirectory() ? target : path.dirname(target);
}

/** A shell's completion gives `./old`, `../server/old` or a whole path, none of which git's syntax knows. */
function seenFrom(base: string, pattern: string, cwd: string): string {
  const negation = pattern.startsWith("!") ? "!" : "";
  const glob = pattern.slice(negation.length);
  const target = path.resolve(cwd, glob);
  // `/app` in a folder of that name is git's way to spell `./app`.
  const isPath = /^\.\.?\//.test(glob) || (path.isAbsolute(glob) && target !== base);
  if (isPath && isInside(base, target)) return `${negation}/${relativePath(base, target) || "*"}`;
  return negation + glob.replace(/^\.\//, "/");
}
