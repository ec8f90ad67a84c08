import { once } from "node:events";
import { expect, test, vi } from "vitest";
import { logLines } from "../support/stdio-server.js";
import { PATIENCE, projectWith, requestOf, runCalls, serverWith, startServer } from "./processes.js";

const CALLS = 2000;
const PADDING = { padding: "é".repeat(400) };

async function floodedServer(prepare, code) {
  const server = startServer(serverWith(code), { MCP_HARDEN_LOG_ARGS: "raw", PATH: process.env.PATH });
  prepare(server.child.stderr);
  for (let id = 0; id < CALLS; id++) server.child.stdin.write(requestOf("ok", id, PADDING));
  await vi.waitUntil(() => server.replies() === CALLS, PATIENCE);
  return server;
}

const neverRead = (stderr) => stderr.pause();
// Windows gives a pipe no descriptor, and Node makes it block there.
const AS_ON_WINDOWS = `
  process.stderr._handle.setBlocking(true);
  Object.defineProperty(process.stderr._handle, "fd", { value: -1 });
  Object.defineProperty(process, "platform", { value: "win32" });`;

test.each([
  ["", ""],
  [", as on Windows", AS_ON_WINDOWS],
])("unread, it blocks no call, and every line is later whole or counted%s", async (_case, code) => {
  const { child, stderr } = await floodedServer(neverRead, code);
  child.stderr.resume();
  await vi.waitUntil(() => logLines(stderr()).at(-1)?.event === "dropped", PATIENCE);
  expect(logLines(stderr()).reduce((sum, { count = 1 }) => sum + count, 0)).toBe(CALLS);
});

const CHILDREN = `const { execSync, spawn } = await import("node:child_process"); process.stderr.write("");`;

test.each([
  ["by itself", "", 0],
  [
    "after a child process has shared it",
    `${CHILDREN} execSync("exit", { stdio: ["ignore", "ignore", "inherit"] });`,
    0,
  ],
  [
    "while a child process shares it",
    `${CHILDREN} const cat = spawn("cat", { stdio: ["pipe", "ignore", "inherit"] }); process.stdin.on("end", () => cat.kill());`,
    0,
  ],
  ["as on Windows", AS_ON_WINDOWS, "SIGTERM"],
])("never read, it lets the server answer and then exit, %s", async (_case, code, ending) => {
  const { child } = await floodedServer(neverRead, code);
  child.stdin.end();
  expect(await once(child, "exit")).toContain(ending);
});

test("a child process that shares it can still write more than the pipe holds", () => {
  const project = serverWith(`
    ${CHILDREN}
    const child = spawn("sh", ["-c", "read go; head -c 3000000 /dev/zero >&2"], { stdio: ["pipe", "ignore", "inherit"] });
    process.stdin.on("end", () => setImmediate(() => child.stdin.end("\\n")));
    child.on("exit", (code) => (process.exitCode = code));`);
  expect(runCalls(project, ["ok"])).toMatchObject({ status: 0, events: [{ outcome: "succeeded" }] });
});

test("never read, it lets a process with no hardened server exit too", async () => {
  const { child } = startServer(
    projectWith(`for (let id = 0; id < ${CALLS}; id++) await harden("tool", () => "ok")({});`),
  );
  neverRead(child.stderr);
  expect((await once(child, "exit"))[0]).toBe(0);
});

test("closed, it fails no call", async () => {
  const { child } = await floodedServer((stderr) => stderr.destroy());
  child.stdin.end();
  expect((await once(child, "exit"))[0]).toBe(0);
});
