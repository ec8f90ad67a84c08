import path from "node:path";
import { build } from "tsdown";
import { expect } from "vitest";
import { copyProject, runNode } from "../support/project.js";

/**
 * The servers as they are and as a package migrates them. Each is bundled, because loading its libraries
 * file by file would be most of a sequence's time.
 */
export async function buildServers(names, packageFolder) {
  const before = copyProject("fixtures/never-worse");
  const after = copyProject("fixtures/never-worse");
  expect(runNode(after, [path.join(packageFolder, "dist/cli.js")])).toMatchObject({ status: 0 });
  for (const cwd of [before, after]) {
    for (const name of names) {
      await build({
        cwd,
        config: false,
        entry: `${name}.js`,
        outDir: "bundles",
        format: "cjs",
        clean: false,
        dts: false,
        deps: { alwaysBundle: () => true, onlyBundle: false },
        outputOptions: { codeSplitting: false },
        logLevel: "error",
      });
    }
  }
  return { before, after };
}
