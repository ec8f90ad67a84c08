// Deciding whether a failure is the fault of the caller's arguments, and naming those at fault.
import { describeValue, findMismatches, keysOf, pathOf, type Mismatch } from "./arguments.ts";
import type { Call } from "./call.ts";
import { issuesOf, problemOf, type Diagnosis } from "./diagnose.ts";
import type { ParamProblem } from "./events.ts";
import { dig, isObject, textAt, typeName, type Fields } from "./fields.ts";
import { fingerprintOf } from "./retry.ts";

interface SchemaIssue {
  keys: (string | number)[];
  message: string;
}

/** What the SDK puts before the issues when it refuses a call. */
export const SDK_REFUSAL = /Invalid arguments for tool .{1,200}?: /;

const UPSTREAM_MISMATCH = "Data that the tool read had an unexpected shape. The arguments were not at fault.";

/** Compares the arguments with the tool's schema, and notes undeclared names for the log. */
function mismatchesOf(call: Call): Mismatch[] {
  const mismatches = call.definition ? findMismatches(call.definition.inputSchema, call.args) : [];
  if (mismatches.length === 0) return mismatches;
  const undeclared = mismatches.filter(({ fault }) => fault === "undeclared");
  call.unknownArgs = undeclared.length > 0 ? undeclared.map(({ path }) => path) : undefined;
  return mismatches;
}

