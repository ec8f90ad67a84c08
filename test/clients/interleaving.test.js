// Calls share connections, and a connection's events run in the context of whichever call opened it.
import http from "node:http";
import { text as readText } from "node:stream/consumers";
import * as undici from "undici";
import * as undici6 from "undici-6";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { serveTool, text } from "../runtime/in-memory.js";
import { answer, reset, startService } from "./service.js";

const CALLS = 1000;
const AT_ONCE = 50;
const FEW = { connections: 4 };

/** Each call makes one to three requests, which all get that call's status, or a reset for 0. */
const planOf = (id) => ({ count: 1 + (id % 3), status: [200, 503, 201, 502, 404, 500, 0][id % 7] });

/** Resolves to the `upstream` of each call's log line, by the call's number. */
async function runCalls(get) {
  const { url } = await startService((response, request) => {
    const id = Number(request.url.slice(1));
    const { status } = planOf(id);
    setTimeout(status ? answer(status) : reset, id % 4, response);
  });
  const handler = async ({ id }) => {
    for (let left = planOf(id).count; left > 0; left--) await get(`${url}/${id}`).catch(String);
    return text("done");
  };
  const config = { inputSchema: { id: z.number() } };
  const { call, lines } = await serveTool(handler, { config, options: { logArgs: "raw" } });
  const ids = Array(CALLS).keys();
  const worker = async () => {
    for (const id of ids) await call({ id });
  };
  await Promise.all(Array.from({ length: AT_ONCE }, worker));
  expect(lines()).toHaveLength(CALLS);
  return lines().map(({ args, upstream }) => ({ ...planOf(args.id), upstream }));
}

const isOwn = ({ count, status, upstream: { sent, failed, last } }) =>
  sent <= count && failed === (status && status < 500 ? 0 : sent) && (last.status ?? 0) === status;

function httpGet(agent) {
  onTestFinished(() => agent.destroy());
  return (url) =>
    new Promise((resolve, reject) => http.get(url, { agent }, resolve).on("error", reject)).then(readText);
}

function agentOf({ Agent }, options) {
  const agent = new Agent(options);
  onTestFinished(() => agent.destroy());
  return agent;
}
const fetchWith =
  ({ fetch }, dispatcher) =>
  async (url) =>
    (await fetch(url, { dispatcher })).text();
const undiciRequest = (dispatcher) => async (url) => (await undici.request(url, { dispatcher })).body.text();

test.each([
  ["fetch", () => async (url) => (await fetch(url)).text()],
  ["node:http on 4 sockets", () => httpGet(new http.Agent({ keepAlive: true, maxSockets: 4 }))],
  ["an undici Agent with no limit", () => undiciRequest(agentOf(undici))],
])("with %s, each call is charged all its own requests and no other", async (_client, makeGet) => {
  const calls = await runCalls(makeGet());
  expect(calls.filter((call) => call.upstream?.sent !== call.count || !isOwn(call))).toEqual([]);
});

// undici announces a request only as it leaves the queue, where nothing tells whose it is.
test.each([
  ["undici 7's fetch", () => fetchWith(undici, agentOf(undici, FEW))],
  ["undici 7's request", () => undiciRequest(agentOf(undici, FEW))],
  ["undici 6's fetch", () => fetchWith(undici6, agentOf(undici6, FEW))],
])("with %s queueing for 4 connections, no call is charged another's request", async (_client, makeGet) => {
  const followed = (await runCalls(makeGet())).filter(({ upstream }) => upstream);
  expect(followed.length).toBeGreaterThanOrEqual(4);
  expect(followed.filter((call) => !isOwn(call))).toEqual([]);
});
