import { once } from "node:events";
import http from "node:http";
import path from "node:path";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { expectOnlyKnownEdits } from "../support/oracle.js";
import { copyProject, makeProject, migrate, readFiles, runCli } from "../support/project.js";
import { connect as connectOverStdio, textOf } from "../support/stdio-server.js";

/** With values in the log, so that each line can be matched to its call. */
const connect = (project, args, env) =>
  connectOverStdio(project, args, { MCP_HARDEN_LOG_ARGS: "raw", ...env });

/** A published server, untouched and migrated. */
function published(name) {
  const copies = {};
  beforeAll(() => {
    copies.before = copyProject(`node_modules/@modelcontextprotocol/server-${name}`);
    copies.after = migrate(copyProject(`node_modules/@modelcontextprotocol/server-${name}`));
  });

  test("changes nothing but what the oracle knows, and nothing on a second run", () => {
    const files = readFiles(copies.after);
    expectOnlyKnownEdits(readFiles(copies.before), files);
    expect(runCli(copies.after).stdout).toContain("Already hardened");
    expect(readFiles(copies.after)).toEqual(files);
  });
  return copies;
}

async function repliesTo(server, calls) {
  const replies = [await server.client.listTools().catch(String)];
  for (const [name, args] of calls) replies.push(await server.call(name, args));
  return replies;
}

async function expectOneLineEach(server, calls) {
  await server.stop();
  expect(server.calls().map(({ tool, args }) => [tool, args])).toEqual(calls);
}

/** Each case is a tool, its arguments, and what the reply must say. */
async function expectRefusals(server, cases) {
  for (const [tool, args, ...patterns] of cases) {
    const reply = await server.call(tool, args);
    expect(reply.isError).toBe(true);
    for (const pattern of patterns) expect(textOf(reply)).toMatch(pattern);
  }
  await expectOneLineEach(
    server,
    cases.map(([tool, args]) => [tool, args]),
  );
  expect(server.calls().map(({ outcome }) => outcome)).toEqual(cases.map(() => "failed"));
}

describe("server-filesystem", () => {
  const copies = published("filesystem");
  const folder = makeProject({ "a.txt": "one\ntwo\n", "notes/b.md": "# B\n" });
  const inside = (name) => path.join(folder, name);
  const start = (project) => connect(project, ["dist/index.js", folder]);

  test("answers healthy calls as before", async () => {
    const calls = [
      ["write_file", { path: inside("c.txt"), content: "three" }],
      ["read_text_file", { path: inside("a.txt"), head: 1 }],
      ["directory_tree", { path: folder }],
      ["list_allowed_directories", {}],
    ];
    const before = await repliesTo(await start(copies.before), calls);
    const server = await start(copies.after);
    expect(JSON.stringify(await repliesTo(server, calls))).toBe(JSON.stringify(before));
    expect(before.filter(({ isError }) => isError)).toEqual([]);
    await expectOneLineEach(server, calls);
  });

  test("passes on the author's messages", async () => {
    await expectRefusals(await start(copies.after), [
      ["read_text_file", { path: inside("../elsewhere.txt") }, /outside allowed directories/],
      ["read_text_file", { path: inside("absent.txt") }, /no such file/, /absent\.txt/],
    ]);
  });

  test("names each bad argument and what was expected", async () => {
    await expectRefusals(await start(copies.after), [
      ["read_text_file", { path: 7 }, /\bpath\b/, /string/],
      ["write_file", { path: inside("d.txt") }, /\bcontent\b/, /string/],
      ["edit_file", { path: inside("a.txt"), edits: [{ oldText: "one" }] }, /edits\W+0\W+newText/, /string/],
      ["read_text_file", { path: inside("a.txt"), haed: 1 }, /haed/, /did you mean \W?head/i],
    ]);
  });
});

