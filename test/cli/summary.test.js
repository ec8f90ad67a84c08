import { expect, test } from "vitest";
import { BARE_SERVER, MODULE_PACKAGE } from "../support/bare-server.js";
import { makeProject, migrate, readFile, runCli } from "../support/project.js";

const project = (files) => makeProject({ "package.json": MODULE_PACKAGE, ...files });
const sectionOf = (stdout, heading) => stdout.split(/\n(?=\S)/).find((text) => text.startsWith(heading));

const CATCHING = `export async function lookUp(api) {
  try {
    return await api.get();
  } catch (error) {
    return { content: [{ type: "text", text: \`Error: the lookup failed, \${error.message}\` }] };
  }
}
`;

test("explains a cause once, and quotes each of its places", () => {
  const tool = (name) =>
    `server.tool("${name}", ({ id }) => {\n  if (!id) return { content: [{ type: "error", text: "No ${name} \x1b[2Jgiven" }] };\n  return { content: [] };\n});\n`;
  const { stdout } = runCli(project({ "index.js": BARE_SERVER + ["cat", "dog"].map(tool).join("") }));
  expect(sectionOf(stdout, "Left for you").trimEnd().split("\n")).toEqual([
    "Left for you (2):",
    expect.stringMatching(/^ {2}The error is marked .* \(require-is-error\)$/),
    expect.stringMatching(/^ {2}Left because /),
    '    index.js:9  "No cat [2Jgiven"',
    '    index.js:13  "No dog [2Jgiven"',
  ]);
});

test("names the tests that exercise an edited return or expect a throw, and no others", () => {
  const { stdout } = runCli(
    project({
      "src/server.js": BARE_SERVER,
      "src/look-up.js": CATCHING,
      "src/index.js": 'export * from "./look-up.js";\n',
      "src/other.js": "export const other = 1;\n",
      "src/look-up.test.js": 'import { lookUp } from "./index.js";\n\napi.get.mockRejectedValue(boom);\n',
      "test/stdio.js":
        "const reply = await call();\nassert.match(reply, /Error: the lookup failed, down/);\n",
      "test/throws.js":
        'import * as server from "../src/server.js";\nawait expect(handler()).rejects.toThrow();\n',
      "test/mocked.js":
        'import { lookUp } from "../src/look-up.js";\nvi.mock("../src/look-up.js");\nlookUp.mockRejectedValue(boom);\n',
      "test/try.js":
        'import * as server from "../src/server.js";\ntry { await handler(); } catch (caught) {}\n',
      "test/happy.js": 'import { lookUp } from "../src/look-up.js";\nawait lookUp(api);\n',
      "test/other.js":
        'import { other } from "../src/other.js";\nthrow new Error("Error: the lookup failed, x");\n',
    }),
  );
  expect(sectionOf(stdout, "Tests that").trimEnd().split("\n")).toEqual([
    "Tests that may need updating (4 files):",
    expect.stringContaining("Expect isError: true"),
    "    src/look-up.test.js:3  exercises src/look-up.js",
    "    test/stdio.js:2  exercises src/look-up.js",
    expect.stringContaining("where it threw"),
    "    test/throws.js:2  exercises src/server.js",
    "    test/try.js:2  exercises src/server.js",
  ]);
});

test("names the tests of a lost session's status, and of a failure that is now thrown", () => {
  const source = `${BARE_SERVER}app.get("/mcp", (req, res) => {
  const id = req.headers["mcp-session-id"];
  if (!sessions.has(id)) return res.sendStatus(400);
  return sessions.get(id).handleRequest(req, res);
});
server.registerResource("notes", "notes://all", {}, async (uri) => {
  try {
    return { contents: [{ uri: uri.href, text: await read() }] };
  } catch (error) {
    return { contents: [{ uri: uri.href, text: \`Error: \${error.message}\` }] };
  }
});
`;
  const { stdout } = runCli(
    project({
      "index.js": source,
      "test/http.js": 'test("a lost session", () => expect(status).toBe(400));\n',
      "test/notes.js": 'import "../index.js";\nread.mockRejectedValue(boom);\n',
    }),
  );
  expect(stdout).toMatch(
    /Expect an error where.*\n {4}test\/notes\.js:2 .*\n {2}Expect 404.*\n {4}test\/http\.js:1 /,
  );
});

