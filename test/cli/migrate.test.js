import { execFileSync } from "node:child_process";
import path from "node:path";
import { expect, test } from "vitest";
import { BARE_SERVER, MODULE_PACKAGE } from "../support/bare-server.js";
import { CLI, makeProject, migrate, readFile, readFiles, ROOT, runCli, runNode } from "../support/project.js";
import { applyPatch } from "./git.js";

const bare = (others) => makeProject({ "package.json": MODULE_PACKAGE, "index.js": BARE_SERVER, ...others });

test("tells hardened, already hardened and no server apart", () => {
  const project = bare();
  expect(runCli(project)).toEqual({
    status: 0,
    stderr: "",
    stdout: expect.stringMatching(
      /^Hardened 1 file:\n {2}index\.js {8}2 wrappers added\n {2}mcp-harden\.mjs {2}the runtime, new\n/,
    ),
  });
  expect(runCli(project)).toEqual({
    status: 0,
    stderr: "",
    stdout: "Already hardened: nothing to change.\n",
  });

  const none = runCli(bare({ "index.js": "export {};", "dist/index.js": BARE_SERVER }));
  expect(none).toMatchObject({ status: 2, stdout: "" });
  expect(none.stderr).toMatch(/^No MCP server found in 1 .*\n.*name it: dist\n$/);
});

test.each([[[]], [["--dry-run"]]])(
  "with %j, says in one line where the log goes and how to turn it off",
  (args) => {
    expect(runCli(bare(), ...args).stdout).toMatch(
      /^Under stdio, .*private file.*\(~\/\S+\/mcp-harden\).*not their values.*`mcp-harden logs`.*MCP_HARDEN_LOG=off/m,
    );
  },
);

test("points to the drill", () => {
  expect(runCli(bare()).stdout).toContain("`mcp-harden drill -- ");
});

test("takes a file whose name starts with a dash, as pre-commit passes it", () => {
  const { status, stdout } = runCli(
    bare({ "-x.js": BARE_SERVER }),
    "check",
    "--force-ignore",
    "--strict",
    "-x.js",
  );
  expect([status, stdout]).toEqual([1, expect.stringMatching(/^\.\/-x\.js\n/)]);
});

test("refuses a named pipe at once, and does not wait on one that is imported", () => {
  const project = bare({
    "index.js": `import { tool } from "./pipe.js";\n${BARE_SERVER}server.tool("t", tool);`,
  });
  execFileSync("mkfifo", [path.join(project, "pipe.js")]);
  expect(runCli(project, "check", "pipe.js")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("is a pipe"),
  });
  expect(runCli(project).status).toBe(0);
});

test("--dry-run writes nothing, and prints a diff that applies", () => {
  const files = { "my server/ü.js": `\uFEFF${BARE_SERVER.replaceAll("\n", "\r\n")}`, ".prettierrc": "{}" };
  const project = bare(files);
  const before = readFiles(project);
  const { status, stdout } = runCli(project, "--dry-run");
  expect(status).toBe(0);
  expect(stdout).toContain("Would harden 2 files");
  expect(readFiles(project)).toEqual(before);

  applyPatch(project, stdout);
  expect({ ...readFiles(project), "mcp-harden.mjs": expect.any(String) }).toEqual(
    readFiles(migrate(bare(files))),
  );
});

test("--dry-run prints a diff that applies for a file with thousands of changed lines", () => {
  const files = { "index.js": BARE_SERVER + 'server.tool("a", handler);\n'.repeat(1500).trimEnd() };
  const project = bare(files);
  applyPatch(project, runCli(project, "--dry-run").stdout);
  expect(readFile(project, "index.js")).toBe(readFile(migrate(bare(files)), "index.js"));
});

test("names what it left, at its line after the migration", () => {
  const guard = 'if (!name) return { content: [{ type: "error", text: "No name" }] };';
  const tool = `server.registerTool("greet", {}, ({ name }) => {\n  ${guard}\n  return { content: [] };\n});\n`;
  const project = bare({ "index.js": BARE_SERVER + tool });
  const { status, stdout } = runCli(project);
  const line = readFile(project, "index.js").split("\n").indexOf(`  ${guard}`) + 1;
  expect(status).toBe(0);
  expect(stdout).toContain(`    index.js:${line}  "No name"\n`);
});

test("leaves alone what a comment, --ignore or --wrapper excuses", () => {
  const wrapped = BARE_SERVER.replace(/async .*\}\)\)/, "ours(ping))");
  const project = bare({
    "a.js": `/* eslint-disable */\n${BARE_SERVER}`,
    "old/b.js": BARE_SERVER,
    "index.js": wrapped,
  });
  const before = readFiles(project);
  const after = readFiles(migrate(project, "--ignore", ".\\old\\*.js", "--wrapper", "other,ours"));
  expect([after["a.js"], after["old/b.js"]]).toEqual([before["a.js"], before["old/b.js"]]);
  expect(after["index.js"]).toContain("{}, ours(ping))");
  expect(after["index.js"]).toContain("hardenServer(new McpServer(");
});

