// The search for secrets that is too slow for every call, and so waits for an error.
import { CUT, holdsSecret, rememberSecrets } from "./bounded-json.ts";
import type { Call } from "./call.ts";
import type { Diagnosis } from "./diagnose.ts";
import { environment, forgetEnvironment, quotedForms } from "./environment.ts";
import { isObject } from "./fields.ts";
import { REDACTED } from "./redact.ts";

const TOKEN_LIKE = /\S{12}/;
const PASSWORD_IN_URL = /^[\w+:-]{1,32}:\/\/[^\s/:@]{0,64}:(?!\d+\/)(\S{1,256})@/;

/** Before an error is written, finds the secrets that only an error may quote, and their encoded forms. */
export function completeSecrets({ args, argsJson, secrets }: Call, problem: Diagnosis): void {
  const earlier = secrets.completeFor;
  if (earlier === problem) return;
  secrets.completeFor = problem;
  // The call may have stored a fresh token in a variable. Reading them takes as long as a whole call.
  if ([problem.message, problem.shown, problem.cause].some((text) => text && TOKEN_LIKE.test(text))) {
    forgetEnvironment();
    secrets.known = Array.from(new Set([...environment().secrets, ...secrets.known]));
  }
  if (earlier) return;
  // Only arguments that the log has cut or redacted can hold more.
  const mayHoldMore = argsJson.includes(CUT) || argsJson.includes(REDACTED);
  const holders = new Set(isObject(args) && mayHoldMore ? [args] : []);
  holders.forEach((holder) => {
    for (const [key, item] of Object.entries(holder)) {
      if (!Array.isArray(holder) && holdsSecret(holder, key, secrets)) rememberSecrets(item, secrets);
      else if (isObject(item)) holders.add(item);
      if (typeof item === "string") rememberSecrets(PASSWORD_IN_URL.exec(item)?.[1], secrets);
    }
  });
  secrets.found?.flatMap(quotedForms).forEach((form) => rememberSecrets(form, secrets));
}
