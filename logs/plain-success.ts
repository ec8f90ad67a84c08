// Nearly every line of a log is a call that succeeded, and building its arguments with `JSON.parse` would be
// most of the command's time. This pattern accepts only valid JSON. Any other line takes the general path.

import { toRecord, type Fields, type LogRecord } from "./record.ts";

/** The runtime's limit for such a line. It also keeps the pattern's stack small. */
const MAX_LENGTH = 2048;

const PLAIN = String.raw`[^"\\\x00-\x1f]`;
const STRING = String.raw`"${PLAIN}*(?:\\(?:["\\/bfnrt]|u[\da-fA-F]{4})${PLAIN}*)*"`;
const NUMBER = String.raw`-?(?:0|[1-9]\d*)(?:\.\d+)?`;
const SCALAR = `(?:${STRING}|${NUMBER}|true|false|null)`;
const objectOf = (value: string): string => String.raw`\{(?:${STRING}:${value}(?:,(?=")|(?=\})))*\}`;
const arrayOf = (value: string): string => String.raw`\[(?:${value}(?:,(?!\])|(?=\])))*\]`;
const nested = (value: string): string => `(?:${SCALAR}|${objectOf(value)}|${arrayOf(value)})`;

const WHOLE = String.raw`(?:0|[1-9]\d*)`;
const NONE_FAILED =
  String.raw`\{"sent":${WHOLE},"failed":0,"last":\{"method":${STRING}` +
  String.raw`(?:,"host":"(${PLAIN}*)")?(?:,"status":${WHOLE})?\}\}`;

const PLAIN_SUCCESS = new RegExp(
  String.raw`^\{"time":"(${PLAIN}+)","level":"info","event":"tool_call","id":"(${PLAIN}*)",` +
    `(?:"server":"(${PLAIN}*)",)?"tool":"(${PLAIN}*)",(?:"args":${objectOf(nested(nested(SCALAR)))},)?` +
    String.raw`"outcome":"succeeded","attempts":1,"latencyMs":((?:0|[1-9]\d{0,3})(?:\.\d+)?)` +
    String.raw`(?:,"resultBytes":(${WHOLE}))?(?:,"upstream":${NONE_FAILED})?\}$`,
);

/**
 * The record of a call that succeeded within ten seconds and had no failed request, with only the fields
 * that a summary needs. Its strings are slices that keep a whole chunk of the input alive, so copy those that are kept.
 */
export function plainSuccessIn(line: string): LogRecord | undefined {
  const match = line.length <= MAX_LENGTH ? PLAIN_SUCCESS.exec(line) : null;
  if (!match) return undefined;
  const [, time, id, server, tool, latencyMs, resultBytes, host] = match;
  const fields: Fields = {
    time,
    event: "tool_call",
    id,
    server,
    tool,
    outcome: "succeeded",
    latencyMs: Number(latencyMs),
  };
  if (resultBytes !== undefined) fields.resultBytes = Number(resultBytes);
  if (host !== undefined) fields.upstream = { failed: 0, last: { host } };
  return toRecord(fields);
}
