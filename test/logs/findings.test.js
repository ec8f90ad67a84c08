import { describe, expect, test } from "vitest";
import { chanceOfAtLeast } from "../../logs/findings/chance.ts";
import {
  call,
  DAY,
  event,
  failed,
  HOUR,
  hourOf,
  MINUTE,
  NOISE,
  seeded,
  START,
  TRAFFIC,
  traffic,
} from "../support/call-logs.js";
import { reportOf } from "./report-of.js";

const findingsIn = (records, timeZone) => reportOf(records, timeZone).findings;
const messagesIn = (records) => findingsIn(records).map(({ message }) => message);

/** `count` calls a minute apart, whose fields depend on their number. */
const series = (count, fieldsOf, start = START) =>
  Array.from({ length: count }, (_, index) => call(start + index * MINUTE, "search", fieldsOf(index) || {}));

/** Trouble for `hours` from an hour of the day in UTC, on all days but the sixth and the tenth. */
const daily =
  (from, hours, fields = failed("timeout")) =>
  (time, day) =>
    day !== 5 && day !== 9 && (hourOf(time) - from + 24) % 24 < hours ? fields : undefined;

describe("noise", () => {
  test.each(Object.entries(NOISE))("100 logs of %s give at most one false finding", (name, make) => {
    const messages = Array.from({ length: 100 }, (_, seed) => findingsIn(make(seeded(seed))))
      .flat()
      // A burst is a real outage.
      .filter(({ type }) => !(type === "outage" && name.includes("burst")))
      .map(({ message }) => message);
    expect(messages.length, messages.join("\n")).toBeLessThanOrEqual(1);
  });

  test.each([
    ["one long outage", (time, day) => day === 3 && hourOf(time) >= 17],
    ["an outage of three whole days", (_, day) => day >= 3 && day <= 5],
    [
      "two outages at the same hour",
      (time, day) => (day === 3 || day === 8) && Math.floor(hourOf(time)) === 17,
    ],
    [
      "two outages across midnight",
      (time) => [3, 8].some((day) => Math.abs(time - START - day * DAY) < HOUR),
    ],
  ])("%s is an outage, and no daily window", (_, isDown) => {
    const plant = (time, day) => isDown(time, day) && failed("timeout");
    expect(findingsIn(traffic(seeded(1), { perDay: 1000, plant }))).toMatchObject([{ type: "outage" }]);
  });
});

