// The error that `rethrow` hands to a framework.
import { optionOf, type Call } from "../call/call.ts";
import type { Failure } from "../failure/diagnosis.ts";
import { textOfResult, type Settled } from "../failure/judge.ts";
import { dig, safely } from "../fields.ts";
import { REDACTED, redactData } from "../log/redact.ts";
import { secretsOf } from "../log/secrets.ts";

/** Returns `reply`, or throws its text if the `rethrow` option says so. */
export function returnOrThrow(call: Call, reply: Failure, settled?: Settled): Failure {
  const rethrow = optionOf(call, "rethrow");
  if (!rethrow || (rethrow === "thrown" && settled?.threw === false)) return reply;
  const text = textOfResult(reply);
  const thrown = settled?.value;
  const keepsClass = thrown instanceof Error && optionOf(call, "mask") !== "all";
  throw (keepsClass && safely(() => errorSaying(call, text, thrown))) || new Error(text);
}

/**
 * An error of the class that was thrown, since frameworks go by it: fastmcp shows only a `UserError` as
 * written, and Nest picks its exception filters by class. Those may send any field, so all are redacted.
 */
function errorSaying(call: Call, text: string, thrown: Error): Error {
  const copied = safely(() => redactData({ ...thrown }, secretsOf(call)) as object);
  if (thrown.message === text && copied && !JSON.stringify(copied).includes(REDACTED)) return thrown;
  // A DOMException's `name` and `code` are getters that work on no other object.
  const fields = { code: dig(thrown, "code"), ...copied, name: thrown.name, message: text };
  const error = Object.defineProperties(new Error(text), Object.getOwnPropertyDescriptors(fields));
  return Object.setPrototypeOf(error, Object.getPrototypeOf(thrown));
}
