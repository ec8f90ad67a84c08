import { Readable } from "node:stream";
import fc from "fast-check";
import { expect, test } from "vitest";
import { MAX_LINE_LENGTH, readLines } from "../../logs/lines.ts";
import { plainSuccessIn } from "../../logs/plain-success.ts";
import { RecordReader } from "../../logs/record-reader.ts";
import { parseSince } from "../../logs/since.ts";
import { call, DAY, START, toLines } from "../support/call-logs.js";

const RECORDS = [
  call(START, "search", { args: { text: 'a "quoted" {brace}\n', time: "10:00" } }),
  call(START + 1, "検索"),
  call(START + 2, "save 🙂"),
];
const TEXT = toLines(RECORDS);
const LINES = RECORDS.map((record) => JSON.stringify(record));
const NOTHING_SKIPPED = { unrelated: 0, damaged: 0, tooLong: 0 };

async function read(...chunks) {
  const records = [];
  const reader = new RecordReader(({ fields }) => records.push(fields), { wholeRecords: true });
  await readLines(Readable.from(chunks.map((chunk) => Buffer.from(chunk))), (line) => reader.read(line));
  return { records, skipped: reader.skipped };
}

const claudeCode = (text) => ({ error: `Server stderr: ${text}`, timestamp: "2027-01-04T00:00:00.000Z" });
const eachLine = (decorate) => LINES.map(decorate).join("\n");

test.each([
  ["a plain file", TEXT],
  ["a file with no last newline", TEXT.trim()],
  ["CRLF, a BOM and blank lines", `\ufeff${TEXT.replaceAll("\n", "\r\n \r\n")}`],
  ["PowerShell's UTF-16", Buffer.from(`\ufeff${TEXT}`, "utf16le")],
  ["VS Code", eachLine((line) => `2027-01-04 00:00:00.000 [warning] [server stderr] ${line}`)],
  ["Cursor", eachLine((line) => `2027-01-04 00:00:00.000 [error] ${line}`)],
  ["Claude Code", toLines([claudeCode(TEXT)])],
  [
    "Claude Code's server_stderr",
    toLines([{ ...claudeCode(TEXT), event: "server_stderr", outputOffset: 15 }]),
  ],
  ["Docker's json-file", toLines(LINES.map((line) => ({ log: `${line}\n`, time: "2027-01-04T00:00:00Z" })))],
  ["a coloured prefix", eachLine((line) => `\x1b[36mweb-1 |\x1b[0m ${line}`)],
  ["braces before and after", eachLine((line) => `{"pid":1} ${line} { metadata: undefined }`)],
  ["records written with spaces", eachLine((line) => line.replace('{"time":', '{ "time": '))],
  ["one JSON array", JSON.stringify(RECORDS)],
])("reads %s", async (_, text) => {
  expect(await read(text)).toEqual({ records: RECORDS, skipped: NOTHING_SKIPPED });
});

test("reads a host's entries from an indented JSON array", async () => {
  expect((await read(JSON.stringify([claudeCode(TEXT)], undefined, 2))).records).toEqual(RECORDS);
});

test("reads the lines of a pino sink", async () => {
  const record = { level: 30, time: START, pid: 1, event: "tool_call", tool: "search", outcome: "succeeded" };
  expect((await read(toLines([record]))).records).toEqual([record]);
});

test("reads the lines of a winston sink", async () => {
  const message = { event: "tool_call", outcome: "succeeded", tool: "search" };
  const timestamp = "2027-01-04T00:00:00.000Z";
  expect(await read(toLines([{ level: "info", message, timestamp }]))).toEqual({
    records: [{ timestamp, ...message }],
    skipped: NOTHING_SKIPPED,
  });
});

test("skips the host's own lines, even those that quote a record", async () => {
  const lines = [
    "2027-01-04T00:00:00.000Z [shop] [info] Initializing server...",
    `[shop] [info] Message from client: ${JSON.stringify({ params: { arguments: RECORDS[0] } })}`,
    `[shop] [info] Message from server: ${JSON.stringify({ result: { content: [{ text: TEXT }] } })}`,
    '{"time":"2027-01-04T00:00:00.000Z","event":"tool_call","name":"another logger"}',
    "null",
  ];
  expect(await read(`${lines.join("\n")}\n${TEXT}`)).toEqual({
    records: RECORDS,
    skipped: { ...NOTHING_SKIPPED, unrelated: 5 },
  });
});

