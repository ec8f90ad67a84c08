import { execFile, spawnSync } from "node:child_process";
import path from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { logFileName, logFolder } from "../../runtime/log/folder.ts";
import { call, event, failed, START, toLines } from "../support/call-logs.js";
import { CLI, makeProject, runNode, writeFiles } from "../support/project.js";

const home = makeProject();
const env = { HOME: home, USERPROFILE: home, XDG_STATE_HOME: home, LOCALAPPDATA: home };
const folder = path.normalize(logFolder(process.platform, env, home));
const FAILURE = call(START, "pay", {
  upstream: { sent: 1, failed: 1, last: { method: "POST", host: "bank.test", status: 401 } },
  ...failed("auth", { stack: "Error: It failed\n    at pay (index.js:3:9)" }),
});
writeFiles(folder, {
  [`${logFileName("shop")}.1`]: toLines([FAILURE]),
  [logFileName("shop")]: toLines([call(START + 1, "pay"), event("orphaned", START + 2)]),
  [`${logFileName("shop")}.lock`]: toLines([call(START + 3, "not_a_log")]),
  [logFileName("@acme/mail")]: toLines([
    call(START + 4, "send", { server: "@acme/mail" }),
    call(START + 5, "sort", { server: "_acme mail" }),
  ]),
  [logFileName("wiki")]: toLines([event("fatal", START + 6, { error: { message: "No disk" } })]),
});

const logs = (args, input) => runNode(home, [CLI, "logs", ...args], { env, input });
const toolsIn = ({ stdout }) => JSON.parse(stdout).tools.map(({ tool, calls }) => `${tool} ${calls}`);
const ALL = ["pay 2", "send 1", "sort 1"];

test("with an empty pipe, it reads every server's files and says where", () => {
  expect(toolsIn(logs(["--json"]))).toEqual(ALL);
  const { stdout, stderr } = logs([]);
  expect(stderr).toBe("");
  expect(stdout).toContain(`Read from ${folder}.\nA server stopped itself 1 time because its host had gone.`);
  expect(stdout).toContain("auth 1");
  expect(stdout).toContain("The server wiki exited with a fatal error");
});

test("with the null device, it reads the folder", () => {
  const options = { env, stdio: ["ignore", "pipe", "pipe"], encoding: "utf8" };
  expect(toolsIn(spawnSync(process.execPath, [CLI, "logs", "--json"], options))).toEqual(ALL);
});

test("with a pipe that stays idle, it reads the folder and says so, while - waits", async () => {
  const start = (...args) => promisify(execFile)(process.execPath, [CLI, "logs", "--json", ...args], { env });
  const waiting = start("-");
  const result = await start();
  expect(toolsIn(result)).toEqual(ALL);
  expect(result.stderr).toContain("Nothing came on standard input");
  waiting.child.stdin.end(toLines([call(START, "late")]));
  expect(toolsIn(await waiting)).toEqual(["late 1"]);
});

test("what is piped in is read in place of the folder", () => {
  expect(toolsIn(logs(["--json"], toLines([call(START, "piped")])))).toEqual(["piped 1"]);
});

test.each([
  ["shop", ["pay 2"]],
  ["@acme/mail", ["send 1"]],
  ["wiki", []],
])("--server %s leaves out other servers, also one that shares its file", (server, tools) => {
  expect(toolsIn(logs(["--server", server, "--json"]))).toEqual(tools);
});

test("--server unnamed picks the calls of a server whose name is not known", () => {
  const state = makeProject();
  const elsewhere = Object.fromEntries(Object.keys(env).map((name) => [name, state]));
  writeFiles(logFolder(process.platform, elsewhere, state), {
    [logFileName()]: toLines([call(START, "greet", { server: undefined })]),
    [logFileName("shop")]: toLines([call(START, "pay")]),
  });
  const result = runNode(home, [CLI, "logs", "--server", "unnamed", "--json"], { env: elsewhere });
  expect(result.stderr).toBe("");
  expect(toolsIn(result)).toEqual(["greet 1"]);
});

test("--id finds a record in a rotated file, with its stack and its requests", () => {
  expect(JSON.parse(logs(["--id", FAILURE.id]).stdout)).toEqual(FAILURE);
});

test.each([
  [["--server", "../shop"], /no log of "\.\.\/shop"\. It has logs of: _acme_mail, shop, wiki\./],
  [["--server", "_acme_mail"], /no records match --server\. Its servers include @acme\/mail, _acme mail\./],
  [["--id", "nope"], /No record has the id "nope"\. Looked in /],
])("%j exits with 2 and says why", (args, message) => {
  expect(logs(args)).toEqual({ status: 2, stdout: "", stderr: expect.stringMatching(message) });
});

test("with no folder yet, it says where it looked", () => {
  const empty = makeProject();
  const elsewhere = Object.fromEntries(Object.keys(env).map((name) => [name, empty]));
  expect(runNode(home, [CLI, "logs"], { env: elsewhere })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(`Found no call records in ${empty}`),
  });
});
