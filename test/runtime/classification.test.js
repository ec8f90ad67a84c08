import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs/promises";
import http from "node:http";
import net from "node:net";
import { promisify } from "node:util";
import { ErrorCode, McpError } from "@modelcontextprotocol/sdk/types.js";
import { request as octokit } from "@octokit/request";
import axios from "axios";
import got from "got";
import ky from "ky";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { failure } from "../../runtime/index.ts";
import { reset, serveDispatcher, serveTool, text, throwing } from "./in-memory.js";

const TOKEN = "s3cr3t-upstream-credential";
const headers = { authorization: `Bearer ${TOKEN}` };
const timeoutSignal = (ms) => AbortSignal.timeout(ms);

const CLIENTS = {
  fetch: (url, ms) => fetch(url, { headers, signal: timeoutSignal(ms) }),
  "node:http": (url, ms) =>
    new Promise((resolve, reject) =>
      http.get(url, { headers, signal: timeoutSignal(ms) }, resolve).on("error", reject),
    ),
  axios: (url, ms) => axios.get(url, { headers, timeout: ms, proxy: false }),
  got: (url, ms) => got(url, { headers, retry: { limit: 0 }, timeout: { request: ms } }),
  ky: (url, ms) => ky(url, { headers, retry: 0, timeout: ms }),
  octokit: (url, ms) => octokit(`GET ${url}`, { headers, request: { signal: timeoutSignal(ms) } }),
};

const upstream = http.createServer((request, response) => {
  const action = request.url.slice(1);
  if (action === "reset") return request.socket.destroy();
  if (action === "hang") return;
  response.writeHead(Number(action), {
    "content-type": "application/json",
    // A kept connection may reach its idle limit just as the next test uses it.
    connection: "close",
    ...(action === "429" && { "retry-after": "30" }),
  });
  response.end(JSON.stringify({ message: "Title is taken" }));
});
const anchor = net.createServer();
let origin, closedOrigin, portHolder;

async function portOf(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server.address().port;
}

beforeAll(async () => {
  origin = `http://127.0.0.1:${await portOf(upstream)}`;
  // The near end of a connection refuses others, and unlike a closed server's port cannot be taken meanwhile.
  portHolder = net.connect({ port: await portOf(anchor), host: "127.0.0.1", localAddress: "127.0.0.1" });
  await once(portHolder, "connect");
  closedOrigin = `http://127.0.0.1:${portHolder.localPort}`;
});
afterAll(() => {
  portHolder.destroy();
  anchor.close();
  upstream.close().closeAllConnections();
});

async function outcomeOf(handler, options) {
  const { text, line } = await (await serveTool(handler, { options })).call();
  expect(text + JSON.stringify(line)).not.toContain(TOKEN);
  return { text, ...line.error };
}

describe.each(Object.entries(CLIENTS))("%s", (name, get) => {
  const OUTAGES = [
    ["a refused connection", () => get(closedOrigin, 60_000), "connection", "may have been made"],
    ["a reset", () => get(`${origin}/reset`, 60_000), "connection", "may have been made"],
    ["a timeout", () => get(`${origin}/hang`, 50), "timeout", "may have been made"],
  ];
  const STATUSES = [
    ["a 503", () => get(`${origin}/503`, 60_000), "connection", "HTTP 503"],
    ["a 504", () => get(`${origin}/504`, 60_000), "timeout", "HTTP 504"],
  ];
  const throwsOnStatus = name !== "fetch" && name !== "node:http";

  test.each(throwsOnStatus ? [...OUTAGES, ...STATUSES] : OUTAGES)(
    "%s",
    async (_case, handler, kind, advice) => {
      const outcome = await outcomeOf(handler);
      expect(outcome).toMatchObject({ kind, text: expect.stringContaining(advice) });
      expect(outcome.text).not.toContain("127.0.0.1");
    },
  );

  if (!throwsOnStatus) return;

  test("a 429 says how long to wait", async () => {
    const outcome = await outcomeOf(() => get(`${origin}/429`, 60_000));
    expect(outcome).toMatchObject({
      kind: "rate_limit",
      status: 429,
      text: expect.stringContaining("Wait 30 s"),
    });
  });

  test("a 422 keeps its reason", async () => {
    const outcome = await outcomeOf(() => get(`${origin}/422`, 60_000));
    const reason = name === "axios" || name === "octokit" ? "Title is taken" : "422";
    expect(outcome).toMatchObject({ kind: "rejected", status: 422, text: expect.stringContaining(reason) });
  });
});

