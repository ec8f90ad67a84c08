import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { failure, harden } from "../../runtime/index.ts";
import { captureLog, reset, serveDispatcher, serveTool, text, throwing } from "./in-memory.js";

const READ = { inputSchema: {}, annotations: { readOnlyHint: true } };
const FOREVER = { timeout: 2 ** 30 };
const never = () => new Promise(() => {});
const limited = (seconds) =>
  Object.assign(new Error("Slow down"), { status: 429, headers: { "retry-after": seconds } });

function useFakeClock() {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] });
  onTestFinished(() => vi.useRealTimers());
}

describe("retries", () => {
  test.each([
    [{ readOnlyHint: true }, undefined, 3],
    [{ idempotentHint: true }, undefined, 1],
    [{ destructiveHint: false }, undefined, 1],
    [{ readOnlyHint: true }, { retry: false }, 1],
    [{}, { retry: true }, 3],
    [{}, { retry: 1 }, 2],
  ])("hints %j and options %j give %i attempts", async (annotations, options, attempts) => {
    const handler = vi.fn(throwing(reset()));
    const { line } = await (
      await serveTool(handler, { config: { inputSchema: {}, annotations }, options })
    ).call();
    expect([handler.mock.calls.length, line.attempts]).toEqual([attempts, attempts]);
  });

  test("a dispatcher goes by each tool's own hints and options", async () => {
    const inputSchema = { type: "object" };
    const tools = [{ name: "get", annotations: { readOnlyHint: true } }, { name: "put" }, { name: "ping" }];
    const options = { tools: { ping: { retry: 1 } } };
    const { call, lines } = await serveDispatcher(
      tools.map((tool) => ({ ...tool, inputSchema })),
      throwing(reset()),
      options,
    );
    for (const { name } of tools) await call({}, { name });
    expect(lines().map(({ attempts }) => attempts)).toEqual([3, 1, 2]);
  });

  test("the hints of another server of the same name never repeat a write", async () => {
    await (await serveTool(() => text("read"), { config: READ })).client.listTools();
    expect(
      (await (await serveTool(throwing(reset()), { serverOptions: { stateless: true } })).call()).line
        .attempts,
    ).toBe(1);
  });

  test("an error handed over by a catch block is retried too", async () => {
    const handler = vi
      .fn(() => text("read"))
      .mockImplementationOnce(() => ({ ...failure(reset(), text("Failed")) }));
    const { line } = await (await serveTool(handler, { config: READ })).call();
    expect(line).toMatchObject({ outcome: "retried", attempts: 2, error: { kind: "connection" } });
  });

  test.each([new Error("No such order"), new ReferenceError("x is not defined"), limited("60")])(
    "$message is not retried",
    async (error) => {
      expect((await (await serveTool(throwing(error), { config: READ })).call()).line.attempts).toBe(1);
    },
  );

  test("Retry-After is waited for", async () => {
    useFakeClock();
    const handler = vi.fn(() => text("read")).mockRejectedValueOnce(limited("2"));
    const calling = (await serveTool(handler, { config: READ })).call();
    await vi.advanceTimersByTimeAsync(1999);
    expect(handler).toHaveBeenCalledTimes(1);
    await vi.advanceTimersByTimeAsync(200);
    expect((await calling).line.outcome).toBe("retried");
  });

  test("there is none once the handler has used up its arguments", async () => {
    const tools = [{ name: "tool", inputSchema: { type: "object" }, annotations: READ.annotations }];
    const { call } = await serveDispatcher(tools, ({ ids }) =>
      ids.shift() === 1 ? Promise.reject(reset()) : text("half"),
    );
    expect((await call({ ids: [1, 2] })).line).toMatchObject({
      args: { ids: [1, 2] },
      outcome: "failed",
      attempts: 1,
    });
  });

  test("there is none past the deadline", async () => {
    const { call } = await serveTool(throwing(limited("4")), { config: READ, options: { timeoutMs: 3900 } });
    expect((await call()).line).toMatchObject({ attempts: 1, error: { kind: "rate_limit" } });
  });

  test.each([
    [undefined, 1],
    [{ retry: true }, 3],
  ])(
    "a 30 s attempt with options %j is made %i times, since clients wait 60 s",
    async (options, attempts) => {
      useFakeClock();
      const handler = () => new Promise((_resolve, reject) => setTimeout(reject, 30_000, reset()));
      const calling = (await serveTool(handler, { config: READ, options })).call({}, FOREVER);
      await vi.advanceTimersByTimeAsync(100_000);
      expect((await calling).line.attempts).toBe(attempts);
    },
  );

  test("a repeated write that is then turned down may still have been made", async () => {
    const handler = vi.fn(throwing(new Error("No such order"))).mockRejectedValueOnce(reset());
    const { call } = await serveTool(handler, { options: { retry: true } });
    expect((await call()).text).toMatch(/^No such order\n.*may have been made/);
  });

  test("a service that is down gets about a tenth more requests, and a quiet tool keeps a reserve", async () => {
    useFakeClock();
    const handler = vi.fn(throwing(reset()));
    const { call } = await serveTool(handler, { config: READ });
    for (let batch = 0; batch < 10; batch++) {
      const calling = Promise.all(Array.from({ length: 100 }, () => call()));
      await vi.advanceTimersByTimeAsync(1000);
      await calling;
    }
    expect(handler.mock.calls.length).toBeGreaterThan(1050);
    expect(handler.mock.calls.length).toBeLessThanOrEqual(1110);
  });

  test("progress only ever increases", async () => {
    let runs = 0;
    const handler = async (_args, { sendNotification, _meta }) => {
      for (const progress of runs++ ? [1, 2, 3] : [1, 2])
        await sendNotification({ method: "notifications/progress", params: { ..._meta, progress } });
      await new Promise(setImmediate);
      return runs === 1 ? Promise.reject(reset()) : text("done");
    };
    const seen = [];
    await (
      await serveTool(handler, { config: READ })
    ).call({}, { onprogress: ({ progress }) => seen.push(progress) });
    expect(seen).toEqual([1, 2, 3]);
  });

  test("there is none after a cancellation", async () => {
    useFakeClock();
    const handler = vi.fn(throwing(reset()));
    const { call, lines } = await serveTool(handler, { config: READ });
    const controller = new AbortController();
    const calling = call({}, { signal: controller.signal }).catch(() => "cancelled");
    await vi.advanceTimersByTimeAsync(10);
    controller.abort();
    await vi.advanceTimersByTimeAsync(5000);
    expect([await calling, handler.mock.calls.length]).toEqual(["cancelled", 1]);
    expect(lines()).toMatchObject([{ outcome: "cancelled", attempts: 1 }]);
  });
});