describe("server-memory", () => {
  const copies = published("memory");
  const start = (project) =>
    connect(project, ["dist/index.js"], { MEMORY_FILE_PATH: path.join(makeProject(), "memory.jsonl") });

  test("answers healthy calls as before", async () => {
    const calls = [
      ["create_entities", { entities: [{ name: "Ada", entityType: "person", observations: ["counts"] }] }],
      ["search_nodes", { query: "nobody" }],
      ["read_graph", {}],
    ];
    const before = await repliesTo(await start(copies.before), calls);
    const server = await start(copies.after);
    expect(JSON.stringify(await repliesTo(server, calls))).toBe(JSON.stringify(before));
    expect(textOf(before.at(-1))).toContain("Ada");
    await expectOneLineEach(server, calls);
  });

  test("passes on the author's message, and names bad arguments", async () => {
    await expectRefusals(await start(copies.after), [
      ["add_observations", { observations: [{ entityName: "Bo", contents: ["x"] }] }, /Bo not found/],
      [
        "create_entities",
        { entities: [{ name: 1, entityType: "x", observations: [] }] },
        /entities\W+0\W+name/,
      ],
      ["search_nodes", { qeury: "Ada" }, /qeury/, /did you mean \W?query/i],
    ]);
  });
});

describe("server-gitlab", () => {
  const copies = published("gitlab");
  const TOKEN = "glpat-Zq3vT8mW1xKc5RbN7yLd";
  const SEARCH = ["search_repositories", { search: "harden" }];

  /** The server, against a GitLab on loopback that answers with `respond`. */
  async function start(project, respond = (_, response) => response.end("[]")) {
    const requests = [];
    const gitlab = http.createServer((request, response) => {
      requests.push(request.method);
      request.resume().on("end", () => respond(request, response));
    });
    await once(gitlab.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void gitlab.close().closeAllConnections());
    const server = await connect(project, ["dist/index.js"], {
      GITLAB_API_URL: `http://127.0.0.1:${gitlab.address().port}`,
      GITLAB_PERSONAL_ACCESS_TOKEN: TOKEN,
    });
    return { ...server, gitlab, requests };
  }

  test("answers a healthy call as before", async () => {
    const before = await repliesTo(await start(copies.before), [SEARCH]);
    const server = await start(copies.after);
    expect(JSON.stringify(await repliesTo(server, [SEARCH]))).toBe(JSON.stringify(before));
    expect(JSON.parse(textOf(before[1]))).toEqual({ count: 0, items: [] });
    await expectOneLineEach(server, [SEARCH]);
  });

  test("names each bad argument, and sends nothing", async () => {
    const server = await start(copies.after);
    await server.client.listTools();
    const push = {
      project_id: "1",
      branch: "main",
      commit_message: "x",
      files: [{ file_path: "a", content: 1 }],
    };
    await expectRefusals(server, [
      ["search_repositories", { search: 7 }, /\bsearch\b/, /string/],
      ["create_issue", { project_id: "1" }, /\btitle\b/, /string/],
      ["push_files", push, /files\W+0\W+content/, /string/],
      ["search_repositories", { search: "x", perPage: 5 }, /perPage/, /did you mean \W?per_page/i],
    ]);
    expect(server.requests).toEqual([]);
  });

  test("flags a refused connection, without the address", async () => {
    const server = await start(copies.after);
    await once(server.gitlab.close(), "close");
    await expectRefusals(server, [[...SEARCH, /refused/i, /^(?!.*127\.0\.0\.1)/s]]);
    expect(server.calls()[0].error.kind).toBe("connection");
  });

  test("flags a 429", async () => {
    const server = await start(copies.after, (_, response) => response.writeHead(429).end());
    await expectRefusals(server, [[...SEARCH, /too many requests|rate/i]]);
    expect(server.calls()[0].error.kind).toBe("rate_limit");
  });

  test("flags a write that was cut off, which it sent once", async () => {
    const server = await start(copies.after, (request) => request.socket.destroy());
    await expectRefusals(server, [["create_issue", { project_id: "1", title: "Bug" }, /may have/i]]);
    expect(server.requests).toEqual(["POST"]);
  });

  test("shows the token nowhere, even when GitLab echoes it", async () => {
    const server = await start(copies.after, (_, response) => response.writeHead(401, `Bad ${TOKEN}`).end());
    const reply = await server.call("search_repositories", { search: TOKEN });
    await server.stop();
    expect(reply.isError).toBe(true);
    expect(server.calls()).toHaveLength(1);
    expect(JSON.stringify(reply) + server.stderr()).not.toContain(TOKEN);
  });
});
