import path from "node:path";
import { setImmediate } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ErrorCode } from "@modelcontextprotocol/sdk/types.js";
import { textOf } from "../support/stdio-server.js";

const LAUNCHER = path.join(import.meta.dirname, "launch.cjs");
/** The only limit in time that a verdict rests on. A call needs a few milliseconds. */
const HANG_MS = 120_000;

/** A stdio server under a real client. Once it has died, calls say so until `revive` starts it again. */
export class Server {
  /** Of all its processes. */
  stderr = "";
  deaths = 0;
  #options;
  #process;

  constructor(bundle, env) {
    this.#options = { command: process.execPath, args: [LAUNCHER, bundle], env, stderr: "pipe" };
  }

  async revive() {
    if (this.#process?.isAlive) return;
    if (this.#process) this.deaths++;
    const transport = new StdioClientTransport(this.#options);
    transport.stderr.setEncoding("utf8").on("data", (chunk) => (this.stderr += chunk));
    const client = new Client({ name: "test", version: "1.0.0" });
    const started = { client, transport, isAlive: true };
    started.ended = new Promise((resolve) => (client.onclose = () => resolve((started.isAlive = false))));
    this.#process = started;
    await client.connect(transport, { timeout: HANG_MS });
    await client.listTools(undefined, { timeout: HANG_MS });
  }

  /** Resolves to `{ status, result }`, where the status is ok, error, died or cancelled. */
  async call(name, args = {}, signal = undefined) {
    const { client, isAlive } = this.#process;
    if (!isAlive) return { status: "died" };
    try {
      const result = await client.callTool({ name, arguments: args }, undefined, {
        signal,
        timeout: HANG_MS,
      });
      return { status: result.isError ? "error" : "ok", result };
    } catch (error) {
      if (signal?.aborted) return { status: "cancelled" };
      if (!this.#process.isAlive) return { status: "died" };
      if (error.code === ErrorCode.RequestTimeout) throw new Error(`${name} got no reply`, { cause: error });
      return { status: "error", result: { isError: true, content: [{ type: "text", text: error.message }] } };
    }
  }

  /** The calls that `send` makes reach the server in one read, before it can answer the first. */
  async atOnce(send) {
    this.#signal("SIGSTOP");
    const replies = Promise.all(send());
    await setImmediate();
    this.#signal("SIGCONT");
    return replies;
  }

  /** Waits until the server has read all that was sent to it, or has died. */
  async catchUp() {
    await this.#process.client.ping({ timeout: HANG_MS }).catch(() => {});
  }

  /** Waits for work that has no reply, such as a cancelled call's. */
  async finishWork() {
    for (const deadline = Date.now() + HANG_MS; Date.now() < deadline;) {
      const { status, result } = await this.call("running");
      if (status !== "ok" || textOf(result) === "0") return;
    }
    throw new Error("Work that had no reply never ended");
  }

  async stop() {
    this.#signal("SIGKILL");
    await this.#process?.ended;
  }

  #signal(signal) {
    const pid = this.#process?.transport.pid;
    try {
      if (pid) process.kill(pid, signal);
    } catch (error) {
      if (error.code !== "ESRCH") throw error;
    }
  }
}
