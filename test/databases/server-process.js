import { setTimeout } from "node:timers/promises";
import { expect, onTestFinished } from "vitest";
import { connect, logLines, textOf } from "../support/stdio-server.js";

/** Runs an MCP server over stdio until the test ends. */
export async function startServer(project, args) {
  const server = await connect(project, args);
  const { client } = server;
  const isRunning = () => Boolean(client.transport?.pid);
  // Its database connection would keep it alive through the client's polite close.
  onTestFinished(() => void (isRunning() && process.kill(client.transport.pid, "SIGKILL")));

  async function replyText(isError, name, args) {
    const result = await server.call(name, args);
    expect(result.isError === true, `${name}: ${textOf(result)}`).toBe(isError);
    return textOf(result);
  }

  /** Waits until the server has had its turn to see all that has reached it so far. */
  async function catchUp() {
    await client.ping();
    await client.ping();
  }

  return {
    ...server,
    isRunning,
    catchUp,
    succeeds: (name, args) => replyText(false, name, args),
    fails: (name, args) => replyText(true, name, args),
    json: async (name, args) => JSON.parse(await replyText(false, name, args))[0],
    /** Makes a call that is expected to hang, and cancels it as a host does. */
    async givesUpOn(name, args = {}) {
      const controller = new AbortController();
      const call = client.callTool({ name, arguments: args }, undefined, { signal: controller.signal });
      // A server that read the call and its cancellation together would never start the handler.
      const givingUp = catchUp()
        .then(() => setTimeout(500))
        .then(() => controller.abort("gave up"));
      await Promise.all([expect(call).rejects.toThrow("gave up"), givingUp]);
    },
    /** The latest log line of this kind, once there is one. */
    async logged(event) {
      const latest = () => logLines(server.stderr()).findLast((line) => line.event === event);
      await expect.poll(latest).toBeDefined();
      return latest();
    },
    async cutAndWait(proxy) {
      await proxy.cut();
      await catchUp();
    },
  };
}
