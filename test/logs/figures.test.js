import fc from "fast-check";
import { expect, test } from "vitest";
import { Latencies } from "../../logs/latencies.ts";
import { call, failed, HOUR, START } from "../support/call-logs.js";
import { reportOf } from "./report-of.js";

test("percentiles are within half a percent of the exact ones, for few calls and for many", () => {
  const tenths = fc.oneof(fc.nat(2000), fc.nat(6_000_000));
  fc.assert(
    fc.property(fc.array(tenths, { minLength: 1, maxLength: 2500, size: "max" }), (all) => {
      const [latencies, absorbed] = [new Latencies(), new Latencies()];
      all.forEach((value, index) => (index % 3 ? absorbed : latencies).add(value / 10));
      latencies.addAll(absorbed);
      const sorted = all.toSorted((a, b) => a - b);
      for (const percent of [50, 95, 99]) {
        const exact = sorted[Math.ceil((all.length * percent) / 100) - 1] / 10;
        expect(Math.abs(latencies.percentile(percent) - exact)).toBeLessThanOrEqual(exact * 0.005);
      }
    }),
    { seed: 1, numRuns: 50 },
  );
});

test("each call is counted once, by its outcome, its kind and its local hour", () => {
  const outcomes = [
    {},
    { outcome: "retried", error: { kind: "connection" } },
    { outcome: "cancelled" },
    failed("timeout"),
  ];
  const records = Array.from({ length: 100 }, (_, index) =>
    call(START + 3 * HOUR, "search", { ...outcomes[index % 4], latencyMs: index + 1 }),
  );
  const [figures] = reportOf(records, "Asia/Tokyo").tools;
  expect(figures).toMatchObject({ calls: 100, succeeded: 25, retried: 25, cancelled: 25, failed: 25 });
  expect(figures.failedByKind).toEqual({ timeout: 25 });
  expect(figures.latencyMs).toEqual({ p50: 50, p95: 95, p99: 99 });
  expect(figures.failuresByHour.indexOf(25)).toBe(12);
});

test("tools of one name on two servers stay apart, and the worst comes first", () => {
  const records = [call(START, "search"), call(START, "search", { server: "wiki", ...failed("timeout") })];
  expect(reportOf(records).tools).toMatchObject([
    { server: "wiki", failed: 1 },
    { server: "shop", failed: 0 },
  ]);
});

test("what a later release adds is counted, and fields of the wrong type do no harm", () => {
  const report = reportOf([
    call(START, "__proto__", { outcome: "deferred", region: { name: "eu" } }),
    call(START, "__proto__", failed("__proto__")),
    call(START, "__proto__", { outcome: "failed", error: null, latencyMs: "slow", unknownArgs: 7, id: 3 }),
    call(START, "__proto__", {
      ...failed("internal", { message: {}, params: [null, 1] }),
      latencyMs: Infinity,
    }),
    { time: START, event: "heartbeat" },
  ]);
  expect(report.tools).toMatchObject([{ calls: 4, succeeded: 0, failed: 3 }]);
  expect(Object.keys(report.tools[0].failedByKind)).toEqual(["__proto__", "internal", "unknown"]);
  expect(report.skipped.unknownEvents).toBe(1);
});
