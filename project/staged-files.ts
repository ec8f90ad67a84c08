import path from "node:path";
import type { Selection } from "./find-files.ts";
import { ownSourcesAmong } from "./generated-code.ts";
import { type IgnoreRules, isIgnored } from "./ignore-rules.ts";
import { isInside, relativePath } from "./paths.ts";
import { Refusal } from "./refusal.ts";
import { repositoryTop } from "./repository.ts";
import { decode, readStored, type StoredText } from "./source-text.ts";

/** The source files in `targets` that the next commit adds or changes. Sources are read as they are staged. */
export function stagedFiles(
  cwd: string,
  targets: readonly string[],
  excluded: readonly IgnoreRules[],
): Selection {
  // A hook in a linked worktree or a submodule has GIT_DIR set, and git then takes any folder for the top.
  const start = repositoryTop(cwd) ?? cwd;
  const top = path.resolve(start, git(start, "rev-parse", "--show-cdup").toString().trim());
  const list = (command: string, ...args: string[]): string[] =>
    git(top, command, "-z", ...args)
      .toString()
      .split("\0")
      .filter(Boolean);
  const absolute = (name: string): string => path.join(top, name);

  // A row is "H 100644 <hash> 0\t<name>". Another tag than H marks a file that git does not compare with the disk.
  const rows = list("ls-files", "--stage", "-v")
    .filter((row) => /^\S 100\d+ \w+ 0\t/.test(row))
    .map((row) => ({ file: absolute(row.slice(row.indexOf("\t") + 1)), compared: row.startsWith("H") }));
  const indexed = new Set(rows.map(({ file }) => file));
  const sameOnDisk = new Set(rows.filter(({ compared }) => compared).map(({ file }) => file));
  for (const name of list("diff-files", "--name-only")) sameOnDisk.delete(absolute(name));

  const read = (file: string): StoredText =>
    sameOnDisk.has(file)
      ? readStored(file)
      : decode(git(top, "cat-file", "blob", `:0:${relativePath(top, file)}`));
  const changed = list("diff", "--cached", "--name-only", "--no-renames", "--no-relative", "--diff-filter=d")
    .map(absolute)
    .filter((file) => indexed.has(file) && !isIgnored(excluded, file, false))
    .filter((file) => targets.some((target) => isInside(target, file)));
  return {
    files: ownSourcesAmong(changed, top).sort(),
    named: new Set(),
    built: [],
    examples: [],
    isPartial: true,
    problems: [],
    store: { has: (file) => indexed.has(file), read },
  };
}

function git(cwd: string, ...args: string[]): Buffer {
  try {
    const { execFileSync } = process.getBuiltinModule("node:child_process");
    return execFileSync("git", ["--no-optional-locks", ...args], { cwd, maxBuffer: Infinity, stdio: "pipe" });
  } catch (error) {
    const { stderr, message } = error as Error & { stderr?: Buffer };
    throw new Refusal(`--staged needs git and a repository: ${stderr?.toString().trim() || message}`);
  }
}
