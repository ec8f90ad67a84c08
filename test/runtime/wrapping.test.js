import { InMemoryTaskStore } from "@modelcontextprotocol/sdk/experimental/tasks/stores/in-memory.js";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { CreateTaskResultSchema, UrlElicitationRequiredError } from "@modelcontextprotocol/sdk/types.js";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { failure, harden, hardenServer } from "../../runtime/index.ts";
import { captureLog, INFO, reset, serve, serveTool, text, throwing } from "./in-memory.js";

const sdkContext = () => ({ signal: new AbortController().signal, requestId: 1, sendNotification() {} });

describe("harden alone", () => {
  test("passes on this, every argument and the very result", async () => {
    const events = captureLog();
    const [self, args, result] = [{}, [{ id: 7 }, sdkContext(), "more"], text("ok")];
    const handler = vi.fn(() => result);
    expect(await harden("tool", handler).apply(self, args)).toBe(result);
    expect(handler.mock.contexts[0]).toBe(self);
    args.forEach((argument, index) => expect(handler.mock.calls[0][index]).toBe(argument));
    expect(events()).toMatchObject([
      { event: "tool_call", tool: "tool", args: { id: 7 }, outcome: "succeeded" },
    ]);
  });

  test("never logs the context of a tool that has no schema", async () => {
    const events = captureLog();
    const context = { ...sdkContext(), authInfo: { token: "opaque-credential", clientId: "acme" } };
    const reply = await harden("tool", throwing(new Error("opaque-credential was refused")))(context);
    expect(reply.content[0].text).toBe("[redacted] was refused");
    expect(events()[0].args).toEqual({});
  });

  test.each(["done", 7, undefined, { type: "text", text: "item" }])(
    "judges the result %j only for the SDK",
    async (result) => {
      captureLog();
      const handler = () => result;
      const fastmcpContext = { signal: new AbortController().signal, requestId: 1, reportProgress() {} };
      expect(await harden("tool", handler)({}, fastmcpContext)).toBe(result);
      expect(await harden(handler)({}, sdkContext())).toBe(result);
      expect(await harden("tool", handler, { rethrow: true })({}, sdkContext())).toBe(result);
      expect(await harden("tool", handler)({}, sdkContext())).toMatchObject({ isError: true });
      expect(await harden(handler)({ method: "tools/call", params: { name: "tool" } })).toMatchObject({
        isError: true,
      });
    },
  );

  test("logs a cancellation when the signal aborts", async () => {
    const events = captureLog();
    const controller = new AbortController();
    void harden("tool", () => new Promise(() => {}))({}, { signal: controller.signal });
    controller.abort();
    expect(events()).toMatchObject([{ outcome: "cancelled" }]);
  });

  test.each([
    throwing(new Error("No order")),
    () => ({ ...text("No order"), isError: true }),
    () => failure(new Error("x"), "No order"),
  ])("with rethrow, throws the reply's text: %s", async (handler) => {
    captureLog();
    await expect(harden("tool", handler, { rethrow: true })({})).rejects.toThrow(new Error("No order"));
  });

  test("with rethrow, a UserError stays one", async () => {
    captureLog();
    class UserError extends Error {
      name = "UserError";
    }
    const rethrown = (error) =>
      harden("tool", throwing(error), { rethrow: true })({}).catch((thrown) => thrown);
    const plain = new UserError("No order");
    expect(await rethrown(plain)).toBe(plain);
    const copy = await rethrown(
      Object.assign(new UserError("Bad password=hunter2"), { extras: { token: "ab12cd" } }),
    );
    expect(copy).toBeInstanceOf(UserError);
    expect(copy).toMatchObject({ message: "Bad password=[redacted]", extras: { token: "[redacted]" } });
    const quiet = Object.assign(new UserError("No order"), { extras: { token: "ab12cd" } });
    expect(await rethrown(quiet)).toMatchObject({ extras: { token: "[redacted]" } });
    expect(await rethrown(new DOMException("Late", "TimeoutError"))).toMatchObject({
      name: "TimeoutError",
      code: 23,
    });
  });

  test('with rethrow: "thrown", a returned failure is still returned', async () => {
    captureLog();
    const call = (handler) => harden("tool", handler, { rethrow: "thrown" })({});
    await expect(call(throwing(new Error("No order")))).rejects.toThrow("No order");
    expect(await call(() => failure(new Error("x"), "No order"))).toEqual({
      ...text("No order"),
      isError: true,
    });
  });

  test.each([undefined, { annotations: {} }])("returns %j, which is no handler, as it is", (value) => {
    expect(harden("tool", value)).toBe(value);
  });

  test("keeps the handler's name and properties", () => {
    const hardened = harden(
      "tool",
      Object.assign(function findOrder() {}, { price: 3 }),
    );
    expect([hardened.name, hardened.price]).toEqual(["findOrder", 3]);
  });
});

