import { EventEmitter } from "node:events";
import fc from "fast-check";
import { afterEach, describe, expect, test, vi } from "vitest";
import { harden, reconnecting } from "../../runtime/index.ts";
import { cancelDuring, errorOf, inCall } from "./calls.js";

vi.hoisted(() => (process.env.MCP_HARDEN_LOG = "off"));
afterEach(() => vi.useRealTimers());

/** A client of no known driver, with the private fields that a plain proxy trips over. */
class Browser extends EventEmitter {
  #number;
  #isOpen = true;
  constructor(number) {
    super();
    this.#number = number;
  }
  get number() {
    return this.#number;
  }
  isConnected() {
    return this.#isOpen;
  }
  version() {
    return "1.0";
  }
  async visit() {
    if (!this.#isOpen) throw new Error("Target closed");
    return this.#number;
  }
  hang() {
    return new Promise(() => {});
  }
  exec(callback) {
    setImmediate(callback, null, this.#number);
  }
  crash() {
    this.#isOpen = false;
    this.emit("disconnected");
  }
  async close() {
    this.crash();
  }
}

/** `launch` can be told to fail or to wait. */
function browsers(options) {
  const made = [];
  const launch = vi.fn(() => made[made.push(new Browser(made.length + 1)) - 1]);
  return { made, launch, browser: reconnecting(launch, options) };
}

const text = (value) => ({ content: [{ type: "text", text: String(value) }] });
const callTool = (handler, signal) => harden("tool", handler)({}, { signal });

describe("the stand-in", () => {
  test("passes for the client", async () => {
    const { browser, made } = browsers();
    expect(browser).toBeInstanceOf(Browser);
    expect(browser.constructor).toBe(Browser);
    expect(browser.number).toBe(1);
    expect("visit" in browser).toBe(true);
    expect(Object.keys(browser)).toEqual(Object.keys(made[0]));
    expect(browser.visit).toBe(browser.visit);
    expect(browser.on("page", () => {})).toBe(browser);
    expect(await Promise.resolve(browser)).toBe(browser);
  });

  test("follows a replacement through a method that was taken earlier", async () => {
    const { browser, made } = browsers();
    const visit = browser.visit.bind(browser);
    made[0].crash();
    expect(await visit()).toBe(2);
    expect(browser.number).toBe(2);
  });

  test("works on a frozen object of closures", async () => {
    let number = 0;
    const client = reconnecting(() => ((own) => Object.freeze({ own, ask: async () => own }))(++number), {
      isDead: ({ own }) => own === 1,
    });
    expect(await client.ask()).toBe(2);
  });

  test("keeps listeners and properties, but not those that were removed or meant once", async () => {
    const { browser, made } = browsers();
    const [kept, removed, once] = [vi.fn(), vi.fn(), vi.fn()];
    browser.on("page", kept).on("page", removed).once("page", once).off("page", removed);
    browser.slowMo = 5;
    made[0].crash();
    await browser.visit();
    made[0].emit("page", "old");
    made[1].emit("page", "new");
    expect(kept.mock.calls).toEqual([["new"]]);
    expect(removed).not.toHaveBeenCalled();
    expect(once).not.toHaveBeenCalledWith("new");
    expect(made[1].slowMo).toBe(5);
  });

  test("lets instrumentation replace a method with one that calls the original", async () => {
    const { browser, made } = browsers();
    const original = browser.visit;
    browser.visit = async () => `traced ${await original()}`;
    made[0].crash();
    expect(await browser.visit()).toBe("traced 2");
  });

  test("lets a test's spy replace a method and put it back", async () => {
    const { browser, made } = browsers();
    const spy = vi.spyOn(browser, "visit").mockResolvedValue("spied");
    expect(await browser.visit()).toBe("spied");
    spy.mockRestore();
    made[0].crash();
    expect(await browser.visit()).toBe(2);
  });

  test("defines and deletes properties on the client", async () => {
    const { browser, made } = browsers();
    Object.defineProperty(browser, "label", { value: "main" });
    browser.slowMo = 5;
    delete browser.slowMo;
    expect([browser.label, browser.slowMo]).toEqual(["main", undefined]);
    made[0].crash();
    await browser.visit();
    expect([browser.label, browser.slowMo]).toEqual(["main", undefined]);
  });

  test("hands over as it is a promise that has methods of its own, or starts its work when awaited", () => {
    const download = Object.assign(Promise.resolve(), { cancel() {} });
    const lazy = new (class extends Promise {
      then = vi.fn();
    })(() => {});
    const client = reconnecting(() => ({ download: () => download, query: () => lazy }));
    expect(client.download()).toBe(download);
    expect(client.query()).toBe(lazy);
    expect(lazy.then).not.toHaveBeenCalled();
  });

  test("answers local methods at once while the client is dead", () => {
    const { browser, made } = browsers({ local: ["version"] });
    made[0].crash();
    expect([browser.isConnected(), browser.version(), made.length]).toEqual([false, "1.0", 1]);
  });

  test("gives a callback the answer, or the reason why there is none", async () => {
    const { browser, made, launch } = browsers({ callbacks: true });
    const exec = () => new Promise((resolve) => browser.exec((...answer) => resolve(answer)));
    made[0].crash();
    launch.mockRejectedValueOnce(new Error("no display"));
    expect(await exec()).toEqual([new Error("no display")]);
    expect(await exec()).toEqual([null, 2]);
  });

  test("is not made for what a mocked driver gives, or for a function", () => {
    expect(reconnecting(() => undefined)).toBeUndefined();
    expect(() => reconnecting(() => () => {})).toThrow("a client that is a function");
  });

  test("leaves it to the author to end a test double whose connect fails", async () => {
    const refused = Object.assign(new Error("refused"), { code: "ECONNREFUSED" });
    const double = { connect: () => Promise.reject(refused), end: vi.fn() };
    const pool = reconnecting(() => double);
    for (let call = 0; call < 2; call++) await expect(pool.connect()).rejects.toBe(refused);
    await pool.end();
    expect(double.end).toHaveBeenCalledTimes(1);
  });

  test("names the mistake of passing a client in place of a factory", () => {
    expect(() => reconnecting(new Browser(1))).toThrow("reconnecting(() => new Client())");
  });
});

describe("replacing", () => {
  test("an async factory gives a promise of the client, and its first failure is the author's to see", async () => {
    expect(await (await reconnecting(async () => new Browser(7))).visit()).toBe(7);
    await expect(reconnecting(() => Promise.reject(new Error("no display")))).rejects.toThrow("no display");
  });

  test("a late error from the old client leaves the new one alone", async () => {
    const { browser, made } = browsers();
    made[0].crash();
    await browser.visit();
    made[0].emit("error", new Error("late"));
    expect(await browser.visit()).toBe(2);
  });

  test("restore has finished before the first request", async () => {
    const order = [];
    const restore = async (client) => order.push(`restored ${await client.visit()}`);
    const { browser, made } = browsers({ restore });
    made[0].crash();
    order.push(`visited ${await browser.visit()}`);
    expect(order).toEqual(["restored 2", "visited 2"]);
  });

  test("a client whose restore fails is closed, and never used", async () => {
    const { browser, made } = browsers({ restore: () => Promise.reject(new Error("denied")) });
    made[0].crash();
    await expect(browser.visit()).rejects.toThrow("denied");
    expect(made[1].isConnected()).toBe(false);
  });

  test("failed tries back off, and nothing runs while nobody asks", async () => {
    vi.useFakeTimers();
    const { browser, made, launch } = browsers();
    made[0].crash();
    const tries = [];
    launch.mockImplementation(() => Promise.reject(new Error(String(tries.push(Date.now())))));
    for (let call = 0; call < 5; call++) {
      await Promise.all([expect(browser.visit()).rejects.toThrow(), vi.runAllTimersAsync()]);
    }
    const gaps = tries.slice(1).map((time, index) => time - tries[index]);
    expect(gaps.every((gap, index) => gap > 0 && gap <= 1000 && gap > (gaps[index - 1] ?? 0) / 2)).toBe(true);
    expect(vi.getTimerCount()).toBe(0);
  });

  test("a close that never returns does not hold up the new client", async () => {
    vi.useFakeTimers();
    const { browser, made } = browsers({ close: (client) => client.hang() });
    made[0].crash();
    const [number] = await Promise.all([browser.visit(), vi.runAllTimersAsync()]);
    expect(number).toBe(2);
  });

  test("a factory that is too slow fails the call, and its late client is closed", async () => {
    const { browser, made, launch } = browsers({ timeoutMs: 10 });
    let deliver;
    launch.mockReturnValueOnce(new Promise((resolve) => (deliver = resolve)));
    made[0].crash();
    await expect(browser.visit()).rejects.toThrow("Reconnecting Browser took more than 10 ms");
    expect(await browser.visit()).toBe(2);
    const late = new Browser(99);
    deliver(late);
    await new Promise(setImmediate);
    expect(late.isConnected()).toBe(false);
    expect(await browser.visit()).toBe(2);
  });

  test("a close by the author wins over a reconnect in progress", async () => {
    const { browser, made, launch } = browsers();
    const fresh = new Browser(2);
    launch.mockImplementationOnce(() => browser.close().then(() => fresh));
    made[0].crash();
    await expect(browser.visit()).rejects.toThrow("was closed");
    await expect(browser.visit()).rejects.toThrow("Target closed");
    expect([fresh.isConnected(), launch.mock.calls.length]).toEqual([false, 2]);
  });
});

describe("inside tool calls", () => {
  test("a retry starts afresh on the new client", async () => {
    const { browser, made } = browsers({ restore() {} });
    async function handler() {
      const first = await browser.visit();
      if (first === 1) made[0].crash();
      return text([first, await browser.visit()]);
    }
    expect(await harden("tool", handler, { retry: true })({}, {})).toEqual(text("2,2"));
  });

  test("a timer left behind by a finished call moves on to the new client", async () => {
    const { browser, made } = browsers({ restore() {} });
    let tick;
    let later;
    await callTool(async () => {
      later = new Promise((resolve) => (tick = resolve)).then(() => browser.visit());
      return text(await browser.visit());
    });
    made[0].crash();
    tick();
    expect(await later).toBe(2);
  });

  test("with no restore, whatever a call did counts as state, and its loss is told once", async () => {
    const { browser, made } = browsers();
    await errorOf(() => browser.visit());
    made[0].crash();
    expect(await errorOf(() => browser.visit().catch(() => "ignored"))).toContain("is gone");
    expect(await inCall(() => browser.visit())).toBe(2);
  });

  test("a worker outside the calls gets the news to the call that it works for", async () => {
    const { browser, made } = browsers();
    await errorOf(() => browser.visit());
    made[0].crash();
    let start;
    const job = new Promise((resolve) => (start = resolve)).then(() => browser.visit());
    expect(await errorOf(() => (start(), job.catch(() => "ignored")))).toContain("is gone");
    expect(await browser.visit()).toBe(2);
  });

  test("a cancelled call never costs the client", async () => {
    const { browser } = browsers();
    await cancelDuring(() => browser.hang());
    expect(await inCall(() => browser.visit())).toBe(1);
  });

  test("whatever the order of calls and crashes, no call sees two clients and one client is left open", async () => {
    const steps = fc.array(fc.oneof(fc.constant("crash"), fc.integer({ min: 1, max: 4 })), { maxLength: 12 });
    const property = fc.asyncProperty(steps, async (plan) => {
      const { browser, made } = browsers({ restore() {} });
      const seen = [];
      const calls = [];
      for (const step of plan) {
        if (step === "crash") made.at(-1).crash();
        else calls.push(callTool(() => visitRepeatedly(browser, step, seen)));
        await new Promise(setImmediate);
      }
      await Promise.all(calls);
      await browser.visit();
      expect(seen.filter((clients) => clients.size > 1)).toEqual([]);
      expect(made.filter((client) => client.isConnected())).toHaveLength(1);
    });
    await fc.assert(property, { seed: 4, numRuns: 100 });
  });
});

async function visitRepeatedly(browser, times, seen) {
  const clients = new Set();
  seen.push(clients);
  for (let visit = 0; visit < times; visit++) {
    await browser.visit().then(
      (number) => clients.add(number),
      () => {},
    );
    await new Promise(setImmediate);
  }
  return text("done");
}