test.each([
  () => undefined.name,
  () => ({}).run(),
  () => new Array(-1),
  () => [...{}],
  () => JSON.parse("<html>"),
  () => JSON.parse(""),
  () => JSON.stringify(1n),
  () => 1n + 1,
  () => (({ a }) => a)(),
  () => Object.keys(null),
  () => [].reduce((a) => a),
  () => new Date(NaN).toISOString(),
  () => fs.readFile(undefined),
  () => new Function("absent")(),
])("a bug goes to the log alone: %s", async (handler) => {
  const outcome = await outcomeOf(handler);
  expect(outcome).toMatchObject({
    kind: "internal",
    text: expect.stringMatching(/^The tool failed with an internal error/),
  });
  expect(outcome.text).not.toContain(outcome.message);
});

test.each([
  new TypeError("limit must be positive"),
  new RangeError("Invalid range: from is after to"),
  new TypeError("Cannot delete a locked order"),
  new SyntaxError("Unexpected token in your filter"),
  new Error("Order 429 not found"),
  new Error("Invalid token: expired"),
  new Error("Use Basic authentication, or a Bearer token"),
  new (class QuotaError extends Error {})("The plan allows 3 projects"),
  Object.assign(new Error('column "nam" does not exist'), { code: "42703" }),
  Object.assign(new Error("Command failed: git push"), { status: 128 }),
  new McpError(ErrorCode.InternalError, "The order is locked"),
])("a message for the caller is shown as written: $message", async (error) => {
  expect(await outcomeOf(throwing(error))).toMatchObject({ kind: "rejected", text: error.message });
});

test.each(["The order is locked", { message: "The order is locked", code: "23505" }])(
  "so is a thrown %j",
  async (thrown) => {
    expect(await outcomeOf(throwing(thrown))).toMatchObject({
      kind: "rejected",
      text: "The order is locked",
    });
  },
);

test.each([
  [{ $metadata: { httpStatusCode: 503 } }, "connection"],
  [{ name: "ThrottlingException", $metadata: { httpStatusCode: 400 } }, "rate_limit"],
  [{ status: 529 }, "connection"],
  [{ status: 401 }, "auth"],
  [{ status: 403 }, "rejected"],
  [{ code: 4, details: "", metadata: {} }, "timeout"],
  [{ code: 8, details: "", metadata: {} }, "rate_limit"],
  [{ code: 14, details: "", metadata: {} }, "connection"],
  [{ code: 14 }, "rejected"],
  [{ code: "REQUEST_TIMEOUT" }, "timeout"],
  [{ code: "CONNECTION_CLOSED" }, "connection"],
  [{ code: ErrorCode.RequestTimeout }, "timeout"],
])("with no request to go by, an error with %j is of kind %s", async (fields, kind) => {
  expect((await outcomeOf(throwing(Object.assign(new Error("No luck"), fields)))).kind).toBe(kind);
});

test.each([
  ["thrown", throwing(new Error("The editor is away"))],
  ["returned", () => ({ ...text("The editor is away"), isError: true })],
])("classify has the last word on a %s failure", async (_case, handler) => {
  const classify = (error) => (/away/.test(error.message) ? "connection" : undefined);
  expect(await outcomeOf(handler, { classify })).toMatchObject({
    kind: "connection",
    text: expect.stringContaining("may have been made"),
  });
  for (const broken of [() => "offline", () => undefined.kind])
    expect((await outcomeOf(handler, { classify: broken })).kind).toBe("rejected");
});

test("a missing file is named", async () => {
  const outcome = await outcomeOf(() => fs.readFile("absent-report.csv"));
  expect(outcome).toMatchObject({
    kind: "rejected",
    code: "ENOENT",
    text: expect.stringContaining("absent-report.csv"),
  });
});

