import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { call, DAY, event, failed, HOUR, MINUTE, START, toLines } from "../support/call-logs.js";
import { CLI, makeProject, runNode } from "../support/project.js";

/** A week of hourly calls, in which `sync` times out at 17:00. */
const WEEK = Array.from({ length: 7 * 24 }, (_, hour) => [
  call(START + hour * HOUR, "sync", hour % 24 === 17 ? { ...failed("timeout"), latencyMs: 30_000 } : {}),
  call(START + hour * HOUR + MINUTE, "検索", hour === 30 ? failed("rejected") : {}),
]).flat();

const project = makeProject({
  "calls.log": toLines(WEEK.slice(100)),
  "calls.log.1": toLines(WEEK.slice(0, 100)),
  "calls.log.2.gz": gzipSync(toLines(WEEK)),
  "empty.log": "",
});
const logs = (args, input) => runNode(project, [CLI, "logs", ...args], { input, env: { TZ: "UTC" } });
const json = (args, input) => JSON.parse(logs([...args, "--json"], input).stdout);

test("prints a table, a picture and the findings, without colour", () => {
  expect(logs([], `Listening\n${toLines(WEEK)}{"time":"2027-`).stdout).toMatchInlineSnapshot(`
    "336 calls, 2027-01-04 00:00 to 2027-01-10 23:01 (UTC)
    Skipped 1 unrelated line, 1 cut-off or damaged record.

    tool  calls  succeeded  retried  failed  cancelled      p50      p95      p99  failed by kind
    sync    168        161        0       7          0  12.5 ms  12.5 ms     30 s  timeout 7
    検索    168        167        0       1          0  12.5 ms  12.5 ms  12.5 ms  rejected 1

    Failures by hour of day (UTC; a dot is an hour with calls and no failure)
          00    03    06    09    12    15    18    21
    sync  · · · · · · · · · · · · · · · · · ██· · · · · ·   most at 17:00: 7 of 7 calls
    検索  · · · · · · ▂▂· · · · · · · · · · · · · · · · ·   most at 06:00: 1 of 7 calls

    Findings
    - sync times out from 17:00 to 18:00 on 7 of 7 days (UTC): 7 of 7 calls then, against 0% at other times.
    "
  `);
});

test("reads files in any order, and a file named twice once", () => {
  expect(json(["calls.log", "calls.log.1", "./calls.log"])).toEqual(json(["-"], toLines(WEEK)));
});

test("names a file that gave no records while others did, unless it is empty", () => {
  expect(logs(["calls.log", "calls.log.2.gz", "empty.log", "--json"])).toMatchObject({
    status: 0,
    stderr: expect.stringMatching(/^Found no call records in calls\.log\.2\.gz\. .*zcat/s),
  });
});

test.each([
  ["Europe/Berlln", "+00:00"],
  ["", "+00:00"],
  ["EST5", "-05:00"],
])("gives the offset for TZ=%s, which has no name", (TZ, offset) => {
  const { stdout } = runNode(project, [CLI, "logs", "calls.log", "--json"], { env: { TZ } });
  expect(JSON.parse(stdout).timeZone).toBe(`local time, now UTC${offset}`);
});

test("--tool and --since narrow the report, and a fatal exit concerns every tool", () => {
  const fatal = event("fatal", START + 6 * DAY, { error: { message: "No disk" } });
  const report = json(["--tool", "shop/sync", "--since", "2027-01-09"], toLines([...WEEK, fatal]));
  expect(report).toMatchObject({
    tools: [{ tool: "sync", calls: 48, failed: 2 }],
    findings: [{ type: "fatal" }],
  });
});

test("--id prints the whole record", () => {
  expect(JSON.parse(logs(["calls.log", "calls.log.1", "--id", WEEK[3].id]).stdout)).toEqual(WEEK[3]);
});

test.each([
  [["empty.log"], /no call records.*MCP_HARDEN_LOG/s],
  [["missing.log"], /Cannot read missing\.log/],
  [["."], /Cannot read \./],
  [["calls.log", "--tool", "snyc"], /no records match --tool\. Its tools include sync, 検索/],
  [["calls.log", "--since", "2030-01-01"], /no records match --since\. It ends at 2027-01-10 23:01 \(UTC\)/],
  [["calls.log", "--since", "01/02/2027"], /--since takes an age/],
  [["calls.log", "--id", "nope"], /No record has the id "nope"/],
  [["--colour"], /^Unknown option '--colour'\.\n/],
])("%j exits with 2 and says why", (args, message) => {
  expect(logs(args)).toEqual({ status: 2, stdout: "", stderr: expect.stringMatching(message) });
});

test("control characters never reach the terminal, and JSON keeps them as escapes", () => {
  const text = "a\x1b[2J\x07\x9b31m\r\n\x7f\u202eb";
  const error = { name: text, message: text, params: [{ path: text, expected: text, received: text }] };
  const records = Array.from({ length: 20 }, (_, index) =>
    call(START + index, text, {
      id: text,
      server: text + (index % 2),
      ...failed(index ? "internal" : text, error),
    }),
  );
  const input = toLines([...records, event("fatal", START, { server: text, error })]);
  for (const args of [[], ["--json"], ["--id", text], ["--tool", "other"]]) {
    const { stdout, stderr } = logs(args, input);
    expect(stdout + stderr).toContain("2J");
    expect((stdout + stderr).replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
  }
  expect(json([], input).tools[0].tool).toBe(text);
});

describe("in a 64 MB heap", () => {
  function reportOn(length, recordOf) {
    const input = toLines(Array.from({ length }, (_, index) => recordOf(index)));
    const { status, stdout, stderr } = runNode(project, ["--max-old-space-size=64", CLI, "logs", "--json"], {
      input,
    });
    expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
    return JSON.parse(stdout);
  }
  const word = (index) => `${index}`.replace(/\d/g, (digit) => "ghijklmnop"[digit]).padEnd(150, "x");

  test("endless names and messages leave the totals and the frequent tools exact", () => {
    const report = reportOn(100_000, (index) => {
      if (index % 100 === 0) return call(START + index, "search");
      if (index % 100 === 1) return event("slow_call", START, { id: `slow${index}`, tool: word(index) });
      const error = { message: word(index), params: [{ path: word(index) }] };
      return call(START + index, word(index), failed("internal", error));
    });
    expect(report.calls).toBe(99_000);
    expect(report.tools.find(({ tool }) => tool === "search").calls).toBe(1000);
    expect(report.tools.at(-1).tool).toBe("(other tools)");
  });

  test("a name does not keep the text around it alive", () => {
    const args = { text: "ü".repeat(1700) };
    const report = reportOn(60_000, (index) =>
      call(START, `a_long_tool_name_${Math.floor(index / 32)}`, { args }),
    );
    expect(report.tools).toHaveLength(1875);
  });

  test("decades of calls keep their counts, and say how far back the hours go", () => {
    const [tool] = reportOn(300_000, (index) => call(START + index * 15 * MINUTE, "ping")).tools;
    expect(tool).toMatchObject({ calls: 300_000, byHourSince: expect.stringMatching(/^203/) });
  });
});