test("counts a cut-off record that was written with spaces", async () => {
  expect((await read(`${TEXT}{"time": "2027-01-04T`)).skipped).toEqual({ ...NOTHING_SKIPPED, damaged: 1 });
});

test("counts a last line as cut off, wherever it was cut", async () => {
  for (let length = 2; length < LINES[0].length; length++) {
    expect(await read(TEXT + LINES[0].slice(0, length))).toEqual({
      records: RECORDS,
      skipped: { ...NOTHING_SKIPPED, damaged: 1 },
    });
  }
});

test("keeps the record that a restart wrote straight after half a line", async () => {
  expect(await read(LINES[0].slice(0, 70) + TEXT)).toEqual({
    records: RECORDS,
    skipped: { ...NOTHING_SKIPPED, damaged: 1 },
  });
});

test("joins a record that the host split between two entries, wherever it was split", async () => {
  for (let cut = 1; cut < TEXT.length - 1; cut++) {
    const { records, skipped } = await read(toLines([TEXT.slice(0, cut), TEXT.slice(cut)].map(claudeCode)));
    expect({ cut, records, damaged: skipped.damaged }).toEqual({ cut, records: RECORDS, damaged: 0 });
  }
});

test("skips a giant line and carries on", async () => {
  const half = "x".repeat(MAX_LINE_LENGTH * 0.6);
  expect(await read(half, half, half, `\n${TEXT}`)).toEqual({
    records: RECORDS,
    skipped: { ...NOTHING_SKIPPED, tooLong: 1 },
  });
});

test("does not depend on where the bytes are split", async () => {
  const bytes = Buffer.from(`\ufeff${TEXT.replaceAll("\n", "\r\n")}`);
  await fc.assert(
    fc.asyncProperty(fc.array(fc.nat(bytes.length)), async (cuts) => {
      const edges = [0, ...cuts.sort((a, b) => a - b)];
      const chunks = edges.map((edge, index) => bytes.subarray(edge, edges[index + 1]));
      expect(await read(...chunks)).toEqual({ records: RECORDS, skipped: NOTHING_SKIPPED });
    }),
    { seed: 1 },
  );
});

test("the fast path agrees with JSON.parse on every line that it takes, damaged ones included", () => {
  const args = fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 2 }), { maxKeys: 3 });
  const damage = fc.tuple(fc.nat(), fc.nat(2), fc.constantFrom("", ...'{}[]",:\\0.-\t', LINES[1]));
  const last = { method: "GET", host: "api.test:8443", status: 200 };
  const ending = fc.constantFrom(
    {},
    { resultBytes: 120 },
    { resultBytes: 0, upstream: { sent: 2, failed: 0, last } },
  );
  let taken = 0;
  let withHost = 0;
  fc.assert(
    fc.property(args, ending, fc.option(damage, { freq: 3 }), (args, ending, damage) => {
      const whole = JSON.stringify(call(START, "search", { args, ...ending }));
      const [place, removed, inserted] = damage ?? [0, 0, ""];
      const at = place % whole.length;
      const line = whole.slice(0, at) + inserted + whole.slice(at + removed);
      const record = plainSuccessIn(line);
      if (!record) return;
      taken++;
      if (record.fields.upstream) withHost++;
      expect(JSON.parse(line)).toMatchObject(record.fields);
    }),
    { seed: 1, numRuns: 3000 },
  );
  expect(taken).toBeGreaterThan(300);
  expect(withHost).toBeGreaterThan(100);
});

test.each([
  ["7d", START - 7 * DAY],
  ["1.5h", START - 5_400_000],
  ["2027-01-02", Date.UTC(2027, 0, 1, 15)],
  ["2027-01-02 09:30", Date.UTC(2027, 0, 2, 0, 30)],
  ["2027-01-02T09:30:00.000Z", Date.UTC(2027, 0, 2, 9, 30)],
  ["2027-01-02T09:30+01:00", Date.UTC(2027, 0, 2, 8, 30)],
  ["01/02/2027", undefined],
  ["2027-02-30", undefined],
  ["2027-13-01", undefined],
  ["7", undefined],
])("--since %s, in Tokyo", (text, time) => {
  process.env.TZ = "Asia/Tokyo";
  expect(parseSince(text, START)).toBe(time);
});
