import { expect } from "vitest";
import { BARE_SERVER } from "./bare-server.js";
import { run, succeed } from "./installs.js";
import { blocksUnder } from "./markdown.js";
import { migrate, readFile, ROOT, writeFiles } from "./project.js";

/** The recipe as the manual prints it. */
export function recipe(heading) {
  return blocksUnder(readFile(ROOT, "docs/ci.md"), heading)[0].code;
}

/** Commits a server with a bare handler, which the hook must refuse, and then the migrated one. */
export async function expectHookToGuard(project, env) {
  const commit = () => run(project, ["git", "commit", "--message", "Add a server"], env);
  const count = async () => Number(await succeed(project, ["git", "rev-list", "--count", "HEAD"]));
  const before = await count();

  writeFiles(project, { "my server/index.js": BARE_SERVER, "test/server.js": BARE_SERVER });
  await succeed(project, ["git", "add", "."]);
  const refused = await commit();
  expect(refused.output).toContain("mcp-harden/require-recovery");
  expect(refused.output).not.toContain("test/server.js");
  expect(await count()).toBe(before);

  // The fix is on the disk, but not in the commit.
  migrate(project);
  expect((await commit()).output).toContain("mcp-harden/require-recovery");
  expect(await count()).toBe(before);

  await succeed(project, ["git", "add", "."]);
  const accepted = await commit();
  expect(await count(), accepted.output).toBe(before + 1);
}