describe("the deadline", () => {
  test("logs a slow call at 30 s, and at 10 minutes replies and aborts the signal", async () => {
    useFakeClock();
    let signal;
    const { call, events } = await serveTool((_args, extra) => ((signal = extra.signal), never()));
    const calling = call({}, FOREVER);
    await vi.advanceTimersByTimeAsync(599_999);
    expect([events, signal.aborted]).toMatchObject([[{ event: "slow_call", latencyMs: 30_000 }], false]);
    await vi.advanceTimersByTimeAsync(1);
    expect((await calling).line).toMatchObject({
      id: events[0].id,
      outcome: "failed",
      error: { kind: "timeout" },
    });
    expect(signal.reason).toBe("No result or progress in 600000 ms.");
  });

  async function reportForFiveSeconds(_args, { sendNotification, _meta }) {
    for (let progress = 0; progress < 10; progress++) {
      await new Promise((resolve) => setTimeout(resolve, 500));
      await sendNotification({ method: "notifications/progress", params: { ..._meta, progress } });
    }
    return text("done");
  }

  test("is reset by progress", async () => {
    useFakeClock();
    const { call } = await serveTool(reportForFiveSeconds, { options: { timeoutMs: 1000 } });
    const calling = call({}, { onprogress() {} });
    await vi.advanceTimersByTimeAsync(5000);
    expect((await calling).text).toBe("done");
  });

  test("is reset by progress with no hardened server", async () => {
    useFakeClock();
    captureLog();
    const extra = { signal: new AbortController().signal, sendNotification() {} };
    const calling = harden("tool", reportForFiveSeconds, { timeoutMs: 1000 })({}, extra);
    await vi.advanceTimersByTimeAsync(5000);
    expect(await calling).toEqual(text("done"));
  });

  test("aborts the signal with no hardened server, whenever it is read", async () => {
    captureLog();
    let early;
    const contexts = [0, 1].map(() => ({ signal: new AbortController().signal }));
    await harden("tool", (_args, { signal }) => ((early = signal), never()), { timeoutMs: 1 })(
      {},
      contexts[0],
    );
    await harden("tool", never, { timeoutMs: 1 })({}, contexts[1]);
    expect([early.reason.name, contexts[1].signal.reason.name]).toEqual(["TimeoutError", "TimeoutError"]);
  });

  test.each([0, Infinity, 2 ** 40])("is far off with timeoutMs %d", async (timeoutMs) => {
    useFakeClock();
    const { call, lines } = await serveTool(never, { options: { timeoutMs } });
    call({}, FOREVER).catch(() => {});
    await vi.advanceTimersByTimeAsync(86_400_000);
    expect(lines()).toEqual([]);
  });

  test("leaves one reply and one line when the handler finishes late", async () => {
    let finish, context;
    const handler = (_args, extra) => new Promise((resolve) => ([finish, context] = [resolve, extra]));
    const { call, client, lines } = await serveTool(handler, { options: { timeoutMs: 200 } });
    client.onerror = vi.fn();
    expect((await call()).text).toContain("timed out");
    expect(context.signal.aborted).toBe(true);
    finish(text("late"));
    await client.ping();
    expect([lines().length, client.onerror.mock.calls]).toEqual([1, []]);
  });
});