describe("failure", () => {
  test("flags a copy of a result, and leaves anything else as it is", () => {
    const [result, other] = [Object.freeze(text("Failed")), Object.freeze(new RangeError("Other"))];
    expect(failure(reset(), result)).toEqual({ ...result, isError: true });
    expect(failure(reset(), other)).toBe(other);
    expect(failure(reset(), "Failed")).toBe("Failed");
  });

  test.each([text("Failed"), "Failed", new Error("Failed")])(
    "has no effect when %j is discarded",
    async (discarded) => {
      const { line } = await (await serveTool(() => (failure(reset(), discarded), text("fallback")))).call();
      expect(line.outcome).toBe("succeeded");
    },
  );

  test("leaves no trace on a constant that a later call returns", async () => {
    const FAILED = { ...text("Failed"), isError: true };
    const handler = vi.fn(() => FAILED).mockImplementationOnce(() => failure(reset(), FAILED));
    const { call } = await serveTool(handler);
    expect([(await call()).line.error.kind, (await call()).line.error.kind]).toEqual([
      "connection",
      "rejected",
    ]);
  });

  test("fills a blank result with the error's message", async () => {
    expect((await (await serveTool(() => failure(new Error("No order"), { content: [] }))).call()).text).toBe(
      "No order",
    );
  });
});

describe("an odd but valid result", () => {
  const dispatch = (result) => {
    captureLog();
    return harden(() => result)({ method: "tools/call", params: { name: "tool" } });
  };

  test.each([
    { content: [{ type: "resource", resource: { uri: new URL("file:///a"), text: "a" } }] },
    { content: [{ type: "resource", resource: { uri: "", text: "a" } }] },
    text(new Date(0)),
    { rows: [], toJSON: () => text("no rows") },
  ])("%j passes", async (result) => {
    expect(JSON.stringify(await dispatch(result))).toBe(JSON.stringify(result));
  });

  test("an empty list with fields of the author's own is a success", async () => {
    const result = { content: [], total: 0 };
    const expected = { ...text(expect.stringContaining("empty")), total: 0 };
    expect(await dispatch(result)).toEqual(expected);
    expect((await (await serveTool(() => result)).call()).reply).toEqual(expected);
  });
});

test.each(["Invalid time range", "Invalid string format", "Invalid array of ids"])(
  "the author's RangeError %j keeps its text",
  async (message) => {
    expect((await (await serveTool(throwing(new RangeError(message)))).call()).text).toBe(message);
  },
);

