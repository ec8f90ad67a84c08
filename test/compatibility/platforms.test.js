// Where Bun and Deno differ from Node: the console, the wording of bugs, stderr, requests and permissions.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import readline from "node:readline";
import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { answer, refusingUrl, startService } from "../clients/service.js";
import { PATIENCE, requestOf } from "../runtime/processes.js";
import { makeProject, migrate, readFile, readFiles } from "../support/project.js";
import { logLines, textOf } from "../support/stdio-server.js";
import { BUN, DENO, denoWith } from "./platforms.js";

const FILES = {
  "package.json": { type: "module" },
  "index.js": `
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

const server = new McpServer({ name: "stock", version: "1.0.0" });
const say = (text) => ({ content: [{ type: "text", text }] });
// As a dependency would, out of the migration's reach.
const terminal = Reflect.get(globalThis, "console");

server.registerTool("count", { inputSchema: { padding: z.string().optional() } }, async () => say("3"));
server.registerTool("chatter", {}, async () => {
  for (const method of ["log", "info", "debug", "dir", "dirxml", "table", "count", "group", "groupCollapsed"])
    terminal[method]("by " + method);
  return say("3");
});
server.registerTool("no_shelf", {}, async () => say([][0].label));
server.registerTool("parses_page", {}, async () => say(JSON.parse("<p>")));
server.registerTool("prints_bigint", {}, async () => say(JSON.stringify([3n])));
server.registerTool("restock", {}, async () => {
  setTimeout(() => Promise.reject(new Error("The shelf is full")), 1);
  return say("3");
});
server.registerTool("order", { inputSchema: { url: z.string() } }, async ({ url }) => {
  const response = await fetch(url, { method: "POST" });
  if (!response.ok) throw new Error("HTTP " + response.status);
  return say("3");
});

await server.connect(new StdioServerTransport());
`,
};

let migrated;
beforeAll(() => void (migrated = migrate(makeProject(FILES))));

/** Spoken to by hand, so that a line on stdout which is no reply fails the test. */
function start({ command, args, env }, moreEnv = {}, cwd = migrated) {
  const home = makeProject();
  const child = spawn(command, [...args, "index.js"], { cwd, env: { HOME: home, ...env, ...moreEnv } });
  onTestFinished(() => child.kill("SIGKILL"));
  let stderr = "";
  child.stderr.setEncoding("utf8").on("data", (chunk) => (stderr += chunk));
  const replies = readline.createInterface(child.stdout)[Symbol.asyncIterator]();
  let id = 0;
  async function call(name, args) {
    child.stdin.write(requestOf(name, ++id, args));
    const { value, done } = await replies.next();
    if (done) throw new Error(`The server has exited:\n${stderr}`);
    return textOf(JSON.parse(value).result);
  }
  const logged = (fields) =>
    vi.waitFor(() => expect(logLines(stderr).at(-1)).toMatchObject(fields), PATIENCE);
  return { child, call, logged, home, stderr: () => stderr };
}

describe.each([BUN, DENO])("on $name", (platform) => {
  test("the console writes to stderr", async () => {
    const { call, stderr } = start(platform);
    expect(await call("chatter")).toBe("3");
    await vi.waitUntil(() => stderr().includes("by groupCollapsed"), PATIENCE);
    expect(stderr().match(/by \w+/g)).toHaveLength(9);
  });

  test("bugs get the generic sentence", async () => {
    const { call, logged } = start(platform);
    for (const tool of ["no_shelf", "parses_page", "prints_bigint"]) {
      expect(await call(tool)).toMatch(/^The tool failed with an internal error/);
      await logged({ tool, error: { kind: "internal" } });
    }
  });

  test("a rejection that a write leaves behind is fatal", async () => {
    const { child, call, logged } = start(platform);
    const exited = once(child, "exit");
    await call("restock");
    await logged({ event: "fatal", tool: "restock", error: { message: "The shelf is full" } });
    expect((await exited)[0]).toBe(1);
  });

  test("a failed fetch has its kind", async () => {
    const { call, logged } = start(platform);
    const services = [(response) => response.socket.destroy(), answer(503)].map(startService);
    const urls = [await refusingUrl(), ...(await Promise.all(services)).map(({ url }) => url)];
    for (const url of urls) {
      expect(await call("order", { url })).toMatch(/service that the tool uses failed.*may have been made/);
      await logged({ error: { kind: "connection" } });
    }
  });

  test("successful calls go to the log file", async () => {
    const { call, home } = start(platform);
    await call("count");
    expect(logLines(Object.values(readFiles(home)).join(""))).toMatchObject([{ outcome: "succeeded" }]);
  });

  test("an unread stderr blocks neither a call nor the exit", async () => {
    const { child, call } = start(platform, { MCP_HARDEN_LOG: "stderr", MCP_HARDEN_LOG_ARGS: "raw" });
    child.stderr.pause();
    for (let left = 3000; left > 0; left--)
      expect(await call("count", { padding: "x".repeat(200) })).toBe("3");
    child.stdin.end();
    await once(child, "exit");
  });
});

describe.each([[[]], [["--allow-env=API_KEY"]], [["--allow-env", "--allow-sys"]]])(
  "on Deno with only %j",
  (permissions) => {
    const platform = denoWith(...permissions);

    test("calls are answered and logged", async () => {
      const { call, logged } = start(platform, { API_KEY: "dummy" });
      expect(await call("count")).toBe("3");
      await logged({ outcome: "succeeded" });
      expect(await call("no_shelf")).toMatch(/internal error/);
      await logged({ outcome: "failed" });
      await call("restock");
      await logged({ event: "fatal" });
    });

    test("an unread stderr blocks no call", async () => {
      const { child, call } = start(platform);
      child.stderr.pause();
      for (let left = 3000; left > 0; left--) expect(await call("count")).toBe("3");
    });

    // Deno asks only at a terminal, but its audit file lists each access that it would ask about.
    test("the runtime tries nothing that Deno would prompt for", async () => {
      async function accessesOf(project) {
        const folder = makeProject();
        const env = { DENO_AUDIT_PERMISSIONS: path.join(folder, "audit") };
        const { child, call } = start(platform, env, project);
        const exited = once(child, "exit");
        for (const tool of ["count", "no_shelf", "restock"]) await call(tool);
        await exited;
        expect(fs.existsSync(env.DENO_AUDIT_PERMISSIONS)).toBe(true);
        const lines = readFile(folder, "audit").split("\n").filter(Boolean);
        const accesses = lines.map((line) => JSON.parse(line));
        const needsPrompt = ({ permission }) => !permissions.includes(`--allow-${permission}`);
        return new Set(accesses.filter(needsPrompt).map(({ permission, value }) => `${permission} ${value}`));
      }
      expect(await accessesOf(migrated)).toEqual(await accessesOf(makeProject(FILES)));
    });
  },
);