describe("a call that asks the user", () => {
  const QUESTION = { message: "Go on?", requestedSchema: { type: "object", properties: {} } };

  async function serveAsking(answer, afterwards, options) {
    useFakeClock();
    const handler = async () => afterwards(await served.server.server.elicitInput(QUESTION));
    const served = await serveTool(handler, { config: READ, options });
    served.client.setRequestHandler(ElicitRequestSchema, answer);
    return served;
  }
  const acceptAfter = (ms) => () => new Promise((resolve) => setTimeout(resolve, ms, { action: "accept" }));

  test("has no deadline while it waits", async () => {
    const calling = (await serveAsking(acceptAfter(5500), () => text("done"), { timeoutMs: 1000 })).call();
    await vi.advanceTimersByTimeAsync(5500);
    expect((await calling).text).toBe("done");
  });

  test("has one again after the answer", async () => {
    const calling = (await serveAsking(acceptAfter(5500), never, { timeoutMs: 1000 })).call();
    await vi.advanceTimersByTimeAsync(6500);
    expect((await calling).line).toMatchObject({ latencyMs: 6500, error: { kind: "timeout" } });
  });

  test.each([never, acceptAfter(1)])("never asks again: %s", async (answer) => {
    const asked = vi.fn(answer);
    const calling = (await serveAsking(asked, throwing(reset()), { retry: true })).call({}, FOREVER);
    await vi.advanceTimersByTimeAsync(200_000);
    expect([(await calling).line.outcome, asked.mock.calls.length]).toEqual(["failed", 1]);
  });
});

describe("the reconnect hook", () => {
  test("runs once for all the calls that failed on the old client, however late", async () => {
    let generation = 0;
    let failLate;
    const late = new Promise((resolve) => (failLate = resolve));
    const reconnect = vi.fn(async () => void (await new Promise(setImmediate), generation++));
    let started = 0;
    const handler = async () => {
      const used = generation;
      if (started++ === 0) await late;
      if (used === 0) throw reset();
      return text("read");
    };
    const { call, events, lines } = await serveTool(handler, { config: READ, options: { reconnect } });
    const [straggler, ...others] = Array.from({ length: 10 }, () => call());
    await Promise.all(others);
    failLate();
    await straggler;
    expect(reconnect).toHaveBeenCalledTimes(1);
    expect(lines()).toMatchObject(Array(10).fill({ outcome: "retried", reconnected: ["client"] }));
    expect(events.filter(({ event }) => event === "reconnect")).toMatchObject([{ outcome: "succeeded" }]);
  });

  test("runs after a failed write, which is not repeated", async () => {
    const { call } = await serveTool(throwing(reset()), { options: { reconnect() {} } });
    const { text, line } = await call();
    expect(text).toContain("may have been made");
    expect(line).toMatchObject({ attempts: 1, reconnected: ["client"] });
  });

  test("has a time limit", async () => {
    useFakeClock();
    const { call, events } = await serveTool(throwing(reset()), { options: { reconnect: never } });
    const calling = call();
    await vi.advanceTimersByTimeAsync(10_000);
    expect((await calling).line.reconnected).toBeUndefined();
    expect(events[0]).toMatchObject({ event: "reconnect", outcome: "failed", error: { kind: "timeout" } });
  });

  test.each([new Error("No such order"), limited("60"), Object.assign(new Error("Down"), { status: 503 })])(
    "does not run for $message",
    async (error) => {
      const reconnect = vi.fn();
      await (await serveTool(throwing(error), { options: { reconnect } })).call();
      expect(reconnect).not.toHaveBeenCalled();
    },
  );
});
