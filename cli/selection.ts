import { findFiles, type Selection, withoutPrivileges } from "../project/find-files.ts";
import { projectTop } from "../project/repository.ts";
import { stagedFiles } from "../project/staged-files.ts";
import type { CheckArguments, SharedArguments } from "./arguments.ts";
import { exclusions } from "./exclusions.ts";

/** The files that a command line asks for. */
export function select({
  paths,
  ignore,
  staged,
  forceIgnore,
}: SharedArguments & Partial<CheckArguments>): Selection {
  const cwd = process.cwd();
  const targets = paths.length > 0 ? paths : [cwd];
  const excluded = exclusions(ignore, cwd, targets);
  const selection = staged ? stagedFiles(cwd, targets, excluded) : findFiles(targets, excluded);
  return forceIgnore ? withoutPrivileges(selection, projectTop(cwd)) : selection;
}
