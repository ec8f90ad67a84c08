// The reply to a failed call: what the author or the error said, redacted, and then the runtime's advice.
import { findMismatches } from "../arguments/compare.ts";
import { optionOf, type Call } from "../call/call.ts";
import type { Diagnosis, Failure } from "../failure/diagnosis.ts";
import { caughtBehind } from "../failure/errors.ts";
import type { Settled } from "../failure/judge.ts";
import { dig, isObject, safely, typeName, type Fields } from "../fields.ts";
import { redactData } from "../log/redact.ts";
import { secretsOf } from "../log/secrets.ts";
import { guarded } from "../log/guard.ts";
import { adviceFor, logReference } from "./advice.ts";
import { isBlankBlock, isMalformedBlock, textBlock } from "./blocks.ts";

interface SchemaValidator {
  getValidator(schema: unknown): (data: unknown) => { valid: boolean };
}

/** URLs, IPv4, IPv6, a host that a socket error names, and `host:port`. */
const ADDRESS =
  /\b[a-z][a-z\d+]{1,15}:\/\/[^\s"'\\)]+|\b(?:\d{1,3}\.){3}\d{1,3}(?::\d+)?|\[?(?<!\w)[\da-f:]{0,39}::[\da-f:]*(?!\w)\]?(?::\d+)?|(\bE(?:NOTFOUND|AI_AGAIN) )[\w.-]+|\b[a-z][\w.-]{0,253}(?<!\.[cm]?[jt]sx?):\d{2,5}\b/gi;

/** Settles why the call failed, and returns its reply. `settled` is how the handler ended, if it did. */
export function recordFailure(call: Call, diagnosis: Diagnosis, settled?: Settled): Failure {
  // A result that cannot be copied still leaves its diagnosis to tell.
  const reply = safely(() => composeReply(call, diagnosis, settled)) ??
    guarded(() => composeReply(call, diagnosis, undefined)) ?? { content: [], isError: true };
  if (reply.content.length === 0) reply.content.push(textBlock(`The tool failed. ${logReference(call)}`));
  if (call.phase !== "ended") call.failure = { diagnosis, reply };
  return reply;
}

function composeReply(call: Call, diagnosis: Diagnosis, settled: Settled | undefined): Failure {
  const own = settled && !settled.threw && !(settled.value instanceof Error) ? asResult(settled.value) : {};
  const blocks = ([] as unknown[]).concat(own["content"] ?? []).filter((block) => !isMalformedBlock(block));
  const secrets = secretsOf(call);
  const data = own["structuredContent"];
  const dataMoves = data !== undefined && !fitsOutputSchema(call, redactData(data, secrets));
  if (dataMoves || (data !== undefined && blocks.length === 0)) blocks.push(textBlock(JSON.stringify(data)));
  const hasOwnWords = !blocks.every(isBlankBlock);
  if (!hasOwnWords) blocks.push(...wordsOfError(call, diagnosis, settled).map(textBlock));

  const result: Fields = { ...own, content: blocks, isError: true };
  if (dataMoves) delete result["structuredContent"];
  if (typeName(own["_meta"]) !== "object") delete result["_meta"];

  // `_meta` may ask the host to sign the user in.
  const shown =
    optionOf(call, "mask") === "all" ? { content: [], isError: true, _meta: result["_meta"] } : result;
  const advice = adviceFor(call, diagnosis, hasOwnWords || (!!settled?.threw && diagnosis.shown !== ""));
  if (advice) (shown["content"] as unknown[]).push(textBlock(advice));
  return redactData(shown, secrets) as Failure;
}

/** Frameworks also take a string, one block, or plain data. */
function asResult(value: unknown): Fields {
  if (!isObject(value)) return { content: value ? [textBlock(String(value))] : [] };
  const { content, structuredContent } = value;
  if (typeof content === "string") return { ...value, content: [textBlock(content)] };
  if (content !== undefined || structuredContent !== undefined) return value;
  if ((value["text"] ?? value["data"]) && !isMalformedBlock(value)) return { content: [value] };
  return Object.keys(value).some((key) => key !== "isError")
    ? { ...value, content: [textBlock(JSON.stringify(value))] }
    : {};
}

function wordsOfError(call: Call, { kind, shown }: Diagnosis, settled: Settled | undefined): string[] {
  if (!shown) return [];
  const isUncaught = settled?.threw && !caughtBehind(settled.value);
  const hidesAddresses = isUncaught && (kind === "connection" || kind === "timeout");
  // A low-level server sends a thrown error's `data` to the client.
  const data =
    settled?.threw && call.handler?.dispatched && safely(() => JSON.stringify(dig(settled.value, "data")));
  return [hidesAddresses ? shown.replace(ADDRESS, "$1[address]") : shown, ...(data ? [data] : [])];
}

/** The SDK's client checks the `structuredContent` of an error too, and throws if it does not fit. */
function fitsOutputSchema(call: Call, data: unknown): boolean {
  const schema = call.definition?.outputSchema;
  if (!schema) return typeName(data) === "object";
  const validator = dig(call.owner.server?.sdk, "_jsonSchemaValidator") as SchemaValidator | undefined;
  return (
    safely(() => validator?.getValidator(schema)(data).valid) ?? findMismatches(schema, data).length === 0
  );
}
