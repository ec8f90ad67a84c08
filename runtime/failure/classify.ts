// What kind of failure a thrown value is. Only named fields are read: printed whole, the errors of HTTP
// clients give away the request's credentials.
import { dig, isObject, safely, textAt, typeName, type Fields } from "../fields.ts";
import type { ErrorKind } from "../log/events.ts";
import { diagnosisOf, type Diagnosis } from "./diagnosis.ts";
import { caughtBehind, OWN_KIND } from "./errors.ts";
import { kindOfResponse, waitAskedFor } from "./responses.ts";
import {
  GRPC_KINDS,
  INVALID_PARAMS,
  isBug,
  isLostConnection,
  issuesOf,
  OUTAGE_SIGNATURES,
  STATUS_IN_TEXT,
} from "./signatures.ts";

type Verdict = Pick<Diagnosis, "kind" | "status" | "waitMs" | "certain">;

const MAX_CAUSES = 10;

export function diagnose(thrown: unknown): Diagnosis {
  if (typeof thrown === "string" && thrown.trim()) return diagnosisOf("rejected", thrown, thrown);
  const diagnosis = safely(() => (isObject(thrown) ? diagnoseObject(thrown) : undefined));
  return diagnosis ?? diagnosisOf("internal", `Threw ${safely(() => typeName(thrown))}`);
}

function diagnoseObject(thrown: Fields): Diagnosis {
  const chain = causeChain(thrown);
  const [{ kind, status, waitMs, certain = true }, source = thrown] = verdictOf(chain);
  const code = source["code"];
  // An AggregateError's own message is empty.
  const message = chain.map(messageOf).find(Boolean) ?? "";
  const causes = chain.slice(1).map((error) => `${textAt(error, "name") ?? "Object"}: ${messageOf(error)}`);
  return {
    kind: kind === "rejected" && !message ? "internal" : kind,
    status,
    waitMs,
    certain,
    source,
    name: textAt(thrown, "name"),
    code: typeof code === "string" || typeof code === "number" ? code : undefined,
    message: message || "Threw an error with no message",
    shown: isBug(thrown) ? "" : message + responseReason(thrown, message),
    cause: causes.join(" <- ") || undefined,
  };
}

function causeChain(thrown: Fields): Fields[] {
  const chain = [thrown];
  // The loop also visits what it appends.
  for (const error of chain) {
    const parts = error["name"] === "AggregateError" ? [error["errors"]].flat().slice(0, MAX_CAUSES) : [];
    for (const cause of [error["cause"], caughtBehind(error)?.error, ...parts]) {
      if (isObject(cause) && !chain.includes(cause) && chain.length < MAX_CAUSES) chain.push(cause);
    }
  }
  return chain;
}

/** Each test runs over the whole chain before the next: octokit reports a refused connection as a 500. */
function verdictOf(chain: Fields[]): [verdict: Verdict, source?: Fields] {
  for (const test of [verdictByCode, verdictByStatus, verdictByOrigin, verdictByWording]) {
    for (const source of chain) {
      const verdict = test(source);
      if (verdict) return [verdict, source];
    }
  }
  return [{ kind: "rejected", certain: false }];
}

function verdictByCode(error: Fields): Verdict | undefined {
  const { code, name } = error;
  const kind =
    (error as { [OWN_KIND]?: ErrorKind })[OWN_KIND] ??
    (code === INVALID_PARAMS ? "invalid_argument" : undefined) ??
    (isLostConnection(error) ? "connection" : undefined) ??
    ("details" in error && "metadata" in error ? GRPC_KINDS[`${code}`] : undefined) ??
    outageIn(`${isObject(code) ? "" : String(code)} ${name}`);
  return kind && { kind };
}

function verdictByStatus(error: Fields): Verdict | undefined {
  const status = [
    error["status"],
    error["statusCode"],
    dig(error, "response", "status") ?? dig(error, "response", "statusCode"),
    dig(error, "$metadata", "httpStatusCode"),
    // A child process's error has a `status` too: its exit code.
  ].find((value): value is number => typeof value === "number" && value >= 400 && value < 600);
  if (!status) return undefined;
  const headers = dig(error, "response", "headers") ?? error["headers"];
  const reason = `${error["name"]} ${messageOf(error)} ${textAt(error, "response", "data", "error", "errors", "0", "reason")}`;
  return {
    kind: kindOfResponse(status, headers, reason) ?? "rejected",
    status,
    waitMs: waitAskedFor(status, headers),
  };
}

/** A bug, or a refusal by a database, the file system or a schema. No request explains those. */
function verdictByOrigin(error: Fields): Verdict | undefined {
  if (isBug(error)) return { kind: "internal" };
  return error["routine"] || error["sqlState"] || error["syscall"] || issuesOf(error)
    ? { kind: "rejected" }
    : undefined;
}

function verdictByWording(error: Fields): Verdict | undefined {
  // Without the command or the path that it quotes: `TimeoutError.ts` is only a file.
  const text = messageOf(error)
    .slice(0, 400)
    .replace(/^Command failed.*|\bE[A-Z]+: [a-z -]+, [a-z]+ '.*/, "");
  const status = Number(STATUS_IN_TEXT.exec(text)?.[1]) || undefined;
  const kind = status ? kindOfResponse(status, undefined) : outageIn(text);
  return kind && { kind, status, certain: false };
}

function outageIn(text: string): ErrorKind | undefined {
  return OUTAGE_SIGNATURES.find(([pattern]) => pattern.test(text))?.[1];
}

/** axios says only "status code 422", and leaves the reason in the body. */
function responseReason(error: Fields, message: string): string {
  const body = Number(dig(error, "response", "status")) < 500 && dig(error, "response", "data");
  const reason = textAt(body, "message") ?? textAt(body, "error") ?? textAt(body, "error", "message");
  return reason && !message.includes(reason) ? `: ${reason}` : "";
}

function messageOf(error: Fields): string {
  // zod's own message is a dump of its issues.
  const issues = issuesOf(error)?.map(({ path, message }) => `${[path].flat().join(".")}: ${message}`);
  return issues ? `Validation failed. ${issues.join("; ")}` : (textAt(error, "message")?.trim() ?? "");
}