describe("wrappers that meet", () => {
  test("a handler hardened twice keeps its options, and is retried and logged once", async () => {
    const handler = vi.fn(throwing(reset()));
    const { call, lines } = await serveTool(harden("tool", handler, { retry: true }));
    await call();
    expect([handler.mock.calls.length, lines().length]).toEqual([3, 1]);
  });

  test("a write that calls a hardened read is not retried, and sees its throw", async () => {
    const read = harden("read", throwing(reset()), { retry: true });
    const write = vi.fn(async () => (await Promise.resolve(), await read({}), text("written")));
    const { call, lines } = await serveTool(write);
    expect((await call()).reply.isError).toBe(true);
    expect([write.mock.calls.length, lines().length]).toEqual([1, 1]);
  });

  test("a hardened write is not repeated on the hints of the tool that calls it", async () => {
    const create = vi.fn(throwing(reset()));
    const server = new McpServer(INFO);
    const annotations = { readOnlyHint: true };
    server.registerTool("tool", { annotations }, () => harden("create", create)({}));
    const { reply } = await (await serve(server)).call();
    expect([reply.isError, create.mock.calls.length]).toEqual([true, 1]);
  });

  test.each([
    ["hardened", (handler) => harden("tool", handler)],
    ["not hardened", (handler) => handler],
  ])("background work of an answered call that is %s may run a hardened handler", async (_case, wrap) => {
    const events = captureLog();
    let start, job;
    function schedule() {
      job = new Promise((resolve) => (start = resolve)).then(() => harden("sync", () => text("synced"))({}));
      return text("scheduled");
    }
    const server = new McpServer(INFO);
    server.registerTool("tool", {}, wrap(schedule));
    await (await serve(server)).call();
    start();
    expect(await job).toEqual(text("synced"));
    expect(events()).toMatchObject([{ tool: "sync", outcome: "succeeded" }]);
  });

  test("a call that is cancelled before its handler starts does not run, and is logged once", async () => {
    const events = captureLog();
    const handler = vi.fn(() => text("written"));
    let start, job;
    const server = new McpServer(INFO);
    server.registerTool("tool", {}, (extra) => {
      job = new Promise((resolve) => (start = resolve)).then(() => harden("tool", handler)(extra));
      return job;
    });
    const { call, client, lines } = await serve(server);
    const controller = new AbortController();
    call({}, { signal: controller.signal }).catch(() => {});
    await new Promise(setImmediate);
    controller.abort();
    await client.ping();
    start();
    await job;
    expect([handler.mock.calls, events(), lines()]).toMatchObject([[], [], [{ outcome: "cancelled" }]]);
  });

  test("calls that wait in the author's own queue stay apart", async () => {
    const queue = [];
    const handler = harden("tool", ({ id }) => Promise.reject(new Error(`No order ${id}`)));
    const enqueue = (...args) =>
      new Promise((resolve) => {
        queue.push(() => resolve(handler(...args)));
        if (queue.length === 2) queue.forEach((start) => start());
      });
    const server = new McpServer(INFO);
    server.registerTool("tool", { inputSchema: { id: z.number() } }, enqueue);
    const { call, lines } = await serve(server);
    const replies = await Promise.all([call({ id: 1 }), call({ id: 2 })]);
    expect(replies.map(({ text }) => text)).toEqual(["No order 1", "No order 2"]);
    expect(
      lines()
        .map(({ args, error }) => [args.id, error.message])
        .sort(),
    ).toEqual([
      [1, "No order 1"],
      [2, "No order 2"],
    ]);
  });

  test("a server may be hardened twice, and through its inner server", async () => {
    const server = hardenServer(hardenServer(new McpServer(INFO)));
    server.registerTool(
      "tool",
      {},
      harden("tool", () => text("ok")),
    );
    const { call, lines } = await serve(server.server);
    await call();
    expect(lines()).toHaveLength(1);
  });

  test("a hardened server covers a handler that is not", async () => {
    const server = new McpServer(INFO);
    server.registerTool("tool", {}, throwing(new Error("Bad password=hunter2")));
    server.registerTool("hangs", {}, () => new Promise(() => {}));
    const { call } = await serve(server, { tools: { hangs: { timeoutMs: 20 } } });
    expect(await call()).toMatchObject({
      text: "Bad password=[redacted]",
      line: { outcome: "failed", attempts: 1 },
    });
    expect((await call({}, { name: "hangs" })).line.error.kind).toBe("timeout");
  });

  test("a fallback handler's other methods pass untouched and unlogged", async () => {
    const server = new Server(INFO, { capabilities: { tools: {}, prompts: {} } });
    server.fallbackRequestHandler = harden(async ({ method }) => {
      if (method === "prompts/list") return { prompts: [] };
      throw new Error(`No ${method}`);
    });
    const { call, client, lines } = await serve(server);
    expect(await client.listPrompts()).toEqual({ prompts: [] });
    await expect(client.getPrompt({ name: "a" })).rejects.toMatchObject({ code: -32603 });
    expect(lines()).toEqual([]);
    expect((await call()).text).toBe("No tools/call");
    expect(lines()).toHaveLength(1);
  });
});

