// Each function that the runtime takes from its platform is made to throw in turn, and only for the runtime.
import { existsSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { writeFiles } from "../support/project.js";
import { runCalls, serverWith } from "./processes.js";

const builtin = (module, ...names) =>
  names.map((name) => [`process.getBuiltinModule("node:${module}")`, name]);
const on = (holder, ...names) => names.map((name) => [holder, name]);
const HOST_FUNCTIONS = [
  ...on("globalThis", "setTimeout", "clearTimeout", "AbortController", "TextEncoder"),
  ...on("performance", "now"),
  ...on("Date.prototype", "toISOString"),
  ...on("Buffer", "byteLength", "from"),
  ...on(
    "process",
    "env",
    "argv",
    "platform",
    "stdin",
    "stdout",
    "stderr",
    "on",
    "getBuiltinModule",
    "getActiveResourcesInfo",
  ),
  ...on("process.stderr", "on", "writableLength", "_handle"),
  ...on("process.stdin", "on"),
  ...builtin("async_hooks", "AsyncLocalStorage"),
  ...builtin("diagnostics_channel", "subscribe"),
  ...builtin("os", "homedir"),
  ...builtin("fs", "statSync", "mkdirSync", "openSync", "writeSync"),
];

const BREAK = `
  const { BROKEN_HOLDER, BROKEN_NAME: name } = process.env;
  const holder = eval(BROKEN_HOLDER);
  const { writeFileSync } = process.getBuiltinModule("node:fs");
  let original = holder[name];
  Object.defineProperty(holder, name, {
    set: (value) => (original = value),
    get() {
      if (!new Error().stack.split("\\n")[2].includes("mcp-harden.mjs")) return original;
      writeFileSync("broke-" + name + "-" + BROKEN_HOLDER.length, "");
      throw new Error("Not capable");
    },
  });`;

const project = serverWith(`
  tool("refuses", () => Promise.reject(new Error("No order")));
  tool("talks", () => (process.stdout.write(Buffer.from("\\n")), text("talked")));
  server.registerTool("reads", { annotations: { readOnlyHint: true } }, harden("reads", async ({ signal }) => {
    signal.throwIfAborted();
    throw new Error("read ECONNRESET");
  }, { retry: 1 }));`);
writeFiles(project, { "break.cjs": BREAK });

test.each(HOST_FUNCTIONS)("every call is answered when %s.%s throws", (holder, name) => {
  const { status, texts } = runCalls(project, ["reads", "ok", "refuses", "talks"], {
    NODE_OPTIONS: "--require ./break.cjs",
    BROKEN_HOLDER: holder,
    BROKEN_NAME: name,
    MCP_HARDEN_LOG: undefined,
    HOME: path.join(project, `home-${name}`),
    XDG_STATE_HOME: undefined,
  });
  expect(existsSync(path.join(project, `broke-${name}-${holder.length}`))).toBe(true);
  expect([status, texts]).toEqual([0, [expect.stringContaining("ECONNRESET"), "ok", "No order", "talked"]]);
});
