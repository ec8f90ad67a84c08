import { findFiles, type Selection, withoutPrivileges } from "../project/find-files.ts";
import { projectTop } from "../project/repository.ts";
import { stagedFiles } from "../project/staged-files.ts";
import type { CheckArguments, SharedArguments } from "./arguments.ts";
import { exclusions } from "./exclusions.ts";

const MANY_FILES = 500;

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
  if (selection.files.length > MANY_FILES) tuneForManyFiles();
  return forceIgnore ? withoutPrivileges(selection, projectTop(cwd)) : selection;
}

function tuneForManyFiles(): void {
  const { setFlagsFromString } = process.getBuiltinModule("node:v8");
  // V8 lets the heap grow to four times what is in use before it frees the trees of files that are done.
  setFlagsFromString("--heap-growing-percent=100");
  // Code that sees every type of node is compiled again and again, and inlining costs more than it saves.
  setFlagsFromString("--no-turbo-inlining");
}