describe("the protocol", () => {
  const OUTPUT = { inputSchema: {}, outputSchema: { total: z.number() } };

  test("URL elicitation reaches the client", async () => {
    const elicitations = [
      { mode: "url", message: "Sign in", url: "https://example.com/?token=abc123", elicitationId: "1" },
    ];
    const { call, lines } = await serveTool(throwing(new UrlElicitationRequiredError(elicitations)));
    await expect(call()).rejects.toMatchObject({ code: -32042, data: { elicitations } });
    expect(lines()).toHaveLength(1);
  });

  test("a request for input passes", async () => {
    captureLog();
    const result = { resultType: "input_required", requestState: "1" };
    expect(await harden("tool", () => result)({}, { mcpReq: { ...sdkContext(), notify() {} } })).toBe(result);
  });

  test("a task is created, and a failure to create one is told", async () => {
    const taskStore = new InMemoryTaskStore();
    onTestFinished(() => taskStore.cleanup());
    const server = new McpServer(INFO, {
      taskStore,
      capabilities: { tasks: { requests: { tools: { call: {} } } } },
    });
    const createTask = async ({ fail }, extra) => {
      if (fail) throw new Error("The queue is full");
      return { task: await extra.taskStore.createTask({}) };
    };
    server.experimental.tasks.registerToolTask(
      "tool",
      { inputSchema: { fail: z.boolean() } },
      { createTask: harden("tool", createTask, { rethrow: true }) },
    );
    const { client, lines } = await serve(server);
    const create = (fail) =>
      client.request(
        { method: "tools/call", params: { name: "tool", arguments: { fail }, task: {} } },
        CreateTaskResultSchema,
      );
    expect(Object.keys(await create(false))).toEqual(["task"]);
    await expect(create(true)).rejects.toThrow("The queue is full");
    await client.ping();
    expect(lines().map(({ outcome }) => outcome)).toEqual(["succeeded", "failed"]);
  });

  test.each([
    [throwing(new Error("No order")), "No order"],
    [
      () => ({ content: [], structuredContent: { error: "No order" }, isError: true }),
      '{"error":"No order"}',
    ],
    [() => ({ ...text("7"), structuredContent: { total: "7" } }), "no usable result"],
    [() => text("7"), "no usable result"],
    [() => undefined, "no usable result"],
  ])("a tool with an output schema delivers its error: %s", async (handler, expected) => {
    const { call, client } = await serveTool(handler, { config: OUTPUT });
    await client.listTools();
    const { reply, text } = await call();
    expect([Object.keys(reply), text]).toEqual([["content", "isError"], expect.stringContaining(expected)]);
  });

  test("structured content alone is not blank", async () => {
    const result = { content: [], structuredContent: { total: 0 } };
    expect((await (await serveTool(() => result, { config: OUTPUT })).call()).reply).toEqual(result);
  });

  test("an error result keeps the _meta that asks for a sign-in", async () => {
    const _meta = {
      "mcp/www_authenticate": [
        'Bearer resource_metadata="https://example.com/.well-known/x", error="invalid_token"',
      ],
    };
    const result = { ...text("Sign in first"), isError: true, _meta };
    expect((await (await serveTool(() => result)).call()).reply).toEqual(result);
  });

  test("a reply that the transport cannot send is logged as failed", async () => {
    const server = new McpServer(INFO);
    server.registerTool(
      "tool",
      {},
      harden("tool", () => text("ok")),
    );
    const events = [];
    const transport = { start() {}, send: throwing(new Error("No stream")) };
    await hardenServer(server, { log: (event) => events.push(event) }).connect(transport);
    transport.onmessage({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "tool" } });
    await vi.waitUntil(() => events.length > 0);
    expect(events).toMatchObject([{ outcome: "failed", error: { kind: "connection", cause: "No stream" } }]);
  });
});

test.each([
  [() => harden("tool", text, { timeout: 5 }), 'the option "timeout" does not exist. Use timeoutMs,'],
  [() => harden("tool", text, { timeoutMs: "5" }), 'the option "timeoutMs" must be a number'],
  [() => hardenServer({}, { tools: { find: { retry: 9 } } }), 'the option "tools.find.retry" must be'],
  [() => hardenServer({}, { log: "stderr" }), 'the option "log" must be'],
])("a bad option is named: %s", (wrap, message) => {
  expect(wrap).toThrow(message);
});
