// Whether a handler's run was a failure, and of what kind, going by all that is known of the call.
import { blameArguments, discountQuotes } from "../arguments/blame.ts";
import { optionOf, type Call } from "../call/call.ts";
import { dig, isObject, safely, textAt } from "../fields.ts";
import { ERROR_KINDS } from "../log/events.ts";
import { explainByRequests } from "../upstream/findings.ts";
import { diagnose } from "./classify.ts";
import { diagnosisOf, type Diagnosis } from "./diagnosis.ts";
import { caughtBehind } from "./errors.ts";

/** How a handler's run ended: `value` is what it returned or threw. */
export interface Settled {
  readonly threw: boolean;
  readonly value: unknown;
}

/** The error behind a failed run, or undefined for a success. A returned failure may have only its text. */
export function errorBehind(call: Call, { threw, value }: Settled): { error: unknown } | undefined {
  if (threw || value instanceof Error) return { error: value };
  const failedText = call.attempt?.failedText;
  const caught = failedText && failedText.text === value ? failedText : caughtBehind(value);
  if (caught || !(dig(value, "isError") === true || call.lostState)) return caught;
  return { error: textOfResult(value) || "The tool failed, and gave no reason." };
}

/** The error's own fields speak first, then the call's requests and arguments. The author has the last word. */
export function judgeFailure(call: Call, error: unknown): Diagnosis {
  const own = discountQuotes(call, diagnose(error));
  if (call.lostState && own.kind !== "fatal")
    return diagnosisOf("connection", `${call.lostState[0]?.message}`);
  const explained = safely(() => blameArguments(call, explainByRequests(call, own))) ?? own;
  const kind = safely(() =>
    optionOf(call, "classify")?.(typeof error === "string" ? new Error(error) : error),
  );
  return kind && ERROR_KINDS.includes(kind) ? { ...explained, kind } : explained;
}

export function textOfResult(result: unknown): string {
  if (!isObject(result)) return String(result ?? "");
  const blocks = [result["content"] ?? result].flat();
  const texts = blocks.map((block) => (typeof block === "string" ? block : (textAt(block, "text") ?? "")));
  return texts.filter((text) => text.trim()).join("\n");
}
