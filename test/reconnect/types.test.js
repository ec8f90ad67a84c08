import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";

test("a wrapped client keeps its type", () => {
  const flags =
    "--ignoreConfig --noEmit --strict --skipLibCheck --allowImportingTsExtensions --module nodenext --types node";
  const args = ["node_modules/typescript/bin/tsc", ...flags.split(" "), "fixtures/databases/types.ts"];
  const { stdout, status } = spawnSync(process.execPath, args, { encoding: "utf8" });
  expect({ stdout, status }).toEqual({ stdout: "", status: 0 });
});