describe("a daily window", () => {
  test("is one sentence with the tool, the hours, the days and the zone", () => {
    const plant = daily(17, 1);
    const times = Array.from({ length: 14 * 96 }, (_, quarter) => START + quarter * 15 * MINUTE);
    expect(
      messagesIn(times.map((time) => call(time, "sync", plant(time, Math.floor((time - START) / DAY))))),
    ).toEqual([
      "sync times out from 17:00 to 18:00 on 12 of 14 days (UTC): 48 of 56 calls then, against 0% at other times.",
    ]);
  });

  test.each([
    ["across midnight", { plant: daily(23.5, 1) }, "23:30", "00:30"],
    ["across an hour's edge", { plant: daily(16.75, 0.5), perDay: 500 }, "16:45", "17:15"],
    ["all night", { plant: daily(22, 8) }, "22:00", "06:00"],
    ["in office hours", { plant: daily(17, 1), shape: TRAFFIC.officeHours }, "17:00", "18:00"],
    ["among outages", { plant: daily(3, 1), bursts: 6 }, "03:00", "04:00"],
    ["among many other failures", { plant: daily(17, 1), failureRate: 0.4 }, "17:00", "18:00"],
    ["in five days", { plant: daily(17, 1), days: 5 }, "17:00", "18:00"],
    [
      "that began lately",
      { plant: (time, day) => day >= 50 && daily(17, 1)(time), days: 60 },
      "17:00",
      "18:00",
    ],
  ])("is found %s, for each of ten seeds", (_, options, from, to) => {
    for (let seed = 0; seed < 10; seed++) {
      const windows = findingsIn(traffic(seeded(seed), options)).filter(
        ({ type }) => type === "daily_window",
      );
      expect(windows).toMatchObject([{ kind: "timeout", from, to }]);
    }
  });

  test("is found when only some of its calls fail", () => {
    const random = seeded(2);
    const plant = (time, day) => random() < 0.3 && daily(17, 1)(time, day);
    expect(findingsIn(traffic(random, { perDay: 1000, plant }))).toMatchObject([
      { from: "17:00", badDays: 12 },
    ]);
  });

  test("is found when retries make it most of the tool's traffic", () => {
    const retries = Array.from({ length: 12 }, (_, day) =>
      series(30, () => failed("timeout"), START + day * DAY + 17 * HOUR + 15 * MINUTE),
    );
    const records = [...traffic(seeded(3), { perDay: 20 }), ...retries.flat()];
    expect(findingsIn(records)).toMatchObject([{ from: "17:15", to: "17:45", badDays: 12 }]);
  });

  test("is found in one week of a seldom called tool, for each of ten seeds", () => {
    const timeouts = [0, 1, 2, 3, 4, 6].flatMap((day) =>
      [4, 16, 28, 40, 52].map((minute) =>
        call(START + day * DAY + 17 * HOUR + minute * MINUTE, "search", failed("timeout")),
      ),
    );
    for (let seed = 0; seed < 10; seed++) {
      const records = [...traffic(seeded(seed), { days: 7, perDay: 30 }), ...timeouts];
      // With so few calls, a chance timeout just before the window cannot be told from the window.
      expect(findingsIn(records)).toMatchObject([
        { from: expect.toBeOneOf(["16:30", "17:00"]), to: "18:00" },
      ]);
    }
  });

  test("may be one of several, and may be of cancellations or retries", () => {
    const plants = [daily(3, 1, { outcome: "retried" }), daily(9, 2, { outcome: "cancelled" }), daily(17, 1)];
    const plant = (time, day) => plants.map((one) => one(time, day)).find(Boolean);
    const windows = findingsIn(traffic(seeded(4), { plant })).map(
      ({ kind, from, to }) => `${from}-${to} ${kind}`,
    );
    expect(windows.sort()).toEqual(["03:00-04:00 retried", "09:00-11:00 cancelled", "17:00-18:00 timeout"]);
  });

  test.each([
    ["America/St_Johns", "13:30", "14:30"],
    ["Pacific/Chatham", "06:45", "07:45"],
  ])("is in the local time of %s", (zone, from, to) => {
    const [finding] = findingsIn(traffic(seeded(5), { perDay: 500, plant: daily(17, 1) }), zone);
    expect(finding).toMatchObject({ from, to, badDays: 12, message: expect.stringContaining(`(${zone})`) });
  });

  test("keeps its local hour when the clocks change", () => {
    const summerTime = Date.UTC(2027, 2, 28, 1);
    const plant = (time) => Math.floor(hourOf(time)) === (time < summerTime ? 16 : 15) && failed("timeout");
    const records = traffic(seeded(6), { start: Date.UTC(2027, 2, 21), plant });
    expect(findingsIn(records, "Europe/Berlin")).toMatchObject([{ from: "17:00", to: "18:00", badDays: 14 }]);
  });
});

describe("a tool that only fails", () => {
  test("is dated from its first failure after its last success", () => {
    expect(
      messagesIn(series(300, (index) => index >= 270 && { id: `c${index}`, ...failed("connection") })),
    ).toEqual([
      "search has only failed since 2027-01-04 04:30 (UTC): 30 calls in a row, the last with kind connection (id c299).",
    ]);
  });

  test("is dated from its last success when the streak is longer than what is kept", () => {
    expect(
      messagesIn(series(3000, (index) => index > 60 && { id: `c${index}`, ...failed("connection") })),
    ).toEqual([
      "search has only failed since 2027-01-04 01:00 (UTC): at least 500 calls in a row, the last with kind connection (id c2999).",
    ]);
  });

  test("may never have worked", () => {
    expect(findingsIn(series(9, () => failed("rejected")))).toMatchObject([
      { type: "failing_since", count: 9 },
    ]);
  });

  test.each([
    ["it recovered", (index) => index >= 200 && index < 299],
    ["it failed only thrice", (index) => index >= 297],
    ["it came back from as much before", (index) => index % 100 >= 70],
  ])("is only an outage if %s", (_, fails) => {
    expect(findingsIn(series(300, (index) => fails(index) && failed("connection")))).toMatchObject([
      { type: "outage" },
    ]);
  });
});

