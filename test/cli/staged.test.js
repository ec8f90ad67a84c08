import { rmSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { BARE_SERVER, MODULE_PACKAGE } from "../support/bare-server.js";
import { CLI, makeProject, migrate, readFiles, runCli, runNode, writeFiles } from "../support/project.js";
import { git } from "./git.js";

function staged(files) {
  const project = makeProject({ "package.json": MODULE_PACKAGE, ...files });
  git(project, "init");
  git(project, "add", ".");
  return project;
}

const check = (project, ...args) => runCli(project, "check", "--staged", ...args);

test("judges what is staged, not what is on disk, and changes neither", () => {
  const bad = staged({ "my src/ü.js": BARE_SERVER });
  writeFiles(bad, { "my src/ü.js": "export {};" });
  const before = [readFiles(bad), git(bad, "ls-files", "--stage")];
  expect(check(bad)).toMatchObject({ status: 1, stdout: expect.stringContaining("my src/ü.js") });
  expect([readFiles(bad), git(bad, "ls-files", "--stage")]).toEqual(before);

  const good = staged({ "a.js": "export {};" });
  writeFiles(good, { "a.js": BARE_SERVER, "untracked.js": BARE_SERVER });
  expect(check(good)).toEqual({ status: 0, stdout: "", stderr: "" });
});

test("judges a staged file that is gone from the disk", () => {
  const project = staged({ "src/a.js": BARE_SERVER });
  rmSync(path.join(project, "src"), { recursive: true });
  expect(check(project)).toMatchObject({ status: 1, stderr: "" });
});

test("reads a helper in another file from the index too", () => {
  const helper = (flag) => `export const reply = (text) => ({ content: [{ type: "text", text }]${flag} });\n`;
  const tool =
    'import { reply } from "./reply.js";\nexport function tool() {\n  try {\n    return run();\n  } catch (e) {\n    return reply(`Error: ${e.message}`);\n  }\n}\n';
  const project = staged({ "tool.js": tool, "reply.js": helper("") });
  writeFiles(project, { "reply.js": helper(", isError: true") });
  expect(check(project).status).toBe(1);

  git(project, "add", ".");
  writeFiles(project, { "reply.js": helper("") });
  expect(check(project).status).toBe(0);
});

test("leaves out what is committed or deleted, tests, build output and --ignore", () => {
  const project = staged({ "committed.js": BARE_SERVER, "deleted.js": BARE_SERVER });
  git(project, "commit", "-m", "Start");
  git(project, "rm", "deleted.js");
  writeFiles(
    project,
    Object.fromEntries(
      ["test/a.js", "a.test.js", "dist/a.js", "old/a.js"].map((name) => [name, BARE_SERVER]),
    ),
  );
  git(project, "add", ".");
  expect(check(project, "--ignore", "old").status).toBe(0);
  expect(check(project).stdout).toContain("1 finding in 1 file");
});

test("warns when the migrated files are staged and the runtime file is not", () => {
  const project = migrate(staged({ "index.js": BARE_SERVER }));
  git(project, "add", "--update");
  expect(check(project).stdout).toMatch(/^index\.js\n.*warning .*is missing/);
  git(project, "add", ".");
  expect(check(project)).toEqual({ status: 0, stdout: "", stderr: "" });
});

test("keeps to the current folder, or to the named paths", () => {
  const project = staged({ "a/x.js": BARE_SERVER, "b/x.js": "export {};" });
  expect(check(path.join(project, "a")).status).toBe(1);
  expect(check(path.join(project, "b")).status).toBe(0);
  expect(check(project, "b/x.js").status).toBe(0);
});

test("finds its files from a subfolder of a linked worktree, where a hook has GIT_DIR set", () => {
  const project = staged({});
  git(project, "commit", "-m", "Start");
  git(project, "worktree", "add", "../linked");
  const linked = path.join(project, "../linked");
  writeFiles(linked, { "server/a.js": BARE_SERVER });
  git(linked, "add", ".");
  const env = { GIT_DIR: git(linked, "rev-parse", "--absolute-git-dir").trim() };
  for (const paths of [[], ["a.js"]]) {
    expect(runNode(path.join(linked, "server"), [CLI, "check", "--staged", ...paths], { env })).toMatchObject(
      {
        status: 1,
        stdout: expect.stringMatching(/^a\.js\n/),
      },
    );
  }
});
