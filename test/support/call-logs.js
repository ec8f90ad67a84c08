// Made-up call logs, the same for the same seed. Times are in UTC.

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
export const START = Date.UTC(2027, 0, 4);

const KINDS = ["timeout", "connection", "rate_limit", "invalid_argument", "rejected"];
const PARAMETERS = ["id", "query", "limit", "path", "status", "cursor"];

/** Numbers from 0 up to 1. */
export function seeded(seed) {
  let state = seed;
  return () => {
    state = (state + 0x9e3779b9) | 0;
    let bits = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
    return ((bits ^ (bits >>> 15)) >>> 0) / 2 ** 32;
  };
}

export function event(name, time, fields) {
  return { time: new Date(time).toISOString(), level: "info", event: name, ...fields };
}

export function call(time, tool, fields = {}) {
  const id = Math.floor(time).toString(36);
  const usual = {
    id,
    server: "shop",
    tool,
    args: { id: 7 },
    outcome: "succeeded",
    attempts: 1,
    latencyMs: 12.5,
  };
  return event("tool_call", time, { ...usual, ...fields });
}

/** The fields of a failed call. */
export function failed(kind, error = {}) {
  return {
    level: "error",
    outcome: "failed",
    error: { kind, name: "Error", message: "It failed", ...error },
  };
}

export function toLines(records) {
  return records.map((record) => `${JSON.stringify(record)}\n`).join("");
}

export const hourOf = (time) => (time % DAY) / HOUR;

/** How busy each hour is, against the busiest. */
export const TRAFFIC = {
  flat: () => 1,
  officeHours: (hour) => (hour >= 9 && hour < 18 ? 1 : 0),
  quietNights: (hour) => (hour >= 9 && hour < 18 ? 1 : 0.05),
  morningRush: (hour) => (hour >= 9 && hour < 10 ? 1 : 0.1),
};

function randomFailure(random) {
  const pick = (list) => list[Math.floor(random() * list.length)];
  const kind = pick(KINDS);
  const params = [{ path: pick(PARAMETERS), expected: "string", received: "nothing" }];
  return failed(kind, kind === "invalid_argument" ? { params } : {});
}

/**
 * One tool's calls, which fail at random. `plant(time, day)` may return the fields of a call to
 * overrule chance. Each burst is an outage at a time drawn as the calls' are, and may bring retries.
 */
export function traffic(random, options = {}) {
  const { tool = "search", start = START, days = 14, perDay = 200, failureRate = 0.03 } = options;
  const { shape = TRAFFIC.flat, bursts = 0, retriesPerBurst = 0, plant = () => undefined } = options;
  const someTime = () => {
    for (;;) {
      const time = start + Math.floor(random() * days * DAY);
      if (random() < shape(hourOf(time))) return time;
    }
  };
  const outages = Array.from({ length: bursts }, () => ({
    from: someTime(),
    length: (5 + 85 * random()) * MINUTE,
  }));
  const times = [
    ...Array.from({ length: days * perDay }, someTime),
    ...outages.flatMap(({ from, length }) =>
      Array.from({ length: retriesPerBurst }, () => from + Math.floor(random() * length)),
    ),
  ];
  // An outage that is still on when the log ends is a finding, and no noise.
  const last = times.reduce((a, b) => Math.max(a, b), 0);
  const passing = outages.filter(({ from, length }) => from + length < last - HOUR);
  return times
    .sort((a, b) => a - b)
    .map((time) => {
      const planted = plant(time, Math.floor((time - start) / DAY));
      if (planted) return call(time, tool, planted);
      if (passing.some(({ from, length }) => time >= from && time < from + length)) {
        return call(time, tool, failed("timeout"));
      }
      return call(time, tool, random() < failureRate ? randomFailure(random) : {});
    });
}

const fiveTools = (random, optionsOf) =>
  [0, 1, 2, 3, 4].flatMap((index) =>
    traffic(random, { tool: `tool_${index}`, perDay: 60, ...optionsOf(index) }),
  );

/** Logs in which nothing depends on the hour, each made from a source of random numbers. */
export const NOISE = {
  "steady traffic": (random) => fiveTools(random, () => ({ failureRate: 0.05 })),
  "office hours": (random) =>
    fiveTools(random, (index) => ({ failureRate: 0.08, shape: Object.values(TRAFFIC)[1 + (index % 3)] })),
  "uneven tools": (random) =>
    fiveTools(random, (index) => ({ perDay: [300, 40, 10, 3, 1][index], failureRate: 0.3 * random() ** 2 })),
  "bursts in office hours": (random) =>
    fiveTools(random, (index) => ({ shape: Object.values(TRAFFIC)[index % 4], bursts: 1 + 3 * index })),
  "a burst most days, with retries": (random) =>
    fiveTools(random, (index) => ({
      shape: Object.values(TRAFFIC)[index % 4],
      failureRate: 0.01 * index,
      bursts: 14,
      retriesPerBurst: 10,
    })),
};
