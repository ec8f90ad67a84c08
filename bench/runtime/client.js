// A bare JSON-RPC client for bench/runtime/server.js, so that the machine's time goes to the server.
import { fork } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { createInterface } from "node:readline";
import { getDefaultEnvironment } from "@modelcontextprotocol/sdk/client/stdio.js";
import { scratchFolder } from "../measure.js";

const logFolders = scratchFolder();
let servers = 0;

/** mcp-harden runs with its defaults, and so logs to a file, unless `variables` say otherwise. */
export async function startServer(wrapper, mode = "stdio", execArgv = [], variables = {}) {
  const env = {
    ...getDefaultEnvironment(),
    XDG_STATE_HOME: path.join(logFolders, `${++servers}`),
    ...variables,
  };
  const child = fork(new URL("server.js", import.meta.url), [wrapper, mode], { silent: true, execArgv, env });
  child.stderr.resume();
  const [{ port }] = await once(child, "message");

  const waiting = new Map();
  createInterface({ input: child.stdout }).on("line", (line) => {
    const reply = JSON.parse(line);
    if (!waiting.has(reply.id)) throw new Error(`A reply that no call awaits: ${line}`);
    waiting.get(reply.id)(reply);
    waiting.delete(reply.id);
  });
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);

  async function request(message) {
    if (!port) return new Promise((resolve) => (waiting.set(message.id, resolve), send(message)));
    const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
    const body = JSON.stringify({ jsonrpc: "2.0", ...message });
    return (await fetch(`http://127.0.0.1:${port}/`, { method: "POST", headers, body })).json();
  }

  let lastId = 0;
  const callOf = (name, args) => ({ id: ++lastId, method: "tools/call", params: { name, arguments: args } });
  return {
    stderr: child.stderr,
    call: async (name, args) => (await request(callOf(name, args))).result,
    /** Starts a call, and returns a function that cancels it. */
    start(name, args) {
      const call = callOf(name, args);
      send(call);
      return () => send({ method: "notifications/cancelled", params: { requestId: call.id } });
    },
    /** `{ cpu, heap }`, in microseconds and bytes. */
    usage: async () => (child.send("usage"), (await once(child, "message"))[0]),
    stop: () => (child.kill(), once(child, "close")),
  };
}
