import fs from "node:fs";
import { parseArgs } from "node:util";
import { Refusal } from "../project/refusal.ts";
import { usageError } from "../terminal/usage-error.ts";
import { FAULTS, type Fault } from "./protocol.ts";
import { toBaseline, type Baseline } from "./saved-run.ts";
import { isSchema, type Schema } from "./schemas.ts";

export const HELP = `Usage: mcp-harden drill [options] -- <command>

Starts your stdio server, calls every tool, and fails what the tool depends on. No connection,
program or file write leaves the process, and it needs no credentials and no network.

  mcp-harden drill -- node dist/index.js

  --tool <name>       Only this tool. May be repeated.
  --fault <name>      Only this fault. May be repeated.
                      ${FAULTS.join(", ")}
  --env NAME=value    Set a variable for the server. May be repeated.
  --args <file>       Arguments to use, as JSON: { "tool": { "name": "value" } }
  --save <file>       Write the results to a file, as JSON.
  --baseline <file>   Compare with saved results, and accept the failures in them.
  --format <name>     stylish (the default), json or github
  -h, --help          Print this.

Exit codes
  0  no failing verdict
  1  a failing verdict that the baseline does not accept, or a schema that hosts reject
  2  the server could not be run, or no tool was reached`;

const OPTIONS = {
  tool: { type: "string", multiple: true },
  fault: { type: "string", multiple: true },
  env: { type: "string", multiple: true },
  args: { type: "string" },
  save: { type: "string" },
  baseline: { type: "string" },
  format: { type: "string", default: "stylish" },
  help: { type: "boolean", short: "h" },
} as const;
const FORMATS = ["stylish", "json", "github"] as const;

export interface Options {
  readonly command: readonly string[];
  readonly tools?: readonly string[];
  readonly faults: readonly Fault[];
  readonly variables: Readonly<Record<string, string>>;
  readonly toolArguments: ReadonlyMap<string, Schema>;
  readonly save?: string;
  readonly baseline?: Baseline;
  readonly format: (typeof FORMATS)[number];
}

export function readOptions(argv: string[]): Options | "help" {
  const { values, positionals: command } = parse(argv);
  if (values.help) return "help";
  if (command.length === 0)
    throw new Refusal(
      "Name the command that starts the server, as in: mcp-harden drill -- node dist/index.js",
    );
  const faults = values.fault
    ?.flatMap((list) => list.split(","))
    .map((fault) => oneOf(FAULTS, fault, "--fault"));
  return {
    command,
    tools: values.tool,
    faults: FAULTS.filter((fault) => faults?.includes(fault) ?? true),
    variables: Object.fromEntries((values.env ?? []).map(readAssignment)),
    toolArguments: values.args === undefined ? new Map() : readToolArguments(values.args),
    save: values.save,
    baseline:
      values.baseline === undefined ? undefined : toBaseline(readJson(values.baseline), values.baseline),
    format: oneOf(FORMATS, values.format, "--format"),
  };
}

function parse(args: string[]) {
  try {
    return parseArgs({ args, options: OPTIONS, allowPositionals: true });
  } catch (error) {
    throw new Refusal(`${usageError(error)}\nSee mcp-harden drill --help.`);
  }
}

function oneOf<T extends string>(choices: readonly T[], value: string, option: string): T {
  if (choices.includes(value as T)) return value as T;
  throw new Refusal(`${option} takes one of ${choices.join(", ")}, not "${value}".`);
}

function readAssignment(text: string): [string, string] {
  const [, name, value = ""] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (!name) throw new Refusal("--env takes NAME=value.");
  return [name, value];
}

function readToolArguments(file: string): Map<string, Schema> {
  const json = readJson(file);
  if (isSchema(json) && Object.values(json).every(isSchema))
    return new Map(Object.entries(json) as [string, Schema][]);
  throw new Refusal(
    `${file} must hold each tool's arguments under its name: { "tool": { "name": "value" } }`,
  );
}

function readJson(file: string): unknown {
  try {
    const bytes = fs.readFileSync(file);
    // PowerShell's `>` writes UTF-16.
    return JSON.parse(new TextDecoder(bytes[0] === 0xff ? "utf-16le" : "utf-8").decode(bytes));
  } catch (error) {
    throw new Refusal(`Cannot read ${file}: ${(error as Error).message}`);
  }
}