describe.each(["ECONNRESET", "TimeoutError", "Bad Gateway", "fetch failed"])(
  "the caller's own %j",
  (words) => {
    const failingCommand = ["-e", "process.exitCode = 1", words];
    const sqlError = (message, fields) => throwing(Object.assign(new Error(message), fields));

    test.each([
      ["a path", () => fs.readFile(`absent/${words}`)],
      [
        "a rethrown path",
        () => fs.readFile(`absent/${words}`).catch((error) => Promise.reject(new Error(`No: ${error}`))),
      ],
      ["a command", () => promisify(execFile)(process.execPath, failingCommand)],
      ["a blocking command", () => execFileSync(process.execPath, failingCommand)],
      ["a Postgres error", sqlError(`column "${words}" does not exist`, { routine: "errorMissingColumn" })],
      ["a MySQL error", sqlError(`Duplicate entry '${words}' for key 'PRIMARY'`, { sqlState: "23000" })],
    ])("in %s is no outage", async (_case, handler) => {
      expect(await outcomeOf(handler)).toMatchObject({
        kind: "rejected",
        text: expect.stringContaining(words),
      });
    });
  },
);

test("an outage in a command's output is one", async () => {
  const script = "console.error('ECONN' + 'REFUSED'); process.exitCode = 1";
  const outcome = await outcomeOf(() => promisify(execFile)(process.execPath, ["-e", script]));
  expect(outcome.kind).toBe("connection");
});

test.each([
  ["a cause", new Error("Sync failed", { cause: new Error("Lost", { cause: reset() }) }), "connection"],
  ["a cause given to failure", failure(reset(), new Error("Sync failed")), "connection"],
  ["a quoted code", new Error("Sync failed: connect ECONNREFUSED db:5432"), "connection"],
  ["a quoted status", new Error("Sync failed: Too Many Requests"), "rate_limit"],
  [
    "a driver's wording",
    new Error("Sync failed", { cause: new Error("Connection terminated unexpectedly") }),
    "connection",
  ],
])("a rethrow is classified by %s", async (_case, error, kind) => {
  expect(await outcomeOf(throwing(error))).toMatchObject({
    kind,
    text: expect.stringMatching(/^Sync failed/),
  });
});

test.each([
  ["No match for", "HTTP 401 Unauthorized", "rejected"],
  ["No match for", "429 Too Many Requests", "rejected"],
  ["No match for", "// connect ECONNREFUSED 10.0.0.1:5432\nretry();", "rejected"],
  ["HTTP 503 from", "503", "connection"],
  ["socket hang up in a search for", "Too Many Requests", "connection"],
])("an error that says %j and quotes the argument %j has the kind %s", async (words, query, kind) => {
  const { call } = await serveDispatcher([], throwing(new Error(`${words} ${query}`)));
  const { reply, line } = await call({ query });
  expect([line.error.kind, reply.content[0].text]).toEqual([kind, `${words} ${query}`]);
  expect(reply.content).toHaveLength(kind === "rejected" ? 1 : 2);
});

test("a cycle of causes ends", async () => {
  const error = new Error("Round");
  error.cause = new Error("and round", { cause: error });
  expect(await outcomeOf(throwing(error))).toMatchObject({ kind: "rejected", cause: "Error: and round" });
});

test("a catch block keeps its own words, even where they quote a bug", async () => {
  const outcome = await outcomeOf(() => {
    try {
      return undefined.total;
    } catch (error) {
      return failure(error, text(`Lookup failed: ${error.message}`));
    }
  });
  expect(outcome).toMatchObject({
    kind: "internal",
    stack: expect.stringContaining("classification.test.js"),
  });
  expect(outcome.text).toBe("Lookup failed: Cannot read properties of undefined (reading 'total')");
});

test('mask: "all" keeps every message for the log', async () => {
  const outcome = await outcomeOf(throwing(new Error("Row 7 of payroll is locked")), { mask: "all" });
  expect(outcome).toMatchObject({ kind: "rejected", message: "Row 7 of payroll is locked" });
  expect(outcome.text).toMatch(/^The tool failed\. .*under the id \w{6}\.$/);
});