test.each([
  ["a whole path", (project) => [project, "--ignore", path.join(project, "old")]],
  ["a name, for a folder elsewhere", (project) => [path.join(project, "docs"), "..", "--ignore", "old"]],
  ["a path that leads upwards", (project) => [path.join(project, "docs"), "..", "--ignore", "../old/*.js"]],
  [
    "a named file elsewhere",
    (project) => [path.join(project, "docs"), "../index.js", "../old/b.js", "--ignore", "b.js"],
  ],
])("--ignore holds for %s", (_, commandIn) => {
  const project = bare({ "old/b.js": BARE_SERVER, "docs/README.md": "" });
  migrate(...commandIn(project));
  expect(readFile(project, "old/b.js")).toBe(BARE_SERVER);
  expect(readFile(project, "index.js")).toContain("hardenServer");
});

test("skips a bundle and says so, unless it is named", () => {
  const bundle = `// node_modules/zod/index.js\n${BARE_SERVER}`;
  const project = bare({ "bin/all.js": bundle });
  expect(runCli(project).stdout).toMatch(/Skipped as bundles.*\n {2}bin\/all\.js/);
  expect(readFile(project, "bin/all.js")).toBe(bundle);
  expect(readFile(migrate(project, "bin\\all.js"), "bin/all.js")).toContain("hardenServer");
});

test("gives the same files whichever order they are migrated in", () => {
  const files = {
    "reply.js": 'export const fail = (text) => ({ content: [{ type: "text", text: `Error: ${text}` }] });\n',
    "tool.js":
      'import { fail } from "./reply.js";\nexport function tool() {\n  try {\n    return run();\n  } catch (e) {\n    return fail(e.message);\n  }\n}\n',
  };
  const together = readFiles(migrate(bare(files)));
  expect(together["tool.js"]).toContain("failure(e, fail(e.message))");
  expect(readFiles(migrate(bare(files), "tool.js", "reply.js", "index.js"))).toEqual(together);
});

test("adds the runtime to a Jest config that maps imports file by file", () => {
  const configWith = (...names) =>
    `module.exports = {\n  moduleNameMapper: {\n${names.map((name) => `    "^(.+)/${name}\\\\.js$": "$1/${name}.ts"`).join(",\n")}\n  }\n};\n`;
  const migrated = (config) => {
    const index = `import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";\nnew McpServer({});\n`;
    const project = makeProject({ "package.json": {}, "src/index.ts": index, "jest.config.cjs": config });
    const { status, stdout } = runCli(project);
    return [status, readFile(project, "jest.config.cjs"), /jest\.config\.cjs +(.*)/.exec(stdout)?.[1]];
  };
  expect(migrated(configWith("logger"))).toEqual([
    0,
    configWith("mcp-harden", "logger"),
    "lets Jest find the runtime",
  ]);
  expect(migrated(configWith("(.*)"))).toEqual([0, configWith("(.*)"), undefined]);
});

test("says when a Dockerfile would leave the runtime behind", () => {
  const outputFor = (copy) =>
    runCli(bare({ Dockerfile: `FROM node\nCOPY package.json ./\nCOPY ${copy}\n` })).stdout;
  expect(outputFor("--chown=node *.js \\\n  /app/")).toContain(
    "Dockerfile:3  The image would lack mcp-harden.mjs",
  );
  expect(outputFor(". .")).not.toContain("Left for you");
});

test.each([
  [["--dryrun"], "Unknown option '--dryrun'."],
  [["chek"], 'There is no file or folder "chek".'],
  [["--runtime", "npm"], '--runtime must be "file" or "package", not "npm".'],
  [["--strict"], "Unknown option '--strict'. It goes after `mcp-harden check`."],
  [["check", "--dry-run"], "Unknown option '--dry-run'. It belongs to the migration"],
  [[""], "A path is empty"],
  [["check", "--staged", ""], "A path is empty"],
  [["check", "--format", "xml"], '--format must be one of stylish, json, github, sarif, not "xml".'],
  [["check", "--staged"], "--staged needs git and a repository"],
])("refuses %j and writes nothing", (args, message) => {
  const project = bare();
  const { status, stdout, stderr } = runCli(project, ...args);
  expect({ status, stdout }).toEqual({ status: 2, stdout: "" });
  expect(stderr).toContain(message);
  expect(readFile(project, "index.js")).toBe(BARE_SERVER);
});

test("prints its help and version, and hands `logs` its own", () => {
  const project = bare();
  expect(runCli(project, "--version").stdout).toBe(`${JSON.parse(readFile(ROOT, "package.json")).version}\n`);
  expect(runCli(project, "check", "-h")).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("--staged"),
  });
  expect(runCli(project, "logs", "--help")).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("--since"),
  });
});

test("colours only when asked to, and never under NO_COLOR", () => {
  const isColoured = (env) => runNode(bare(), [CLI, "--dry-run"], { env }).stdout.includes("\x1b[");
  expect(isColoured({ CI: "1", NO_COLOR: undefined })).toBe(false);
  expect(isColoured({ FORCE_COLOR: "1", NO_COLOR: undefined })).toBe(true);
  expect(isColoured({ FORCE_COLOR: "1", NO_COLOR: "1" })).toBe(false);
});
