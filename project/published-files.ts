import path from "node:path";
import ignore from "ignore";
import { ignoreRules, isIgnored } from "./ignore-rules.ts";
import type { Package } from "./manifest.ts";
import { isInside, relativePath } from "./paths.ts";
import { readIfPresent } from "./source-text.ts";

/** Tells whether a list of globs, each relative to `root`, takes in a file or a folder above it. */
export function globMatcher(globs: readonly string[], root: string): (file: string) => boolean {
  const anchored = globs.map((glob) => glob.replace(/^(!?)(?:\.?\/|\.$)?/, "$1/").replace(/^\/$/, "*"));
  const matcher = ignore().add(anchored);
  return (file) => isInside(root, file) && matcher.ignores(relativePath(root, file));
}

/** Whether the package's `files` list would publish a source file without the runtime that it imports. */
export function publishedWithout({ root, manifest }: Package, source: string, runtime: string): boolean {
  if (!Array.isArray(manifest.files)) return false;
  const globs = manifest.files.map(String);
  // npm publishes these whether or not they are listed.
  const entries = [
    manifest.main,
    ...(typeof manifest.bin === "string" ? [manifest.bin] : Object.values(manifest.bin ?? {})),
  ];
  const always = entries.filter((entry) => typeof entry === "string");
  return globMatcher([...globs, ...always], root)(source) && !globMatcher(globs, root)(runtime);
}

/** The same for `.npmignore`, which often leaves out `src`. */
export function leftOutByNpmIgnore(root: string, source: string, runtime: string): boolean {
  const rules = [ignoreRules(root, readIfPresent(path.join(root, ".npmignore"))?.text ?? "")];
  return isIgnored(rules, runtime, false) && !isIgnored(rules, source, false);
}
