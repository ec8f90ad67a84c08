// What kind of failure a thrown value is. Only named fields are read: printed whole, the errors of HTTP
// clients give away the request's credentials.
import { connectionErrors, type Delivery } from "./connection.ts";
import { caughtBehind, OWN_KIND } from "./errors.ts";
import type { ErrorKind, ParamProblem } from "./events.ts";
import { dig, isObject, textAt, typeName, type Fields } from "./fields.ts";
import { driverDelivery } from "./reconnect/driver-errors.ts";
import { redactText, type Secrets } from "./redact.ts";
import {
  COMMAND_LINE,
  ENGINE_ERROR,
  ENGINE_WORDING,
  FETCH_FAILURE,
  INVALID_PARAMS,
  isProtocolSignal,
  MISUSE_CODE,
  NETWORK_SIGNATURES,
  QUOTED_PATH,
  STATUS_IN_TEXT,
  STATUS_KINDS,
  STATUS_PHRASES,
  URL_ELICITATION,
} from "./signatures.ts";

export interface Diagnosis {
  kind: ErrorKind;
  /** For the log. */
  message: string;
  /** The part that was written for the caller, if any. */
  shown: string;
  name?: string | undefined;
  code?: string | number | undefined;
  status?: number | undefined;
  stack?: string | undefined;
  cause?: string | undefined;
  params?: ParamProblem[] | undefined;
  /** The error that decided the kind: the thrown one, or one of its causes. */
  source?: Fields | undefined;
  delivery?: Delivery | undefined;
  /** From `Retry-After`. */
  waitMs?: number | undefined;
}

type Verdict = Pick<Diagnosis, "kind" | "source" | "delivery" | "status" | "waitMs">;

const MAX_CAUSES = 10;
/** Further in, a code is more likely to be quoted output than the reason for the failure. */
const MAX_MATCHED_LENGTH = 400;

/** A failure that has no error behind it. */
export function problemOf(kind: ErrorKind, message: string, shown = ""): Diagnosis {
  return { kind, message, shown };
}

export function diagnose(thrown: unknown, withStack = false): Diagnosis {
  try {
    if (isObject(thrown)) return diagnoseObject(thrown, withStack);
    return problemOf(
      "internal",
      `Threw ${typeof thrown === "string" ? `a string: ${thrown}` : String(thrown)}`,
    );
  } catch {
    return problemOf("internal", "Threw a value that cannot be read");
  }
}

/** Whether `thrown` steers the protocol, and so must reach the SDK as it is. */
export function isSignal(thrown: unknown, secrets: Secrets): boolean {
  try {
    if (!isObject(thrown)) return false;
    const { code, data } = thrown;
    if (thrown.constructor?.name === "InputRequiredSignal" || code === URL_ELICITATION) return true;
    if (!isProtocolSignal(code, messageOf(thrown))) return false;
    // Any JSON-RPC service uses these codes, and its client's error may quote the key in its URL.
    const text = messageOf(thrown) + JSON.stringify(data);
    return redactText(text, secrets) === text;
  } catch {
    return false;
  }
}

function diagnoseObject(thrown: Fields, withStack: boolean): Diagnosis {
  const chain = causeChain(thrown);
  const verdict = verdictOf(chain);
  const source = verdict.source ?? thrown;
  const code = source["code"] ?? dig(source, "cause", "code");
  // An AggregateError's own message is empty.
  const message = chain.map(messageOf).find(Boolean) ?? "";
  const problem: Diagnosis = {
    kind: verdict.kind,
    source: verdict.source,
    delivery: verdict.delivery,
    status: verdict.status,
    waitMs: verdict.waitMs,
    name: textAt(thrown, "name"),
    code: typeof code === "string" || typeof code === "number" ? code : undefined,
    message: message || (isError(thrown) ? "Threw an error with no message" : `Threw an ${typeName(thrown)}`),
    shown: isError(thrown) && !isBug(thrown) && !issuesOf(thrown) ? message + responseReason(thrown) : "",
  };
  if (problem.kind === "rejected" && !problem.shown && !issuesOf(source)) problem.kind = "internal";
  if (withStack || problem.kind === "internal" || problem.kind === "fatal")
    problem.stack = textAt(source, "stack");
  if (chain.length > 1) {
    problem.cause = chain
      .slice(1)
      .map((error) => `${textAt(error, "name") ?? "Object"}: ${messageOf(error)}`)
      .join(" <- ");
  }
  return problem;
}

function causeChain(thrown: Fields): Fields[] {
  const chain = [thrown];
  // The loop also visits what it appends.
  for (const error of chain) {
    const parts =
      Array.isArray(error["errors"]) && isError(error)
        ? error["errors"].slice(0, MAX_CAUSES).filter(isError)
        : [];
    for (const cause of [error["cause"], caughtBehind(error)?.error, ...parts]) {
      if (isObject(cause) && !chain.includes(cause) && chain.length < MAX_CAUSES) chain.push(cause);
    }
  }
  return chain;
}

