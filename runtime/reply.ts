// What the model reads when a call fails.
import { boundedJson } from "./bounded-json.ts";
import { endCall, optionOf, type Call } from "./call.ts";
import { isBug, type Diagnosis } from "./diagnose.ts";
import { completeSecrets } from "./error-secrets.ts";
import type { ParamProblem } from "./events.ts";
import { isObject, textAt, typeName } from "./fields.ts";
import { redactText } from "./redact.ts";

/** An alias, because an interface would not fit the SDK's index signature. */
export type Failure = { content: { type: "text"; text: string }[]; isError: true };

const MAX_SHOWN_LENGTH = 6000;
const MAX_PARAM_LENGTH = 400;
const MAY_HAVE_RUN = "If this call makes a change, it may have been made: check before repeating it.";

/** URLs, IPv4, IPv6, a host that a socket error names, and `host:port`. */
const ADDRESS =
  /\b[a-z][a-z\d+]{1,15}:\/\/\S+|\b(?:\d{1,3}\.){3}\d{1,3}(?::\d+)?|\[?(?<!\w)[\da-f:]{0,39}::[\da-f:]*(?!\w)\]?(?::\d+)?|(\bE(?:NOTFOUND|AI_AGAIN) )\S+|\b[a-z][\w.-]{0,253}(?<!\.[cm]?[jt]sx?):\d{2,5}\b/gi;

/** `meta` is the author's `_meta`, which may ask the host to sign the user in. */
export function errorResult(call: Call, text: string, meta?: unknown): Failure {
  const result: Failure = { content: [{ type: "text", text }], isError: true };
  const _meta = isObject(meta) && redactData(call, meta);
  return typeName(_meta) === "object" ? Object.assign(result, { _meta }) : result;
}

/** A copy of what goes to the client along with an error. */
export function redactData(call: Call, data: unknown): unknown {
  return JSON.parse(boundedJson(data, MAX_SHOWN_LENGTH, call.secrets));
}

/** Settles the reply to a failed call, and returns its text. */
export function failWith(call: Call, problem: Diagnosis): string {
  completeSecrets(call, problem);
  const parts = [optionOf(call, "mask") === "all" ? "" : shownText(call, problem), advice(call, problem)];
  if (call.reconnected) {
    parts.push(
      `Reconnected ${call.reconnected.join(", ")}: session state, such as an open transaction, was reset.`,
    );
  }
  call.problem = problem;
  return (call.reply = parts.filter(Boolean).join("\n") || `The tool failed. ${logReference(call)}`);
}

/** Fails a call whose handler may still be running, and answers it now. */
export function interruptCall(call: Call, problem: Diagnosis, reason: Error): void {
  const { abandon } = call;
  const text = failWith(call, problem);
  endCall(call, problem, "timed_out");
  call.link?.answer(text);
  abandon?.(reason);
}

function shownText(call: Call, { kind, shown, source }: Diagnosis): string {
  // An author's text often quotes the error that it caught.
  const bug = source && isBug(source) && textAt(source, "message");
  let text = redactText(bug ? shown.split(bug).join("an internal error") : shown, call.secrets);
  if (text.length > MAX_SHOWN_LENGTH) {
    // The end stays too, since that is where a command's output gives its verdict.
    const omitted = `\n[… ${text.length - MAX_SHOWN_LENGTH} characters left out …]\n`;
    text = text.slice(0, MAX_SHOWN_LENGTH * 0.75) + omitted + text.slice(-MAX_SHOWN_LENGTH * 0.25);
    // Half a surrogate pair makes some clients reject the whole message.
    text = text.replace(/[\ud800-\udbff](?=\n\[…)|(…\]\n)[\udc00-\udfff]/g, "$1");
  }
  return kind === "connection" || kind === "timeout" ? text.replace(ADDRESS, "$1[address]") : text;
}

function advice(call: Call, problem: Diagnosis): string {
  const readOnly = call.definition?.annotations?.readOnlyHint === true;
  const caution = readOnly || call.attempts === 0 ? "" : ` ${MAY_HAVE_RUN}`;
  switch (problem.kind) {
    case "rejected":
      // A repeated delete finds nothing to delete.
      return call.problem?.kind === "connection" || call.problem?.kind === "timeout"
        ? `This was attempt ${call.attempts}, after a failed request.${caution}`
        : "";
    case "invalid_argument":
      return problem.params ? listParams(call, problem.params) : "";
    case "internal":
      return `The tool failed with an internal error.${caution} ${logReference(call)}`;
    case "fatal":
      return `The server is stopping after a fatal error, and must be restarted.${caution} ${logReference(call)}`;
    case "rate_limit": {
      const wait = problem.waitMs === undefined ? "a while" : `${Math.ceil(problem.waitMs / 1000)} s`;
      return `A service that the tool uses hit its rate limit. Wait ${wait} before trying again.`;
    }
    default:
      return `${describeOutage(call, problem)} ${readOnly ? "It is safe to try again." : writeWarning(call, problem)}`;
  }
}

function describeOutage(call: Call, { kind, code, status, source }: Diagnosis): string {
  if (!source) return "The tool call timed out.";
  const label = status
    ? `HTTP ${status}`
    : typeof code === "string" && /^\w{1,40}$/.test(code) && redactText(code, call.secrets);
  const what =
    kind === "timeout"
      ? "A request to a service that the tool uses timed out"
      : "The connection to a service that the tool uses failed";
  return `${what}${label ? ` (${label})` : ""}${call.attempts > 1 ? `, in ${call.attempts} attempts` : ""}.`;
}

function writeWarning(call: Call, { delivery }: Diagnosis): string {
  // "Never sent" is known of one request only, and the handler may have made others before it.
  return delivery === "never_sent" && call.attempts === 1
    ? "That request was never sent, but any earlier step of this call stands."
    : MAY_HAVE_RUN;
}

function listParams(call: Call, params: ParamProblem[]): string {
  const lines = params.slice(0, 10).map(({ path, expected, received, suggestion }) => {
    const [name, wanted, got] = [path, expected, received].map((part) => {
      const text = redactText(part, call.secrets);
      return text.length > MAX_PARAM_LENGTH ? `${text.slice(0, MAX_PARAM_LENGTH)}…` : text;
    });
    return `- \`${name}\`: expected ${wanted}, got ${got}.${suggestion ? ` Did you mean \`${suggestion}\`?` : ""}`;
  });
  if (params.length > lines.length) lines.push("- and more.");
  return `Invalid arguments:\n${lines.join("\n")}`;
}

function logReference(call: Call): string {
  return `The server's log has the details, under the id ${call.id}.`;
}
