// The last look at a result: whether it can reach the model, and what the model should know beside it.
import { optionOf, type Call } from "../call/call.ts";
import { diagnose } from "../failure/classify.ts";
import { diagnosisOf, type Diagnosis } from "../failure/diagnosis.ts";
import { dig, isObject, typeName, type Fields } from "../fields.ts";
import { byteLength } from "../process/host.ts";
import { noteOnRequests } from "../upstream/findings.ts";
import { HALF_PAIR, isBlankBlock, isMalformedBlock, textBlock } from "./blocks.ts";
import { recordFailure } from "./error-reply.ts";

/** The SDK's stdio client disconnects on a longer message. */
const MAX_STDIO_BYTES = 10 * 1024 * 1024;
/** The JSON-RPC message around a result. */
const ENVELOPE_BYTES = 64;
const RESULT_KEYS = ["content", "structuredContent", "isError", "resultType", "_meta"];
export const UNUSABLE_RESULT = "The tool ran, but returned no usable result.";

/** What to send for `result`: itself, a copy with a note, or an error reply. */
export function reviewResult(call: Call, result: unknown): unknown {
  try {
    let bytes = plainBytes(result, 0);
    const limit = (call.owner.stdio && (optionOf(call, "maxResultBytes") ?? MAX_STDIO_BYTES)) || Infinity;
    // Serialising every result twice would double the cost of large ones. An escape takes six bytes at most.
    if (!(bytes * 6 < limit)) {
      const json = JSON.stringify(result, (_key, value: unknown) =>
        typeof value === "string" ? value.replace(HALF_PAIR, "\ufffd") : value,
      );
      if (Number.isNaN(bytes)) result = JSON.parse(json);
      bytes = byteLength(json);
    }
    call.logged.resultBytes = bytes;
    const defect = bytes + ENVELOPE_BYTES > limit ? tooLarge(bytes, limit) : defectOf(result);
    return defect ? recordFailure(call, defect) : withNotes(call, result, true);
  } catch (error) {
    return recordFailure(call, {
      ...diagnose(error),
      kind: "internal",
      shown: "The tool ran, but its result cannot be sent.",
    });
  }
}

/** A blank success reads as a fault to the model, or as licence to invent the answer. */
export function withNotes(call: Call, result: unknown, notesEmpty: boolean): unknown {
  if (!isObject(result) || result["isError"] || isDeferred(result)) return result;
  const { content = [], structuredContent } = result;
  if (!Array.isArray(content)) return result;
  const note = noteOnRequests(call);
  const isWanted = optionOf(call, "notes") !== false;
  if (note && call.upstream) call.upstream.noted = isWanted;
  const isEmpty = notesEmpty && structuredContent === undefined && content.every(isBlankBlock);
  const added = (isWanted && note) || (isEmpty && "The tool succeeded, and its result is empty.");
  return added ? { ...result, content: [...content, textBlock(added)] } : result;
}

/** A task, a request for input, or the protocol's oldest form: none has `content` to judge. */
function isDeferred({ task, resultType = "complete", toolResult }: Fields): boolean {
  return isObject(task) || resultType !== "complete" || toolResult !== undefined;
}

function tooLarge(bytes: number, limit: number): Diagnosis {
  const shown = `The tool ran, but its result is too large to send (over ${limit} bytes). Ask for less at a time.`;
  return diagnosisOf("internal", `Returned ${bytes} bytes, more than maxResultBytes`, shown);
}

function defectOf(result: unknown): Diagnosis | undefined {
  const defect = (flaw: string): Diagnosis => diagnosisOf("internal", `Returned ${flaw}`, UNUSABLE_RESULT);
  if (!isObject(result) || Array.isArray(result)) return defect(`${typeName(result)} in place of a result`);
  if (isDeferred(result)) return undefined;
  const { content = [], isError = false } = result;
  if (typeof isError !== "boolean") return defect(`${typeName(isError)} as isError`);
  if (!Array.isArray(content)) return defect(`${typeName(content)} as content`);
  const index = content.findIndex(isMalformedBlock);
  return index < 0 ? undefined : defect(`a malformed content[${index}]`);
}

/** For what a handler returned to the SDK, which would pass `{ rows }` on with an empty `content`. */
export function hasDataOutsideContent(result: unknown): boolean {
  if (!isObject(result) || (result["content"] ?? result["structuredContent"] ?? dig(result, "toJSON")))
    return false;
  return (
    !Array.isArray(result) &&
    !isDeferred(result) &&
    Object.keys(result).some((key) => !RESULT_KEYS.includes(key))
  );
}

/** The bytes of `value` as JSON, not counting escapes. NaN if it is not plain data in well-formed text. */
function plainBytes(value: unknown, depth: number): number {
  if (typeof value === "string") return value.search(HALF_PAIR) < 0 ? byteLength(value) + 2 : NaN;
  if (!isObject(value)) return typeof value === "bigint" ? NaN : String(value).length;
  if (depth > 64 || "toJSON" in value) return NaN;
  let bytes = 1;
  for (const key of Object.keys(value)) {
    bytes += (Array.isArray(value) ? 1 : key.length + 4) + plainBytes(value[key], depth + 1);
    if (Number.isNaN(bytes)) break;
  }
  return bytes;
}
