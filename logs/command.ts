import { parseArgs } from "node:util";
import { Refusal } from "../project/refusal.ts";
import { printable, safeJson } from "../terminal/text.ts";
import { usageError } from "../terminal/usage-error.ts";
import { HOW_TO_CONVERT, readRecords } from "./files.ts";
import type { Skipped } from "./record-reader.ts";
import { isKnownEvent, textOf, type LogRecord } from "./record.ts";
import { reportText, skippedText } from "./report-text.ts";
import { buildReport } from "./report.ts";
import { parseSince } from "./since.ts";
import { inputFor, type Input } from "./sources.ts";
import { Summary } from "./summary.ts";
import { counted, moment, timeZone } from "./wording.ts";

const HELP = `Usage: mcp-harden logs [files] [options]

Summarises the call logs of hardened servers: those in your log folder, or else the files that you
name or pipe in ("-" waits for standard input). A host's own log file works too.

  --server <name> Only this server, by the name that it gives its clients.
  --tool <name>   Only this tool, as "name" or "server/name". May be repeated.
  --since <time>  Only from then on: 30m, 24h, 7d, 2027-01-31 or "2027-01-31 17:00".
  --id <id>       Print the whole records of one call, by the id in its error reply.
  --json          Print JSON, with the figures under "tools" and the findings under "findings".
  -h, --help      Print this.

Times are local; set TZ for another zone. Exit code: 0, or 2 on bad usage or no records.`;

const HOW_TO_GET_RECORDS = `A server logs one line of JSON per call once \`mcp-harden\` has migrated it. A stdio server writes
them to your log folder, which this command reads when it is given no file. Other servers write them
to stderr. If the server has MCP_HARDEN_LOG set to a file, run:
  mcp-harden logs /path/to/that/file`;

const OPTIONS = {
  server: { type: "string" },
  tool: { type: "string", multiple: true },
  since: { type: "string" },
  id: { type: "string" },
  json: { type: "boolean" },
  help: { type: "boolean", short: "h" },
} as const;

/** One call has a few records. A log with more under one id was not written by the runtime. */
const MAX_RECORDS_PER_ID = 100;
const MAX_NAMES = 20;
/** What the log folder calls a server whose name the runtime does not know. */
const UNNAMED = "unnamed";

interface Filter {
  server: string | undefined;
  tools: string[] | undefined;
  since: number;
}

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
  const { server, tool: tools, id } = values;
  const input = await inputFor(files, server);
  if (id !== undefined) return lookUp(input, id, server);

  const summary = new Summary();
  const skipped = await summarise(input, summary, { server, tools, since });
  const report = buildReport(summary, skipped, input.folder);
  return values.json ? safeJson(report) : reportText(report);
}

function parse(args: string[]) {
  try {
    return parseArgs({ args, options: OPTIONS, allowPositionals: true });
  } catch (error) {
    throw new Refusal(`${printable(usageError(error))}\n\n${HELP}`);
  }
}

async function summarise({ sources, folder }: Input, summary: Summary, filter: Filter): Promise<Skipped> {
  const { server, tools, since } = filter;
  let records = 0;
  let matches = 0;
  let lastTime = -Infinity;
  const others = { servers: new Set<string>(), tools: new Set<string>() };
  const skipped = await readRecords(sources, { wholeRecords: false }, (record) => {
    const { tool, time } = record;
    if (!isKnownEvent(record)) return summary.add(record);
    records++;
    if (!concerns(record, server)) return remember(others.servers, record.server ?? UNNAMED);
    lastTime = Math.max(lastTime, time);
    if (time < since) return;
    const isMatch = !tools || tools.some((name) => name === tool || name === `${record.server}/${tool}`);
    if (isMatch) matches++;
    // A fatal exit or dropped lines concern every tool.
    if (isMatch || tool === undefined) summary.add(record);
    else remember(others.tools, tool);
  });

  if (records === 0) {
    const seen = skippedText({ ...skipped, unknownEvents: summary.unknownEvents });
    const none = `Found no call records${folder === undefined ? "" : ` in ${printable(folder)}`}`;
    const empty = folder === undefined ? `${none}: the log is empty.` : `${none}.`;
    const found = seen ? `${none}, and skipped ${seen}. ${HOW_TO_CONVERT}` : empty;
    throw new Refusal(`${found}\n\n${HOW_TO_GET_RECORDS}`);
  }
  if (matches === 0) {
    const filters = [server !== undefined && "--server", tools && "--tool", since > -Infinity && "--since"]
      .filter(Boolean)
      .join(" and ");
    const hint = Object.entries(others)
      .map(([what, names]) => (names.size > 0 ? ` Its ${what} include ${[...names].sort().join(", ")}.` : ""))
      .join("");
    const end =
      lastTime > -Infinity && lastTime < since ? ` It ends at ${moment(lastTime)} (${timeZone()}).` : "";
    throw new Refusal(
      `The log has ${counted(records, "record")}, but no records match ${filters}.${hint}${end}`,
    );
  }
  return skipped;
}

/** A record from outside any call may name no server, and so may be about this one. */
function concerns(record: LogRecord, server: string | undefined): boolean {
  if (server === undefined || (record.server ?? record.tool) === undefined) return true;
  return (record.server ?? UNNAMED) === textOf(server);
}

function remember(names: Set<string>, name: string | undefined): void {
  if (name !== undefined && names.size < MAX_NAMES) names.add(printable(name));
}

async function lookUp({ sources, folder }: Input, id: string, server: string | undefined): Promise<string> {
  const found: { time: number; json: string }[] = [];
  await readRecords(sources, { wholeRecords: true }, (record) => {
    if (record.id !== id || !concerns(record, server) || found.length === MAX_RECORDS_PER_ID) return;
    found.push({ time: record.time, json: safeJson(record.fields) });
  });
  if (found.length === 0) {
    const hint =
      folder === undefined
        ? 'It may be in an older file, such as the one ending in ".1".'
        : `Looked in ${printable(folder)}.\n\n${HOW_TO_GET_RECORDS}`;
    throw new Refusal(`No record has the id "${printable(id)}". ${hint}`);
  }
  return found
    .sort((a, b) => a.time - b.time)
    .map(({ json }) => json)
    .join("\n");
}
