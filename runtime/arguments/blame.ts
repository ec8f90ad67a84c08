// Deciding whether a failure is the fault of the caller's arguments, and naming those at fault.
import type { Call } from "../call/call.ts";
import { diagnose } from "../failure/classify.ts";
import { diagnosisOf, type Diagnosis } from "../failure/diagnosis.ts";
import { issuesOf } from "../failure/signatures.ts";
import { dig, isObject, safely, textAt, typeName, type Fields } from "../fields.ts";
import type { ParamProblem } from "../log/events.ts";
import { argumentValues } from "../log/secrets.ts";
import { describeValue, findMismatches, joinPath, keysOf, type Mismatch } from "./compare.ts";

/** What the SDK puts before its reasons when it refuses a call. */
export const SDK_REFUSAL = /Invalid arguments for tool .{1,200}?: /;
/** A parameter's name among those reasons: "… at name" in v1, "name: …" in v2, or a dump of zod's issues. */
const NAME_IN_REFUSAL = /(?: at |^|, |"path": \[\s*")([\w-]+)(?=[.[:"]|$)/gm;

/** Why the handler must not run. `parsed` is what a schema library made of the arguments, if one ran. */
export function refusalOf(call: Call, parsed: unknown): Diagnosis | undefined {
  const mismatches = mismatchesOf(call);
  const dispatched = call.handler?.dispatched;
  const isRefused = mismatches.some(({ fault, path, suggestion }) => {
    if (fault === "missing") return dispatched && !/[.[]/.test(path);
    if (suggestion === undefined) return false;
    // A schema may accept an old spelling on purpose, and pass its value on under the new one.
    const keys = keysOf(path);
    const renamed = dig(parsed, ...keys.slice(0, -1), suggestion);
    return safely(() => JSON.stringify(renamed) !== JSON.stringify(dig(call.args, ...keys)));
  });
  // Where the SDK has accepted the values, it has converted them as the author wanted.
  return isRefused ? invalidArguments(dispatched ? mismatches : mismatches.filter(isUndeclared)) : undefined;
}

/** Names each argument that the SDK's refusal is about. Its wording changes between versions. */
export function explainRefusal(call: Call, text: string): Diagnosis {
  const mismatches = mismatchesOf(call);
  const reasons = text.slice(0, 8000).split(SDK_REFUSAL)[1] ?? "";
  const names = new Set(Array.from(reasons.matchAll(NAME_IN_REFUSAL), ([, name = ""]) => name));
  const named = Array.from(names).flatMap((name): ParamProblem[] => {
    const inside = mismatches.filter(
      (mismatch) => keysOf(mismatch.path)[0] === name && !isUndeclared(mismatch),
    );
    return inside.length > 0 || dig(call.args, name) === undefined
      ? inside
      : [paramAt(call, name, "a valid value")];
  });
  const params = named.length > 0 ? [...named, ...mismatches.filter(isUndeclared)] : mismatches;
  return { ...invalidArguments(params), shown: text };
}

/** Words such as "HTTP 401" say nothing about a service if the error only quotes them from an argument. */
export function discountQuotes(call: Call, diagnosis: Diagnosis): Diagnosis {
  const { certain, kind, message } = diagnosis;
  if (certain || kind === "rejected" || kind === "internal") return diagnosis;
  const start = message.slice(0, 500);
  const isQuoted = safely(() => argumentValues(call))?.some(
    ({ value }) => start.includes(value.trim().slice(0, 40)) && diagnose({ message: value }).kind === kind,
  );
  return isQuoted ? { ...diagnosis, kind: "rejected", status: undefined } : diagnosis;
}

/** Looks again at a handler's failure, now with its arguments in view. */
export function blameArguments(call: Call, diagnosis: Diagnosis): Diagnosis {
  const { kind, source, shown } = diagnosis;
  const blame = (params: ParamProblem[]): Diagnosis => ({
    ...diagnosis,
    kind: "invalid_argument",
    params: invalidArguments(params).params,
  });
  const own = kind === "invalid_argument" && (dig(source, "param") as ParamProblem | undefined);
  if (own)
    return {
      ...blame([paramAt(call, own.path, own.expected)]),
      shown: shown === source?.["message"] ? "" : shown,
    };
  if (kind !== "internal" && kind !== "rejected" && kind !== "invalid_argument") return diagnosis;

  // Nothing checked the types on a low-level server, so a wrong one is the likely cause.
  const mismatches = call.handler?.dispatched ? mismatchesOf(call) : [];
  if (!mismatches.every(isUndeclared)) return blame(mismatches);
  const unparsable = source?.["name"] === "SyntaxError" && unparsableArgument(call.args, source["message"]);
  if (unparsable) return blame([paramAt(call, unparsable, "valid JSON")]);

  // A handler uses zod on a service's answers too, so each issue must be borne out by the arguments.
  const issues = issuesOf(source) ?? [];
  const params = issues.map((issue) => paramBehind(call, issue));
  if (params.length > 0 && params.every(Boolean)) return blame(params as ParamProblem[]);
  return issues.every((issue) => mayBeOmitted(call, issue)) ? diagnosis : { ...diagnosis, kind: "internal" };
}

/** Compares the arguments with the tool's schema, and notes undeclared names for the log. */
function mismatchesOf(call: Call): Mismatch[] {
  const mismatches = call.definition ? findMismatches(call.definition.inputSchema, call.args) : [];
  call.logged.unknownArgs = mismatches.filter(isUndeclared).map(({ path }) => path);
  return mismatches;
}

function isUndeclared({ fault }: Mismatch): boolean {
  return fault === "undeclared";
}

/** `JSON.parse` fails on a service's answers too, so an argument is at fault only if it fails in the same words. */
function unparsableArgument(args: unknown, message: unknown): string | undefined {
  return Object.keys(isObject(args) ? args : {}).find((name) => {
    try {
      // Not one that is empty or starts with a digit: a bad response, such as "404 …", gives the same error.
      if (/^\D/.test(textAt(args, name) ?? "")) JSON.parse(textAt(args, name) ?? "");
      return false;
    } catch (error) {
      return textAt(error, "message") === message;
    }
  });
}

/** Undefined unless the arguments have a value at the issue's path, of the type that it says it found. */
function paramBehind(call: Call, issue: Fields): ParamProblem | undefined {
  const keys = issue["path"] as string[];
  const value = dig(call.args, ...keys);
  const found = issue["code"] === "invalid_type" && /received (\w+)$/.exec(`${issue["message"]}`)?.[1];
  if (keys.length === 0 || value === undefined || (found && found !== typeName(value))) return undefined;
  return safely(() => paramAt(call, keys.reduce(joinPath, ""), `a valid value (${issue["message"]})`));
}

/** A tool with several actions lists as optional what only one of them needs. */
function mayBeOmitted({ args, definition }: Call, issue: Fields): boolean {
  const name = `${dig(issue, "path", 0)}`;
  return (
    dig(args, name) === undefined &&
    !/received (?!undefined)/.test(`${issue["message"]}`) &&
    (!definition || !!dig(definition, "inputSchema", "properties", name))
  );
}

function paramAt(call: Call, path: string, expected: string): ParamProblem {
  return { path, expected, received: describeValue(dig(call.args, ...keysOf(path))) };
}

function invalidArguments(problems: ParamProblem[]): Diagnosis {
  const params = problems.slice(0, 10).map(({ path, expected, received, suggestion }) => ({
    path: path || "arguments",
    expected,
    received,
    ...(suggestion !== undefined && { suggestion }),
  }));
  return {
    ...diagnosisOf("invalid_argument", `Invalid arguments: ${params.map(({ path }) => path).join(", ")}`),
    params,
  };
}
