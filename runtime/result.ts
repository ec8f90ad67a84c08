// Judging what a handler returned.
import type { Attempt } from "./attempt.ts";
import { boundedJson } from "./bounded-json.ts";
import type { Call } from "./call.ts";
import { diagnose, problemOf, type Diagnosis } from "./diagnose.ts";
import { caughtBehind } from "./errors.ts";
import { isObject, textAt, typeName, type Fields } from "./fields.ts";
import { exceedsBytes } from "./host.ts";

interface ToolResult {
  content?: unknown;
  structuredContent?: unknown;
  isError?: unknown;
  resultType?: unknown;
  task?: unknown;
  /** The whole result, in protocol 2024-10-07. */
  toolResult?: unknown;
}

/** The SDK's stdio client disconnects on a longer message. */
const MAX_STDIO_BYTES = 10 * 1024 * 1024;
const MAX_WEIGHED_DEPTH = 64;
const RESULT_KEYS = ["content", "structuredContent", "isError", "resultType", "_meta"];
export const UNUSABLE_RESULT = "The tool ran, but returned no usable result.";
const EMPTY_NOTE = { type: "text", text: "The tool succeeded, and its result is empty." };

/** The failure that a handler reported by returning it, with `isError` or through `failure`. */
export function reportedFailure(
  call: Call,
  result: unknown,
  attempt: Attempt | undefined,
): Diagnosis | undefined {
  const failedText = attempt?.failedText;
  const caught = failedText && failedText.text === result ? failedText : caughtBehind(result);
  if (!caught && (result as ToolResult | undefined)?.isError !== true) return undefined;

  const text = resultText(call, result);
  if (!caught) return problemOf("rejected", text || "Returned an error with no text", text);
  const problem = diagnose(caught.error);
  return { ...problem, shown: text || problem.shown };
}

function resultText(call: Call, result: unknown): string {
  if (!isObject(result)) return String(result ?? "");
  const { content, structuredContent } = result as ToolResult;
  const items: unknown[] = Array.isArray(content) ? content : [result];
  const texts = items.map((item) => textAt(item, "text") ?? textAt(item, "resource", "text") ?? "");
  const text = typeof content === "string" ? content : texts.filter((part) => part.trim()).join("\n");
  if (text) return text;
  const data = structuredContent ?? (otherKeys(result).length > 0 ? result : undefined);
  return data === undefined ? "" : boundedJson(data, 4000, call.secrets);
}

/** Why a success cannot reach the model as it is. */
export function resultDefect({ link, gaveContent }: Call, result: unknown): Diagnosis | undefined {
  const stdio = link?.stdio;
  try {
    // What counts is what the client would get, and `toJSON` turns a URL or a date into text.
    const flaw =
      shapeFlaw(result, gaveContent) &&
      shapeFlaw(isObject(result) ? JSON.parse(JSON.stringify(result)) : result, gaveContent);
    if (flaw) return problemOf("internal", `Returned ${flaw}`, UNUSABLE_RESULT);
    // Serialising every result twice would double the cost of large ones.
    const mayBeUnsendable = !(weighJson(result, 0) < (stdio ? MAX_STDIO_BYTES : Infinity));
    if (!mayBeUnsendable) return undefined;
    const json = JSON.stringify({ result, jsonrpc: "2.0", id: Number.MAX_SAFE_INTEGER });
    if (!stdio || !exceedsBytes(json, MAX_STDIO_BYTES)) return undefined;
    const shown = "The tool ran, but its result is too large to send (over 10 MiB). Ask for less at a time.";
    return problemOf("internal", `Returned ${json.length} characters, over the limit of 10 MiB`, shown);
  } catch (error) {
    return {
      ...diagnose(error, true),
      kind: "internal",
      shown: "The tool ran, but its result cannot be sent.",
    };
  }
}

/** A blank success reads as a fault to the model, or as licence to invent the answer. */
export function noteIfEmpty<Result>(result: Result): Result {
  const { content = [], structuredContent } = result as { content?: unknown[] } & ToolResult;
  const opaque = isDeferred(result as ToolResult) || "toJSON" in (result as object);
  if (structuredContent !== undefined || opaque || !content.every(isBlankItem)) return result;
  return { ...result, content: [...content, EMPTY_NOTE] };
}

function isBlankItem(item: unknown): boolean {
  return (item as { text?: unknown }).text === "";
}

/** A task, a request for input, or the protocol's oldest form: none has `content` to judge. */
function isDeferred({ task, resultType = "complete", toolResult }: ToolResult): boolean {
  return isObject(task) || resultType !== "complete" || toolResult !== undefined;
}

function otherKeys(result: Fields): string[] {
  return Object.keys(result).filter((key) => !RESULT_KEYS.includes(key));
}

function shapeFlaw(result: unknown, gaveContent: boolean): string | undefined {
  if (!isObject(result) || Array.isArray(result)) return `${typeName(result)} in place of a result`;
  if (isDeferred(result)) return undefined;
  const { content = [], structuredContent, isError } = result as ToolResult;
  if (isError !== undefined && typeof isError !== "boolean") return `${typeName(isError)} as isError`;
  if (!Array.isArray(content)) return `${typeName(content)} as content`;
  const strays =
    gaveContent || content.length > 0 || structuredContent !== undefined ? [] : otherKeys(result);
  if (strays.length > 0) return `data outside content, under ${strays}`;
  const index = content.findIndex(isMalformedItem);
  return index < 0 ? undefined : `a malformed content[${index}]`;
}

function isMalformedItem(item: { type?: unknown; text?: unknown; data?: unknown } | undefined): boolean {
  const type = item?.type;
  if (type === "text") return typeof item?.text !== "string";
  if (type === "image" || type === "audio") return typeof item?.data !== "string";
  return type === "resource" ? textAt(item, "resource", "uri") === undefined : typeof type !== "string";
}

/** An upper bound on the bytes of `value` as JSON, or Infinity where only serialising it can tell. */
function weighJson(value: unknown, depth: number): number {
  if (typeof value === "string") return value.length * 6 + 3;
  if (!isObject(value)) return typeof value === "bigint" ? Infinity : 26;
  if (depth > MAX_WEIGHED_DEPTH || "toJSON" in value) return value instanceof Date ? 30 : Infinity;
  let weight = 3;
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length && weight < Infinity; index++)
      weight += weighJson(value[index], depth + 1);
    return weight;
  }
  for (const key in value) {
    weight += key.length * 6 + 3 + weighJson(value[key], depth + 1);
    if (weight === Infinity) break;
  }
  return weight;
}
