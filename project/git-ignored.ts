import path from "node:path";
import { relativePath } from "./paths.ts";
import { repositoryTop } from "./repository.ts";

/** A line of an ignore file. */
export interface GitRule {
  readonly path: string;
  readonly line: number;
}

/** The line that would keep a file out of a commit. Git is asked, as it also has the user's own lists. */
export function gitRuleAgainst(file: string): GitRule | undefined {
  const top = repositoryTop(path.dirname(file));
  if (!top) return undefined;
  const { spawnSync } = process.getBuiltinModule("node:child_process");
  const options = { cwd: top, input: `./${relativePath(top, file)}\0`, encoding: "utf8" } as const;
  const { status, stdout } = spawnSync("git", ["check-ignore", "--verbose", "--stdin", "-z"], options);
  const [list = "", line, pattern = ""] = status === 0 ? stdout.split("\0") : [];
  return list && !pattern.startsWith("!") ? { path: path.resolve(top, list), line: Number(line) } : undefined;
}
