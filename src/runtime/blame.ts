// Deciding whether a failure is the fault of the caller's arguments, and naming those at fault.
import { describeValue, findMismatches, keysOf, pathOf, type Mismatch } from "./arguments.ts";
import type { Call } from "./call.ts";
import { issuesOf, problemOf, type Diagnosis } from "./diagnose.ts";
import type { ParamProblem } from "./events.ts";
import { dig, textAt, typeName, type Fields } from "./fields.ts";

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
    // A schema may accept an old spelling on purpose, and pass its value on under the new one.
    const renamed =
      suggestion && dig(parsed, suggestion) !== undefined && dig(parsed, suggestion) === dig(call.args, path);
    return suggestion && !renamed;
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

  // Nothing checked the types on a low-level server, so a wrong one is the likely cause.
  if (!call.dispatched || !["internal", "rejected", "invalid_argument"].includes(problem.kind))
    return problem;
  const mismatches = mismatchesOf(call);
  if (mismatches.every(({ fault }) => fault === "undeclared")) return problem;
  return { ...problem, kind: "invalid_argument", params: invalidArguments(mismatches).params };
}

/** A handler uses zod on upstream replies too, so each issue must be borne out by the arguments. */
function blameIssues(call: Call, problem: Diagnosis, issues: Fields[]): Diagnosis {
  const mismatches = mismatchesOf(call);
  const verdicts = issues.map((issue) => isBorneOut(issue, call, mismatches));
  const parsed = issues.map(readIssue);
  const message = parsed.map(({ keys, message }) => `${pathOf(keys)}: ${message}`).join("; ");

  if (verdicts.includes(false)) {
    return {
      ...problem,
      kind: "internal",
      message,
      shown: UPSTREAM_MISMATCH,
      stack: textAt(problem.source, "stack"),
    };
  }
  if (!verdicts.includes(true))
    return { ...problem, message, shown: problem.shown || `Validation failed. ${message}` };
  const shown = problem.shown.includes(textAt(problem.source, "message") ?? "") ? "" : problem.shown;
  return { ...problem, ...invalidArguments(explainIssues(call, parsed)), shown };
}

/** Undefined where only the tool's schema could tell, and there is none. */
function isBorneOut(issue: Fields, call: Call, mismatches: Mismatch[]): boolean | undefined {
  const { keys, message } = readIssue(issue);
  const value = dig(call.args, ...keys);
  const { code, received, keys: extraKeys } = issue;
  if (Array.isArray(extraKeys)) return extraKeys.every((key) => dig(value, key) !== undefined);

  const type = code === "invalid_type" ? (received ?? /received (\w+)$/.exec(message)?.[1]) : undefined;
  if (type && type !== typeName(value) && !(typeof value === "number" && type === "float")) return false;
  if (code === "invalid_enum_value" && received !== value) return false;
  if (value !== undefined) return true;
  const path = pathOf(keys);
  return call.definition && mismatches.some((mismatch) => mismatch.path === path);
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
