import type { LogEvent } from "./events.ts";
import { isObject } from "./fields.ts";

export interface HardenOptions {
  /** How long a call may go without progress. 10 minutes by default; 0 for no limit. */
  timeoutMs?: number | undefined;
  /** Whether, or how often, a call is safe to repeat. By default, the tool's hints decide. */
  retry?: boolean | 0 | 1 | 2 | undefined;
  /** Replaces a broken client. Calls that fail together share one run. */
  reconnect?: ((error: unknown) => unknown) | undefined;
  /** `"all"` keeps every error's own text from the model; by default only that of bugs is kept back. */
  mask?: "internal" | "all" | undefined;
  /**
   * Throws the reply's text as an Error, for frameworks that build the error result themselves.
   * With `"thrown"`, a failure that the handler returned is still returned.
   */
  rethrow?: boolean | "thrown" | undefined;
}

/** A function that takes each event, or a logger such as pino. */
export type LogSink =
  ((event: LogEvent) => unknown) | Record<"info" | "warn" | "error", (event: object) => unknown>;

export interface HardenServerOptions extends HardenOptions {
  /** Options by tool name. They override the handler's and the server's. */
  tools?: Record<string, HardenOptions> | undefined;
  /** More to redact: a string names an argument; a pattern matches names of arguments and any text. */
  redact?: readonly (string | RegExp)[] | undefined;
  /** Takes the log in place of stderr. */
  log?: LogSink | undefined;
}

type OptionRules = Record<string, [expected: string, accepts: (value: unknown) => boolean]>;

const HANDLER_RULES: OptionRules = {
  timeoutMs: ["a number of milliseconds, 0 or more", (value) => typeof value === "number" && value >= 0],
  retry: ["true, false, 0, 1 or 2", (value) => [true, false, 0, 1, 2].includes(value as number)],
  reconnect: ["a function", (value) => typeof value === "function"],
  mask: ['"internal" or "all"', (value) => value === "internal" || value === "all"],
  rethrow: ['true, false or "thrown"', (value) => typeof value === "boolean" || value === "thrown"],
};

const SERVER_RULES: OptionRules = {
  ...HANDLER_RULES,
  tools: ["an object of options by tool name", isObject],
  redact: [
    "an array of strings and regular expressions",
    (value) =>
      Array.isArray(value) && value.every((item) => typeof item === "string" || item instanceof RegExp),
  ],
  log: [
    "a function, or a logger with info, warn and error",
    (value) =>
      typeof value === "function" ||
      (isObject(value) && ["info", "warn", "error"].every((level) => typeof value[level] === "function")),
  ],
};

export function checkHandlerOptions(options: HardenOptions | undefined): void {
  checkOptions(options, HANDLER_RULES);
}

export function checkServerOptions(options: HardenServerOptions | undefined): void {
  checkOptions(options, SERVER_RULES);
  for (const [name, own] of Object.entries(options?.tools ?? {}))
    checkOptions(own, HANDLER_RULES, `tools.${name}.`);
}

/** A mistyped option would silently leave a tool without the protection that its author asked for. */
function checkOptions(options: unknown, rules: OptionRules, prefix = ""): void {
  if (options === undefined) return;
  if (!isObject(options)) throw new TypeError(`mcp-harden: ${prefix}options must be an object.`);
  for (const [name, value] of Object.entries(options)) {
    const rule = rules[name];
    const subject = `mcp-harden: the option "${prefix}${name}"`;
    if (!rule) throw new TypeError(`${subject} does not exist. Use ${Object.keys(rules).join(", ")}.`);
    if (value !== undefined && !rule[1](value)) throw new TypeError(`${subject} must be ${rule[0]}.`);
  }
}
