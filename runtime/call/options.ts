import { isObject } from "../fields.ts";
import type { ErrorKind, LogEvent } from "../log/events.ts";

export interface HardenOptions {
  /** How long a call may go without progress. 10 minutes by default; 0 for no limit. */
  timeoutMs?: number | undefined;
  /** Whether, or how often, a call is safe to repeat. By default, only with `readOnlyHint`. */
  retry?: boolean | 0 | 1 | 2 | undefined;
  /** Replaces a broken client. Calls that fail together share one run. */
  reconnect?: ((error: unknown) => unknown) | undefined;
  /** Gives an error its kind, or returns nothing to leave that to the runtime. */
  classify?: ((error: unknown) => ErrorKind | undefined) | undefined;
  /** `"all"` keeps every error's own text from the model; by default only that of bugs is kept back. */
  mask?: "internal" | "all" | undefined;
  /** For frameworks that build the error result: throws the reply's text. `"thrown"`: only after a throw. */
  rethrow?: boolean | "thrown" | undefined;
  /** `false` adds no note to a success whose every request failed. */
  notes?: boolean | undefined;
  /** `"log"` keeps the server alive after a rejection that a call left behind, even one of a write. */
  stray?: "fatal" | "log" | undefined;
  /** The largest result to send under stdio. 10 MiB by default; 0 for no limit. */
  maxResultBytes?: number | undefined;
  /** `"raw"` logs the values of arguments, and not only their shapes. */
  logArgs?: "shapes" | "raw" | undefined;
}

/** A function that takes each event, or a logger such as pino. */
export type LogSink =
  ((event: LogEvent) => unknown) | Record<"info" | "warn" | "error", (event: object) => unknown>;

export interface HardenServerOptions extends HardenOptions {
  /** Options by tool name. They override the handler's and the server's. */
  tools?: Record<string, HardenOptions> | undefined;
  /** More to redact: a string names an argument; a pattern matches names of arguments and any text. */
  redact?: readonly (string | RegExp)[] | undefined;
  /** Takes the log in place of the file and stderr. */
  log?: LogSink | undefined;
}

type OptionRule = [expected: string, accepts: (value: unknown) => boolean];

const oneOf = (...values: unknown[]): OptionRule => [
  `one of ${JSON.stringify(values)}`,
  (value) => values.includes(value),
];
const AMOUNT_RULE: OptionRule = ["a number, 0 or more", (value) => typeof value === "number" && value >= 0];
const FUNCTION_RULE: OptionRule = ["a function", (value) => typeof value === "function"];

const HANDLER_RULES: Record<string, OptionRule> = {
  timeoutMs: AMOUNT_RULE,
  retry: oneOf(true, false, 0, 1, 2),
  reconnect: FUNCTION_RULE,
  classify: FUNCTION_RULE,
  mask: oneOf("internal", "all"),
  rethrow: oneOf(true, false, "thrown"),
  notes: oneOf(true, false),
  stray: oneOf("fatal", "log"),
  maxResultBytes: AMOUNT_RULE,
  logArgs: oneOf("shapes", "raw"),
};

const SERVER_RULES: Record<string, OptionRule> = {
  ...HANDLER_RULES,
  tools: ["an object of options by tool name", isObject],
  redact: [
    "an array of strings and regular expressions",
    (value) => Array.isArray(value) && value.every((item) => typeof item === "string" || item?.exec),
  ],
  log: [
    "a function or a logger",
    (value) =>
      typeof (isObject(value) ? value["info"] && value["warn"] && value["error"] : value) === "function",
  ],
};

export function checkServerOptions(options: HardenServerOptions | undefined): void {
  checkOptions(options, SERVER_RULES);
  for (const [name, own] of Object.entries(options?.tools ?? {}))
    checkOptions(own, HANDLER_RULES, `tools.${name}.`);
}

/** A mistyped option would silently leave a tool without the protection that its author asked for. */
export function checkOptions(options: unknown, rules = HANDLER_RULES, prefix = ""): void {
  if (options === undefined) return;
  if (!isObject(options)) throw new TypeError(`mcp-harden: ${prefix}options must be an object.`);
  for (const [name, value] of Object.entries(options)) {
    const rule = rules[name];
    const subject = `mcp-harden: the option "${prefix}${name}"`;
    if (!rule) throw new TypeError(`${subject} does not exist. Use ${Object.keys(rules).join(", ")}.`);
    if (value !== undefined && !rule[1](value)) throw new TypeError(`${subject} must be ${rule[0]}.`);
  }
}