/** Why the handler must not run. `parsed` is what a schema library made of the arguments, if one ran. */
export function refusalOf(call: Call, parsed: unknown): Diagnosis | undefined {
  const mismatches = mismatchesOf(call);
  if (mismatches.length === 0) return undefined;
  const refused = mismatches.some(({ fault, path, suggestion }) => {
    if (fault === "missing") return call.dispatched && !/[.[]/.test(path);
    if (suggestion === undefined) return false;
    // A schema may accept an old spelling on purpose, and pass its value on under the new one.
    const keys = keysOf(path);
    const renamed = dig(parsed, ...keys.slice(0, -1), suggestion);
    return renamed === undefined || fingerprintOf(renamed) !== fingerprintOf(dig(call.args, ...keys));
  });
  if (!refused) return undefined;
  return invalidArguments(
    call.dispatched ? mismatches : mismatches.filter(({ fault }) => fault === "undeclared"),
  );
}

/** Turns the SDK's refusal, whose wording changes between versions, into one problem for each argument. */
export function explainRefusal(call: Call, text: string): Diagnosis {
  const detail = text.split(SDK_REFUSAL)[1] ?? text;
  return invalidArguments(explainIssues(call, parseIssues(detail)));
}

/** Looks again at a handler's failure, now with its arguments in view. */
export function blameArguments(call: Call, problem: Diagnosis): Diagnosis {
  const own = dig(problem.source, "param") as ParamProblem | undefined;
  if (problem.kind === "invalid_argument" && own) {
    const param = { ...own, received: describeValue(dig(call.args, ...keysOf(own.path))) };
    return {
      ...problem,
      params: [param],
      shown: problem.shown === textAt(problem.source, "message") ? "" : problem.shown,
    };
  }
  const issues = issuesOf(problem.source);
  if (issues) return blameIssues(call, problem, issues);
  const unparsable = problem.kind === "internal" && unparsableArgument(call.args, problem.source);
  if (unparsable) return invalidArguments([unparsable]);

  // Nothing checked the types on a low-level server, so a wrong one is the likely cause.
  if (!call.dispatched || !["internal", "rejected", "invalid_argument"].includes(problem.kind))
    return problem;
  const mismatches = mismatchesOf(call);
  if (mismatches.every(({ fault }) => fault === "undeclared")) return problem;
  return { ...problem, kind: "invalid_argument", params: invalidArguments(mismatches).params };
}

/** `JSON.parse` fails on upstream replies too, so an argument is at fault only if it fails in the same words. */
function unparsableArgument(args: unknown, error: Fields | undefined): ParamProblem | undefined {
  if (textAt(error, "name") !== "SyntaxError" || !isObject(args)) return undefined;
  const message = textAt(error, "message");
  for (const [path, value] of Object.entries(args)) {
    try {
      // An empty argument fails just as an empty reply does, and a date as "404 page not found".
      if (typeof value === "string" && /^\D/.test(value)) JSON.parse(value);
    } catch (own) {
      if (textAt(own, "message") !== message) continue;
      // The rest of the message quotes the text in part, and a cut secret cannot be recognised.
      const place = / at position \d+/.exec(message ?? "")?.[0];
      const expected = place ? `valid JSON (there is a mistake${place})` : "valid JSON";
      return { path, expected, received: describeValue(value) };
    }
  }
  return undefined;
}

/** A handler uses zod on upstream replies too, so each issue must be borne out by the arguments. */
function blameIssues(call: Call, problem: Diagnosis, issues: Fields[]): Diagnosis {
  const mismatches = mismatchesOf(call);
  const verdicts = issues.map((issue) => isBorneOut(issue, call, mismatches));
  // The handler may have parsed one argument by itself, and the issues' paths then start there.
  const inPart = Object.values(isObject(call.args) ? call.args : {}).some(
    (part) => isObject(part) && issues.every((issue) => isTrueOf(issue, part)),
  );
  const parsed = issues.map(readIssue);
  const message = parsed.map(({ keys, message }) => `${pathOf(keys)}: ${message}`).join("; ");

  if (verdicts.includes(false) && !inPart) {
    return {
      ...problem,
      kind: "internal",
      message,
      shown: UPSTREAM_MISMATCH,
      stack: textAt(problem.source, "stack"),
    };
  }
  if (verdicts.includes(false) || !verdicts.includes(true))
    return { ...problem, message, shown: problem.shown || `Validation failed. ${message}` };
  const shown = problem.shown.includes(textAt(problem.source, "message") ?? "") ? "" : problem.shown;
  return { ...problem, ...invalidArguments(explainIssues(call, parsed)), shown };
}

/** Whether what the issue says that it found is what `data` holds. */
function isTrueOf(issue: Fields, data: unknown): boolean {
  const { keys, message } = readIssue(issue);
  const value = dig(data, ...keys);
  const { code, received, keys: extraKeys } = issue;
  if (Array.isArray(extraKeys)) return extraKeys.every((key) => dig(value, key) !== undefined);

  const type = code === "invalid_type" ? (received ?? /received (\w+)$/.exec(message)?.[1]) : undefined;
  if (type && type !== typeName(value) && !(typeof value === "number" && type === "float")) return false;
  return code !== "invalid_enum_value" || received === value;
}

/** Undefined where a field is absent, and the tool's schema does not say whose it should have been. */
function isBorneOut(issue: Fields, call: Call, mismatches: Mismatch[]): boolean | undefined {
  if (!isTrueOf(issue, call.args)) return false;
  const { keys } = readIssue(issue);
  const path = pathOf(keys);
  if (dig(call.args, ...keys) !== undefined || mismatches.some((other) => other.path === path)) return true;
  // A tool with several actions lists as optional what only one of them needs.
  const properties = dig(call.definition?.inputSchema, "properties");
  return properties === undefined || dig(properties, keys[0] ?? "") !== undefined ? undefined : false;
}

/** The schema's own account of each issue where it has one, since zod may say only "Invalid input". */
function explainIssues(call: Call, issues: SchemaIssue[]): ParamProblem[] {
  const mismatches = mismatchesOf(call);
  const explained = issues.slice(0, 20).flatMap(({ keys, message }): ParamProblem[] => {
    const path = pathOf(keys);
    const inside = mismatches.filter(
      (mismatch) => pathOf(keysOf(mismatch.path).slice(0, keys.length)) === path,
    );
    if (inside.length > 0) return inside;
    return [
      { path, expected: `a valid value (${message})`, received: describeValue(dig(call.args, ...keys)) },
    ];
  });
  return Array.from(new Set([...explained, ...mismatches.filter(({ fault }) => fault === "undeclared")]));
}

function invalidArguments(problems: ParamProblem[]): Diagnosis {
  const params = problems.map(({ path, expected, received, suggestion }) => ({
    path: path || "arguments",
    expected,
    received,
    ...(suggestion !== undefined && { suggestion }),
  }));
  const message = `Invalid arguments: ${params.map(({ path }) => path).join(", ")}`;
  return { ...problemOf("invalid_argument", message), params };
}

function readIssue(issue: unknown): SchemaIssue {
  const path = dig(issue, "path");
  return { keys: Array.isArray(path) ? path : [], message: textAt(issue, "message") ?? "" };
}

/** Reads a JSON dump (up to SDK 1.21), lines of `message at path` (v1) or `path: message, …` (v2). */
function parseIssues(detail: string): SchemaIssue[] {
  try {
    return (JSON.parse(detail) as unknown[]).map(readIssue);
  } catch {
    return detail
      .slice(0, 8000)
      .split(/\n|, (?=[\w.-]+: )/)
      .map((line) => {
        const [, before, path = ""] = /^(.*) at ([\w.[\]-]+)$/.exec(line) ?? [];
        if (before) return { keys: keysOf(path), message: before };
        const [, prefix = "", after = line] = /^([\w.-]+): (.*)$/.exec(line) ?? [];
        return { keys: keysOf(prefix), message: after };
      });
  }
}
