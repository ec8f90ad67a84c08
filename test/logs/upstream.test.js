import { describe, expect, test } from "vitest";
import { call, event, failed, MINUTE, seeded, START } from "../support/call-logs.js";
import { reportOf } from "./report-of.js";

const findingsIn = (records) => reportOf(records).findings;
const messagesIn = (records) => findingsIn(records).map(({ message }) => message);

/** `count` calls that take turns among some tools, whose fields depend on their number. */
const series = (count, fieldsOf, { tools = ["search"], step = MINUTE } = {}) =>
  Array.from({ length: count }, (_, index) =>
    call(START + index * step, tools[index % tools.length], { id: `c${index}`, ...fieldsOf(index) }),
  );

const got = (status, more) => ({
  upstream: {
    sent: 1,
    failed: Number(status >= 500),
    last: { method: "GET", host: "api.test", status },
    ...more,
  },
});
const DOWN = { ...got(503), ...failed("connection") };
const hung = (latencyMs) => ({
  outcome: "cancelled",
  latencyMs,
  upstream: { sent: 1, failed: 0, waitingFor: { method: "GET", host: "api.test" } },
});

describe("an outage", () => {
  test("is dated, and counted if there were several", () => {
    expect(messagesIn(series(300, (index) => index >= 100 && index < 106 && failed("connection")))).toEqual([
      "search had an outage from 2027-01-04 01:40 to 01:45 (UTC): 6 calls in a row failed, the last with kind connection (id c105).",
    ]);
    expect(
      findingsIn(series(300, (index) => index % 100 > 90 - index / 100 && failed("auth"))),
    ).toMatchObject([{ type: "outage", outages: 3, count: 12, kind: "auth" }]);
  });

  test.each([0, 1, 1000])("of three calls among eight shows, with %i ms between calls", (step) => {
    const records = series(8, (index) => index >= 3 && index < 6 && failed("timeout"), { step });
    expect(findingsIn(records)).toMatchObject([{ type: "outage", count: 3, id: "c5" }]);
  });

  test("shows in the early part of a long log", () => {
    const records = series(120_000, (index) => index >= 10 && index < 15 && failed("timeout"), { step: 100 });
    expect(findingsIn(records)).toMatchObject([{ type: "outage", count: 5 }]);
  });

  test("may be of calls that were cancelled after a long wait for a host", () => {
    const outageOf = (latencyMs) =>
      findingsIn(series(20, (index) => index > 5 && index < 10 && hung(latencyMs)));
    expect(outageOf(60_000)).toMatchObject([{ type: "outage", count: 4, kind: "timeout" }]);
    expect(outageOf(500)).toEqual([]);
  });

  test("is not made of refusals by the tool itself", () => {
    expect(messagesIn(series(300, (index) => index >= 100 && index < 110 && failed("rejected")))).toEqual([]);
  });
});

describe("a host", () => {
  const tools = ["find", "list", "save"];

  test("that often fails is named with its tools", () => {
    expect(messagesIn(series(100, (index) => (index % 10 === 0 ? DOWN : got(200)), { tools }))).toEqual([
      "The server shop had failed requests to api.test in 10 of 100 calls, across find, list, save, " +
        "from 2027-01-04 00:00 to 01:30 (UTC). The last got 503 (id c90).",
    ]);
  });

  test.each([
    [DOWN, "503"],
    [hung(60_000), "no answer"],
  ])("that was down for too few calls to show in any one tool is named", (fields, answer) => {
    const records = series(3000, (index) => (index >= 50 && index < 54 ? fields : got(200)), { tools });
    expect(findingsIn(records)).toMatchObject([{ type: "failing_host", host: "api.test", count: 4, answer }]);
  });

  test("is not blamed for a request that was open when a call failed for its own reasons", () => {
    expect(messagesIn(series(6, () => ({ ...hung(5), ...failed("rejected") }), { tools }))).toEqual([]);
  });

  test("that fails for one tool only is not", () => {
    expect(messagesIn(series(90, (index) => (index % 9 === 0 ? DOWN : got(200)), { tools }))).toEqual([]);
  });

  test("that fails one request in 200 is not, in 100 logs", () => {
    const messages = Array.from({ length: 100 }, (_, seed) => seeded(seed)).flatMap((random) =>
      messagesIn(series(1000, () => (random() < 0.005 ? DOWN : got(200)), { tools, step: 1000 })),
    );
    expect(messages).toEqual([]);
  });

  test("is named by a call that never ended", () => {
    const slow = event("slow_call", START, { id: "lost", tool: "export", upstream: hung().upstream });
    expect(messagesIn([slow])).toEqual([expect.stringContaining("(id lost), waiting for api.test.")]);
  });
});

describe("a success", () => {
  test.each([
    ["its one request failed", got(503)],
    ["only the request for a token worked", got(503, { sent: 2, noted: true })],
  ])("hides a failure if %s", (_, fields) => {
    expect(messagesIn(series(10, (index) => (index % 5 === 2 ? fields : got(200))))).toEqual([
      "search answered with a success although its requests had failed, in 2 of 10 calls. " +
        "The last got 503 from api.test at 2027-01-04 00:07 (id c7).",
    ]);
  });

  test("hides none if another request worked", () => {
    expect(messagesIn(series(10, () => got(503, { sent: 2 })))).toEqual([]);
  });

  test("over 100 KB is reported", () => {
    expect(
      messagesIn(series(4, (index) => ({ resultBytes: [100_000, 2_400_000, 100_001, 80][index] }))),
    ).toEqual([
      "search returned over 100 KB in 2 of 4 calls, which hosts may cut off. The largest result was 2,400 KB (id c1).",
    ]);
  });
});
