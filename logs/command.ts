import { parseArgs } from "node:util";
import { Refusal } from "../project/refusal.ts";
import { printable, safeJson } from "../terminal/text.ts";
import { usageError } from "../terminal/usage-error.ts";
import { HOW_TO_CONVERT, readRecords } from "./files.ts";
import type { Skipped } from "./record-reader.ts";
import { isKnownEvent } from "./record.ts";
import { reportText, skippedText } from "./report-text.ts";
import { buildReport } from "./report.ts";
import { parseSince } from "./since.ts";
import { Summary } from "./summary.ts";
import { counted, moment, timeZone } from "./wording.ts";

const HELP = `Usage: mcp-harden logs [files] [options]

Summarises the call logs of a hardened server, from files or from standard input.
A host's own log file works too: its other lines are skipped.

  --tool <name>   Only this tool, as "name" or "server/name". May be repeated.
  --since <time>  Only from then on: 30m, 24h, 7d, 2027-01-31 or "2027-01-31 17:00".
  --id <id>       Print the whole records of one call, by the id in its error reply.
  --json          Print JSON, with the figures under "tools" and the findings under "findings".
  -h, --help      Print this.

Times are local; set TZ for another zone. Exit code: 0, or 2 on bad usage or no records.`;

const HOW_TO_GET_RECORDS = `A server logs one line of JSON per call once \`mcp-harden\` has migrated it. The lines go to its
stderr, which most hosts keep in a log file that this command reads as it is. Or set
MCP_HARDEN_LOG=/absolute/path/calls.log in the server's environment, call a tool, and run:
  mcp-harden logs /absolute/path/calls.log`;

const OPTIONS = {
  tool: { type: "string", multiple: true },
  since: { type: "string" },
  id: { type: "string" },
  json: { type: "boolean" },
  help: { type: "boolean", short: "h" },
} as const;

/** One call has a few records. A log with more under one id was not written by the runtime. */
const MAX_RECORDS_PER_ID = 100;
const MAX_TOOLS_NAMED = 20;

/** Runs `mcp-harden logs` with the arguments after `logs`, and resolves to the exit code. */
export async function runLogs(argv: string[]): Promise<number> {
  try {
    console.log(await outputFor(argv));
    return 0;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    console.error(error.message);
    return 2;
  }
}

async function outputFor(argv: string[]): Promise<string> {
  const { values, positionals: files } = parse(argv);
  if (values.help) return HELP;
  const since = values.since === undefined ? -Infinity : parseSince(values.since, Date.now());
  if (since === undefined) {
    throw new Refusal(
      `--since takes an age (30m, 24h, 7d) or a date (2027-01-31, "2027-01-31 17:00"), not "${printable(values.since ?? "")}".`,
    );
  }
  if (files.length === 0 && process.stdin.isTTY) {
    throw new Refusal(`Name a log file, or pipe one in.\n\n${HOW_TO_GET_RECORDS}`);
  }
  if (values.id !== undefined) return lookUp(files, values.id);

  const summary = new Summary();
  const skipped = await summarise(files, summary, since, values.tool);
  const report = buildReport(summary, skipped);
  return values.json ? safeJson(report) : reportText(report);
}

function parse(args: string[]) {
  try {
    return parseArgs({ args, options: OPTIONS, allowPositionals: true });
  } catch (error) {
    throw new Refusal(`${printable(usageError(error))}\n\n${HELP}`);
  }
}

async function summarise(
  files: string[],
  summary: Summary,
  since: number,
  tools?: string[],
): Promise<Skipped> {
  let records = 0;
  let matches = 0;
  let lastTime = -Infinity;
  const otherTools = new Set<string>();
  const skipped = await readRecords(files, { wholeRecords: false }, (record) => {
    const { server, tool, time } = record;
    if (!isKnownEvent(record)) return summary.add(record);
    records++;
    lastTime = Math.max(lastTime, time);
    if (time < since) return;
    const isMatch = !tools || tools.some((name) => name === tool || name === `${server}/${tool}`);
    if (isMatch) matches++;
    // A fatal exit or dropped lines concern every tool.
    if (isMatch || tool === undefined) summary.add(record);
    else if (otherTools.size < MAX_TOOLS_NAMED) otherTools.add(printable(tool));
  });

  if (records === 0) {
    const seen = skippedText({ ...skipped, unknownEvents: summary.unknownEvents });
    const found = seen
      ? `Found no call records, and skipped ${seen}. ${HOW_TO_CONVERT}`
      : "Found no call records: the log is empty.";
    throw new Refusal(`${found}\n\n${HOW_TO_GET_RECORDS}`);
  }
  if (matches === 0) {
    const filters = [tools && "--tool", since > -Infinity && "--since"].filter(Boolean).join(" and ");
    const hint = otherTools.size > 0 ? ` Its tools include ${[...otherTools].sort().join(", ")}.` : "";
    const end = lastTime < since ? ` It ends at ${moment(lastTime)} (${timeZone()}).` : "";
    throw new Refusal(
      `The log has ${counted(records, "record")}, but no records match ${filters}.${hint}${end}`,
    );
  }
  return skipped;
}

async function lookUp(files: string[], id: string): Promise<string> {
  const found: { time: number; json: string }[] = [];
  await readRecords(files, { wholeRecords: true }, (record) => {
    if (record.id !== id || found.length === MAX_RECORDS_PER_ID) return;
    found.push({ time: record.time, json: safeJson(record.fields) });
  });
  if (found.length === 0) {
    throw new Refusal(
      `No record has the id "${printable(id)}". It may be in an older file, such as the one ending in ".1".`,
    );
  }
  return found
    .sort((a, b) => a.time - b.time)
    .map(({ json }) => json)
    .join("\n");
}
