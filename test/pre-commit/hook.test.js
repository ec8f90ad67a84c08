// `npm run test:pre-commit` runs this file, as it needs a program that npm cannot install.
import path from "node:path";
import { expect, test } from "vitest";
import { BARE_SERVER, MODULE_PACKAGE } from "../support/bare-server.js";
import { commitAll, freshClone, isolatedProject, run, succeed } from "../support/installs.js";
import { ROOT, writeFiles } from "../support/project.js";
import { expectHookToGuard, recipe } from "../support/commits.js";

test("pre-commit builds the hook from a clone, blocks a bad commit and passes the fixed one", async () => {
  if ((await run(ROOT, ["pre-commit", "--version"])).status !== 0)
    throw new Error("This test needs the program pre-commit on the PATH: apt-get install pre-commit");

  const clone = await freshClone();
  const commit = (await succeed(clone, ["git", "rev-parse", "HEAD"])).trim();
  const config = recipe("pre-commit").replace("/path/to/mcp-harden", clone).replace("COMMIT", `"${commit}"`);
  const project = await commitAll(
    isolatedProject({ "package.json": MODULE_PACKAGE, ".pre-commit-config.yaml": config }),
  );
  const env = { PRE_COMMIT_HOME: path.join(project, "../cache") };
  await succeed(project, ["pre-commit", "install", "--install-hooks"], env);
  await expectHookToGuard(project, env);

  writeFiles(project, { "second.js": BARE_SERVER });
  await succeed(project, ["git", "add", "."]);
  await succeed(project, ["git", "commit", "--no-verify", "--message", "Slip past the hook"]);
  const all = await run(project, ["pre-commit", "run", "--all-files"], env);
  expect([all.status, all.output]).toEqual([1, expect.stringContaining("second.js")]);
});
