import { Client as ClientV2 } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { startHttpServer } from "../support/http-server.js";
import { migrate, readFile, runCli } from "../support/project.js";
import { connect, logLines, textOf } from "../support/stdio-server.js";
import { build, frameworkProject } from "./framework-project.js";
import { FRAMEWORKS } from "./frameworks.js";

const env = {
  SHOP_TOKEN: "hunter2-0f9c41d7",
  MCP_HARDEN_LOG: "stderr",
  MCP_HARDEN_LOG_ARGS: "raw",
  // Shorter than the tool `slow` takes, so that its progress must put the deadline off.
  MCP_HARDEN_TIMEOUT_MS: "1000",
  MCP_USE_ANONYMIZED_TELEMETRY: "false",
  MASTRA_TELEMETRY_DISABLED: "1",
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
};
const WITH_PROGRESS = { _meta: { progressToken: 1 } };
const TAKES_ID = ["string", "context_first"];
const argumentsOf = (name) => (TAKES_ID.includes(name) ? { id: 7 } : {});

async function start(project, { packages, bundled, newestProtocol }) {
  if (newestProtocol) return connectNewest(project);
  const args = [bundled ?? "dist/index.js"];
  if (!packages["@modelcontextprotocol/node"]) return connect(project, args, env);
  const server = await startHttpServer(project, args, { env });
  const client = new Client({ name: "test", version: "1.0.0" });
  onTestFinished(() => client.close().then(server.stop));
  await client.connect(new StreamableHTTPClientTransport(server.url));
  return { client, stderr: server.stderr };
}

/** A stdio client that speaks protocol 2026-07-28, and answers any question with order 7. */
async function connectNewest(project) {
  const client = new ClientV2(
    { name: "test", version: "1.0.0" },
    { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode: { pin: "2026-07-28" } } },
  );
  onTestFinished(() => client.close());
  client.setRequestHandler("elicitation/create", () => ({ action: "accept", content: { id: 7 } }));
  const server = { command: process.execPath, args: ["dist/index.js"], cwd: project, env, stderr: "pipe" };
  const transport = new StdioClientTransport(server);
  let stderr = "";
  transport.stderr.setEncoding("utf8").on("data", (chunk) => (stderr += chunk));
  await client.connect(transport);
  return { client, stderr: () => stderr };
}

/** A reply as it was sent, which `callTool` would tidy. */
function send(client, method, params) {
  return client
    .request({ method, params }, z.any())
    .catch(({ code, message, data }) => ({ error: { code, message, data } }));
}

/** Calls every tool once. `kept` holds the replies that a migration must not change, as JSON. */
async function exercise(project, framework) {
  const { healthy, signals = [], failures, task, asks } = framework;
  const { client, stderr } = await start(project, framework);
  const call = (name, more) => send(client, "tools/call", { name, arguments: argumentsOf(name), ...more });
  const kept = { list: await send(client, "tools/list"), otherMethod: await send(client, "shop/unknown") };
  const failed = {};
  for (const name of [...healthy, ...signals])
    kept[name] = await call(name, name === "slow" && WITH_PROGRESS);
  for (const name of Object.keys(failures)) failed[name] = await call(name);
  if (task) {
    const created = await call(task, { task: {} });
    kept.task = textOf(await send(client, "tasks/result", { taskId: created.task.taskId }));
  }
  kept.unknownTool = await call("unknown");
  if (asks) kept.asked = await answerQuestion(project, asks);

  for (const name of healthy) expect(kept[name].error ?? kept[name].isError, name).toBeFalsy();
  for (const name of signals) expect(kept[name].error.code).toBe(-32042);
  return { kept: JSON.stringify(kept, null, 1), failed, stderr };
}

/** In the newest protocol a tool asks for input by ending its request, and the client sends it again. */
async function answerQuestion(project, name) {
  const { client } = await connectNewest(project);
  const result = await client.callTool({ name, arguments: {} });
  expect(textOf(result)).toBe("order 7");
  return result;
}

function failureText(reply, { refusesIn, inJson }) {
  if (refusesIn) return reply.error?.message.replace(refusesIn, "") ?? "not an error";
  if (!reply.isError) return `not flagged: ${JSON.stringify(reply)}`;
  return inJson ? JSON.parse(textOf(reply)).message : textOf(reply);
}

test.each(Object.entries(FRAMEWORKS))("%s", { timeout: 300_000 }, async (_name, framework) => {
  const { healthy, signals = [], failures, task, untouched = [] } = framework;
  const project = frameworkProject(framework);
  const readUntouched = () => untouched.map((name) => readFile(project, name));
  const originals = readUntouched();
  build(project, framework, { checked: false });
  const before = await exercise(project, framework);
  expect(JSON.stringify(before.failed)).toContain(env.SHOP_TOKEN);

  migrate(project);
  expect(runCli(project, "check", "--strict")).toMatchObject({ status: 0 });
  expect(readUntouched()).toEqual(originals);
  build(project, framework, { checked: true });
  const after = await exercise(project, framework);

  expect(after.kept).toBe(before.kept);
  for (const [name, text] of Object.entries(failures))
    expect.soft(failureText(after.failed[name], framework), name).toMatch(text);

  const lineOf = (outcome) => (tool) => ({ tool, outcome, args: argumentsOf(tool) });
  const logged = () =>
    logLines(after.stderr())
      // Only a tapped transport sees a call of an unknown tool.
      .filter(({ event, tool }) => event === "tool_call" && tool !== "unknown")
      .map(({ tool, outcome, args }) => ({ tool, outcome, args }));
  await expect
    .poll(logged, { timeout: 10_000 })
    .toEqual([
      ...healthy.map(lineOf("succeeded")),
      ...[...signals, ...Object.keys(failures)].map(lineOf("failed")),
      ...(task ? [task] : []).map(lineOf("succeeded")),
    ]);
  expect(JSON.stringify(after.failed) + after.stderr()).not.toContain(env.SHOP_TOKEN);
});
