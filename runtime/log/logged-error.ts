// A failure as the log tells it: redacted, cut short, and without the values of arguments.
import type { Call } from "../call/call.ts";
import type { Diagnosis } from "../failure/diagnosis.ts";
import { dig, safely, textAt } from "../fields.ts";
import type { LoggedError } from "./events.ts";
import { isSecretName, redactText } from "./redact.ts";
import { withoutArguments } from "./repeats.ts";
import { argumentValues, secretsOf } from "./secrets.ts";
import { cutText, logsRawArguments } from "./shapes.ts";

/** No text in it is longer than `maxBytes`. */
export function loggedError(
  diagnosis: Diagnosis,
  call: Call | undefined,
  maxBytes: number,
  withStack = false,
): LoggedError {
  const { kind, name, code, status, message, cause, params, source } = diagnosis;
  const secrets = secretsOf(call);
  const redacted = (text: string, limit: number): string => cutText(redactText(text, secrets), limit);
  const isRaw = !!call && logsRawArguments(call);
  const withoutValues = (text: string): string => {
    if (isRaw) return redacted(text, maxBytes);
    // A path or a query may be private: that of a webhook is its secret.
    for (const { path = "" } of call?.upstream?.requests ?? [])
      if (path.length > 1) text = text.split(path).join("/…");
    let start = redacted(text, maxBytes).replace(/(:\/\/[^\s/?"']+)[/?][^\s"']+/g, "$1/…");
    // The cut may have split a word, which could then not be recognised.
    if (start.endsWith("…")) start = start.replace(/[\p{L}\p{N}%]{1,64}…$/u, "…");
    return call ? cutText(withoutArguments(start, argumentValues(call)), maxBytes) : start;
  };
  // A value is logged only if the call was refused for it. Otherwise its type is enough.
  const wasRefused = !!params && (call?.attempts === 0 || dig(source, "param") !== undefined);
  const showsValue = (path: string): boolean => (isRaw || wasRefused) && !isSecretName(path, secrets.rules);
  // A stack starts with the message, which is logged apart.
  const stack =
    withStack || kind === "internal" || kind === "fatal"
      ? safely(() => textAt(source, "stack")?.replace(`${source?.["message"]}`, ""))
      : undefined;
  const frames = stack?.match(/^ +at .*/gm)?.join("\n");
  return {
    kind,
    name: name && redacted(name, 60),
    code: typeof code === "string" ? redacted(code, 60) : code,
    status,
    message: params && call?.attempts === 0 ? redacted(message, maxBytes) : withoutValues(message),
    params: params?.slice(0, 5).map(({ path, expected, received, suggestion }) => ({
      path: redacted(path, 100),
      expected: redacted(showsValue(path) ? expected : expected.replace(/^(a valid value) [^]*/, "$1"), 150),
      received: showsValue(path)
        ? redacted(received, 60)
        : received.replace(/^(string|number) ["\d-][^]*/, "$1"),
      ...(suggestion && { suggestion: cutText(suggestion, 60) }),
    })),
    cause: cause && cutText(withoutValues(cause), maxBytes / 2),
    stack: frames && cutText(frames, maxBytes),
  };
}
