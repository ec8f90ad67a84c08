// The error that `rethrow` hands to a framework.
import { boundedJson } from "./bounded-json.ts";
import { optionOf, type Call } from "./call.ts";
import { isObject } from "./fields.ts";

const MAX_RETHROWN_BYTES = 8000;

/**
 * An error of the class that was thrown, since frameworks go by it: fastmcp shows only a `UserError` as
 * written, and Nest picks its exception filters by class. Those may send any field, so all are redacted.
 */
export function errorSaying(call: Call, text: string, thrown: unknown): Error {
  if (!(thrown instanceof Error) || optionOf(call, "mask") === "all") return new Error(text);
  if (thrown.message === text) return thrown;

  const copied: unknown = JSON.parse(boundedJson(thrown, MAX_RETHROWN_BYTES, call.secrets));
  // A DOMException's `name` and `code` are getters that work on no other object.
  const fields = { code: undefined, ...(isObject(copied) && copied), name: thrown.name, message: text };
  const error = Object.defineProperties(new Error(text), Object.getOwnPropertyDescriptors(fields));
  return Object.setPrototypeOf(error, Object.getPrototypeOf(thrown));
}