describe("a parameter", () => {
  const wrong = (...params) => failed("invalid_argument", { params });

  test("that is often wrong is named, once for all items of an array", () => {
    const item = (index) => ({ path: `items[${index}].qty`, expected: "number", received: 'string "2"' });
    expect(
      messagesIn(series(100, (index) => index % 5 === 0 && wrong(item(index), item(index + 1)))),
    ).toEqual([
      'search was sent a wrong "items[].qty" in 20 of 100 calls: expected number, last got string "2".',
    ]);
  });

  test("that is invented is named, whether or not the call was refused", () => {
    const misspelt = wrong({
      path: "limt",
      expected: "one of the names limit",
      received: "an unknown name",
      suggestion: "limit",
    });
    const fieldsOf = (index) => (index % 4 === 0 ? { unknownArgs: ["sort"] } : index % 10 === 1 && misspelt);
    expect(messagesIn(series(100, fieldsOf))).toEqual([
      'search was sent the invented parameter "sort" in 25 of 100 calls.',
      'search was sent the invented parameter "limt" in 10 of 100 calls, probably for "limit".',
    ]);
  });

  test("that is seldom wrong is named if it is behind most failures", () => {
    const records = series(5000, (index) => index % 200 === 0 && wrong({ path: "since" }));
    expect(findingsIn(records)).toMatchObject([{ parameter: "since", count: 25 }]);
  });
});

test("an internal error is one finding whatever numbers it holds, and a rare one can still be looked up", () => {
  const bug = (index) => ({
    id: `id${index}`,
    ...failed("internal", { name: "TypeError", message: `no row ${index}` }),
  });
  const rare = { id: "once", ...failed("internal", { message: "Out of cheese" }) };
  const report = reportOf(series(100, (index) => (index % 20 === 0 ? bug(index) : index === 7 && rare)));
  expect(report.findings).toMatchObject([
    { id: "id80", message: "search hit one internal error 5 times (id id80): TypeError: no row 80" },
  ]);
  expect(report.otherInternalErrors).toMatchObject([{ id: "once", error: "Error: Out of cheese" }]);
});

test("a slow call is reported only if its end is nowhere in the log", () => {
  const slow = (id) => event("slow_call", START, { id, server: "shop", tool: "export", latencyMs: 30_000 });
  const end = (id) => call(START + MINUTE, "export", { id, latencyMs: 90_000 });
  expect(messagesIn([end("before"), slow("before"), slow("after"), slow("lost"), end("after")])).toEqual([
    "export had 1 call that went slow and never ended in this log, at 2027-01-04 00:00 (id lost).",
  ]);
});

test("fatal exits, stray rejections and dropped lines are each reported", () => {
  const error = { kind: "fatal", name: "FatalError", message: "API_KEY is not set" };
  expect(
    messagesIn([
      event("dropped", START, { count: 1200 }),
      event("dropped", START + HOUR, { count: 34 }),
      event("fatal", START, { error }),
      event("fatal", START + DAY, { error }),
      event("stray_error", START, {
        id: "k3f9a1",
        tool: "save",
        error: { name: "Error", message: "No audit" },
      }),
    ]),
  ).toEqual([
    "The server exited with a fatal error 2 times, last at 2027-01-05 00:00: FatalError: API_KEY is not set",
    "save left 1 rejection unhandled (id k3f9a1): Error: No audit",
    expect.stringMatching(/^The server dropped 1,234 log lines .* last at 2027-01-04 01:00/),
  ]);
});

test("the order of the lines does not change the report", () => {
  const random = seeded(7);
  const records = [
    ...traffic(random, { plant: daily(17, 1) }),
    ...traffic(random, { tool: "save", plant: (_, day) => day > 9 && failed("internal") }),
    ...traffic(random, { tool: "load", plant: (_, day) => day > 12 && failed("connection") }),
  ];
  const shuffled = records.map((record) => [random(), record]).sort(([a], [b]) => a - b);
  const report = reportOf(records);
  expect(report.findings).toHaveLength(4);
  expect(reportOf(shuffled.map(([, record]) => record))).toEqual(report);
});

test.each([
  [8, 10, 0.5, 56 / 1024],
  [3, 10, 0.5, 968 / 1024],
  [1, 1000, 0.001, 1 - 0.999 ** 1000],
  [1, 1_000_000, 0.5, 1],
  [20, 20, 0.1, 1e-20],
])("the chance of %i or more in %i at %f is exact", (hits, tries, rate, chance) => {
  expect(chanceOfAtLeast(hits, tries, rate) / chance).toBeCloseTo(1, 9);
});

test("a second window does not claim that the tool is well at all other times", () => {
  const records = Array.from({ length: 14 * 24 }, (_, hour) =>
    call(START + hour * HOUR, "report", [3, 17].includes(hour % 24) ? failed("timeout") : {}),
  );
  expect(reportOf(records).findings.map(({ message }) => message.split("then, ")[1])).toEqual([
    "against 4.3% at other times.",
    "against 0% outside this window and those above.",
  ]);
});
