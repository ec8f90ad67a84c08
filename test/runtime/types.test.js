import { expect, test } from "vitest";
import { copyProject, readFile, ROOT, runTool, writeFiles } from "../support/project.js";

test("wrapped handlers compile, with their arguments still inferred", () => {
  const project = copyProject("fixtures/runtime-types");
  const compilerOptions = {
    strict: true,
    module: "nodenext",
    skipLibCheck: true,
    declaration: true,
    outDir: "out",
  };
  writeFiles(project, {
    "mcp-harden.ts": readFile(ROOT, "dist/templates/mcp-harden.ts.txt"),
    "package.json": { type: "module" },
    "tsconfig.json": { compilerOptions },
  });
  expect(runTool(project, "tsc")).toMatchObject({ status: 0, stdout: "" });
});
