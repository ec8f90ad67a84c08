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

  return {
    ...server,
    isRunning,
    succeeds: (name, args) => replyText(false, name, args),
    fails: (name, args) => replyText(true, name, args),
    json: async (name, args) => JSON.parse(await replyText(false, name, args))[0],
    /** Makes a call that is expected to hang, and cancels it as a host does. */
    async givesUpOn(name, args = {}) {
      const call = client.callTool({ name, arguments: args }, undefined, { timeout: 500 });
      await expect(call).rejects.toThrow("timed out");
    },
    /** The latest log line of this kind, once there is one. */
    async logged(event) {
      const latest = () => logLines(server.stderr()).findLast((line) => line.event === event);
      await expect.poll(latest).toBeDefined();
      return latest();
    },
    /** Cuts, and waits until the server has had its turn to see that. */
    async cutAndWait(proxy) {
      await proxy.cut();
      await client.ping();
      await client.ping();
    },
  };
}