const UNKNOWN = {
  "an unknown framework": [
    'import { ToolServer } from "tiny-mcp";\n\nnew ToolServer().expose("look_up", lookUp);\n',
    "index.js:3  This server uses tiny-mcp, which mcp-harden does not support.",
  ],
  "a hand-written protocol": [
    'if (method === "tools/list") send(tools);\nif (method === "tools/call") send(await lookUp());\n',
    "index.js:2  This server answers tools/call itself, without an SDK.",
  ],
};

test.each(Object.entries(UNKNOWN))("claims nothing for %s, and check agrees", (_, [source, said]) => {
  const folder = project({ "index.js": source + CATCHING.replace("export ", "") + "export { lookUp };\n" });
  const [first, second, check] = [runCli(folder), runCli(folder), runCli(folder, "check")];
  expect(first.stdout).toMatch(/^Edited 1 file, but no tool handler is wrapped:/);
  expect(first.stdout).not.toMatch(/Hardened|mcp-harden check|logged/);
  expect(second.stdout).toMatch(/^Nothing can be changed automatically/);
  expect(check.status).toBe(2);
  for (const output of [first.stdout, second.stdout, check.stderr])
    expect(output.replace(/:\d+/, ":N")).toContain(said.replace(/:\d+/, ":N"));

  const bare = project({ "index.js": source });
  for (const args of [[], ["check"]])
    expect(runCli(bare, ...args)).toMatchObject({ status: 2, stderr: expect.stringContaining(said) });
});

test("names an unknown server beside a hardened one, but no client or middleware", () => {
  const [source, said] = UNKNOWN["a hand-written protocol"];
  const folder = project({
    "index.js": BARE_SERVER,
    "audit.js": source,
    "own/package.json": {},
    "own/index.js": source,
    "client/package.json": {},
    "client/index.js": 'send({ method: "tools/list" });\nsend({ method: "tools/call", params });\n',
  });
  const { stdout } = runCli(folder);
  expect(stdout).toMatch(/^Hardened 1 file/);
  expect(stdout.match(/\S+:\d+ .*/g)).toEqual([`own/${said}`]);
  expect(runCli(folder, "check")).toMatchObject({ status: 0, stderr: expect.stringContaining(said) });
  expect(runCli(folder, "check", "audit.js")).toEqual({ status: 0, stdout: "", stderr: "" });
});

test("names a hand-written server in a hardened package, but no adapter of a hardened server", () => {
  const [source, said] = UNKNOWN["a hand-written protocol"];
  const { stdout } = runCli(
    project({
      "server.js": BARE_SERVER,
      "index.js": `${source}send({ protocolVersion, serverInfo });\n`,
      "edge/package.json": {},
      "edge/index.js":
        'import { createMcpRoute } from "edge-mcp";\nimport { server } from "../server.js";\ncreateMcpRoute(server);\n',
    }),
  );
  expect(stdout.match(/\S+:\d+ .*/g)).toEqual([said]);
});

test("does not call a server without a handler hardened", () => {
  const { stdout } = runCli(project({ "index.js": BARE_SERVER.replace(/.*registerTool.*/, "") }));
  expect(stdout).toMatch(/^Edited 1 file, but no tool handler is wrapped:[^]*No tool handler was found/);
});

test("skips a package's examples unless they are named, but not tools of that name", () => {
  const folder = project({ "examples/a.js": BARE_SERVER, "src/examples/b.js": BARE_SERVER });
  expect(runCli(folder).stdout).toMatch(
    /^Hardened 1 file:\n {2}src\/examples[^]*Skipped as examples.*\n {2}examples\n/,
  );
  expect(runCli(folder, "check", "--strict").status).toBe(0);
  expect(runCli(folder, "check", "--strict", "--force-ignore", "examples/a.js").status).toBe(0);
  expect(readFile(migrate(folder, "examples"), "examples/a.js")).toContain("hardenServer");
});
