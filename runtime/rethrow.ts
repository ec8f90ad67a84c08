// The error that `rethrow` hands to a framework.
import { optionOf, type Call } from "./call.ts";
import { isObject } from "./fields.ts";
import { REDACTED } from "./redact.ts";
import { redactData } from "./reply.ts";

/**
 * An error of the class that was thrown, since frameworks go by it: fastmcp shows only a `UserError` as
 * written, and Nest picks its exception filters by class. Those may send any field, so all are redacted.
 */
export function errorSaying(call: Call, text: string, thrown: unknown): Error {
  if (!(thrown instanceof Error) || optionOf(call, "mask") === "all") return new Error(text);
  const copied = redactData(call, thrown);
  if (thrown.message === text && !JSON.stringify(copied).includes(REDACTED)) return thrown;

  // A DOMException's `name` and `code` are getters that work on no other object.
  const fields = { code: undefined, ...(isObject(copied) && copied), name: thrown.name, message: text };
  const error = Object.defineProperties(new Error(text), Object.getOwnPropertyDescriptors(fields));
  return Object.setPrototypeOf(error, Object.getPrototypeOf(thrown));
}
