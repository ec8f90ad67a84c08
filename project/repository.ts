import path from "node:path";
import { up as findUp } from "empathic/find";
import { packageOf } from "./manifest.ts";
import { workspaceAround } from "./workspace.ts";

export function repositoryTop(folder: string): string | undefined {
  const git = findUp(".git", { cwd: folder });
  return git && path.dirname(git);
}

/** How far up settings for a folder can be: the top of its repository, or else of its workspace. */
export function projectTop(folder: string): string {
  return repositoryTop(folder) ?? workspaceAround(folder)?.root ?? packageOf(folder).root;
}
