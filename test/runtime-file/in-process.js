import path from "node:path";
import { expect } from "vitest";
import { checkProject } from "../../codemods/check-project.ts";
import { applyMigration, planMigration } from "../../codemods/migrate-project.ts";
import { findFiles } from "../../project/find-files.ts";
import { exportsOf } from "../../project/runtime-file.ts";
import { readFile } from "../support/project.js";

const select = (project, part) => findFiles([path.join(project, part)], []);

/** The migration of a project or a part of it, without the cost of a process. It may have problems. */
export const attempt = (project, part = ".") =>
  applyMigration(planMigration(select(project, part), { runtime: "file", wrappers: [] }));

export function migrated(project, part) {
  expect(attempt(project, part).problems).toEqual([]);
  return project;
}

export const checked = (project) => checkProject(select(project, "."), { strict: true, wrappers: [] });

export const exportsIn = (project, name = "src/mcp-harden.ts") => exportsOf(name, readFile(project, name));