/** Each test runs over the whole chain before the next: octokit reports a refused connection as a 500. */
function verdictOf(chain: Fields[]): Verdict {
  for (const test of [ownVerdict, networkVerdict, statusVerdict, fallbackVerdict]) {
    for (const source of chain) {
      const verdict = test(source);
      if (!verdict) continue;
      // Of several requests, one that was never sent says nothing of the others.
      const mayHaveRun =
        verdict.delivery && chain.some((other) => networkVerdict(other)?.delivery === "may_have_run");
      if (mayHaveRun) verdict.delivery = "may_have_run";
      return { ...verdict, source };
    }
  }
  return { kind: "rejected" };
}

function ownVerdict(error: Fields): Verdict | undefined {
  const kind = (error as { [OWN_KIND]?: ErrorKind })[OWN_KIND];
  if (kind) return { kind };
  if (issuesOf(error)) return { kind: "rejected" };
  return error["code"] === INVALID_PARAMS ? { kind: "invalid_argument" } : undefined;
}

function networkVerdict(error: Fields): Verdict | undefined {
  const delivery = connectionErrors.get(error) ?? driverDelivery(error);
  if (delivery) return { kind: "connection", delivery };
  // With a 4xx the other side did answer, whatever its text quotes.
  const status = statusOf(error) ?? 0;
  if (status >= 400 && status < 500) return undefined;
  const { code, name } = error;
  const text = `${typeof code === "object" ? "" : String(code)} ${name} ${wordingOf(error)}`;
  const signature = NETWORK_SIGNATURES.find(([pattern]) => pattern.test(text));
  return signature && { kind: signature[1], delivery: signature[2] };
}

function statusVerdict(error: Fields): Verdict | undefined {
  const text = wordingOf(error);
  const status =
    statusOf(error) ??
    STATUS_PHRASES.find(([phrase]) => phrase.test(text))?.[1] ??
    Number(STATUS_IN_TEXT.exec(text)?.[1]);
  if (!status) return undefined;
  const waitMs = retryAfterMs(error);
  // GitHub signals its limits with a 403.
  const limited =
    status === 403 && (waitMs !== undefined || headerOf(error, "x-ratelimit-remaining") === "0");
  return { kind: limited ? "rate_limit" : (STATUS_KINDS[status] ?? "rejected"), status, waitMs };
}

function fallbackVerdict(error: Fields): Verdict | undefined {
  if (FETCH_FAILURE.test(wordingOf(error))) return { kind: "connection" };
  return isBug(error) ? { kind: "internal" } : undefined;
}

/** The message, less the SQL, command line or path that it quotes: `TimeoutError.ts` is only a file. */
function wordingOf(error: Fields): string {
  if (error["routine"] || error["sqlState"]) return "";
  const quoted = "cmd" in error || "stderr" in error ? COMMAND_LINE : QUOTED_PATH;
  return messageOf(error).slice(0, MAX_MATCHED_LENGTH).replace(quoted, "");
}

function statusOf(error: Fields): number | undefined {
  const response = error["response"] as { status?: unknown; statusCode?: unknown } | undefined;
  return [error["status"], error["statusCode"], response?.status, response?.statusCode].find(isErrorStatus);
}

/** A child process's error has a `status` too: its exit code. */
function isErrorStatus(status: unknown): status is number {
  return typeof status === "number" && status >= 400 && status < 600;
}

function headerOf(error: Fields, name: string): string | undefined {
  const headers = (dig(error, "response", "headers") ?? error["headers"]) as
    { get?: (name: string) => unknown } | undefined;
  const value = typeof headers?.get === "function" ? headers.get(name) : dig(headers, name);
  return value === undefined || value === null ? undefined : String(value);
}

function retryAfterMs(error: Fields): number | undefined {
  const header = headerOf(error, "retry-after") ?? "";
  const ms = /^[\d.]+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return Number.isFinite(ms) ? Math.max(0, ms) : undefined;
}

/** axios says only "status code 422", and leaves the reason in the body. */
function responseReason(error: Fields): string {
  const body = dig(error, "response", "data");
  const reason = textAt(body, "message") ?? textAt(body, "error") ?? textAt(body, "error", "message");
  return reason && (statusOf(error) ?? 500) < 500 && !messageOf(error).includes(reason) ? `: ${reason}` : "";
}

export function isBug(error: Fields): boolean {
  const name = textAt(error, "name") ?? "";
  if (name === "ReferenceError" || error["generatedMessage"] === true) return true;
  if (MISUSE_CODE.test(textAt(error, "code") ?? "")) return true;
  return ENGINE_ERROR.test(name) && ENGINE_WORDING.test(messageOf(error));
}

/** The issues of a zod error, of version 3 or 4. */
export function issuesOf(error: unknown): Fields[] | undefined {
  const issues = dig(error, "issues");
  return Array.isArray(issues) && textAt(error, "name")?.endsWith("ZodError") ? issues : undefined;
}

function isError(value: unknown): boolean {
  return value instanceof Error || Object.prototype.toString.call(value) === "[object Error]";
}

function messageOf(error: Fields): string {
  return textAt(error, "message")?.trim() ?? "";
}
