import { findFiles, type Selection, withoutPrivileges } from "../project/find-files.ts";
import { projectTop } from "../project/repository.ts";
import { stagedFiles } from "../project/staged-files.ts";
import type { CheckArguments, SharedArguments } from "./arguments.ts";
import { exclusions } from "./exclusions.ts";

const MANY_FILES = 100;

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
  // A run is too short to repay optimising any but its hottest code. The flag was renamed after Node 20.
  const isNode20 = process.versions.node.startsWith("20.");
  setFlagsFromString(isNode20 ? "--interrupt-budget=400000" : "--invocation-count-for-turbofan=20000");
  // Code that sees every type of node is compiled again and again, and inlining costs more than it saves.
  setFlagsFromString("--no-turbo-inlining");
}
