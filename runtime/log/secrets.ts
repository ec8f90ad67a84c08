// The secrets whose values are known: from variables, the command line, the caller's headers and arguments.
import type { ArgumentValue, Call } from "../call/call.ts";
import { headerOf } from "../failure/responses.ts";
import { dig, isObject, safely } from "../fields.ts";
import { readVariables, refreshed } from "../process/environment.ts";
import { host } from "../process/host.ts";
import { isSecretName, type Secrets } from "./redact.ts";

const SECRET_VARIABLE = /(?:token|_(?:key|pat|auth)|webhook(?:_url)?)(?:s|_?\d+)?$/i;
/** The shell's folders (MYSQL_PWD is a password), and the keys that name a record. */
const HARMLESS_VARIABLE = /^(?:OLD)?PWD$|(?:PARTITION|SORT|CACHE|SPACE|PROJECT)_KEYS?$/i;
/** Too short, a count or a flag: hiding these would garble ordinary text. */
const HARMLESS_VALUE = /^(?:.{0,5}|\d{6,7}|(?:en|dis)abled|password|Bearer)$/;
const FILE_PATH = /^(?:[~.]?\/[\w./ -]+|[A-Z]:\\.*)$/;

const processSecrets = refreshed(() => {
  // `--api-key=abc` and `--api-key abc` count as the variable `__api_key` would.
  const flags = (safely(() => host.process?.argv) ?? []).map((word, index, argv) => {
    const [, name = "", value = argv[index + 1]] = /^(--[^=]+)(?:=(.*))?/.exec(word) ?? ["", "", word];
    return [name.replace(/-/g, "_"), value?.startsWith("-") ? "" : value] as const;
  });
  return [...Object.entries(readVariables()), ...flags].flatMap(([name, value]) => {
    const isSecret = (isSecretName(name) || SECRET_VARIABLE.test(name)) && !HARMLESS_VARIABLE.test(name);
    return secretsIn(value, isSecret);
  });
});

/** This is too slow for every call, and so waits for an error. */
export function secretsOf(call: Call | undefined): Secrets {
  const rules = call?.owner.server?.options.redact ?? [];
  // SDK v1 gives the request's headers, and v2 gives the request.
  const request = dig(call?.handler?.extra, "http") ?? call?.handler?.extra;
  const headers = dig(request, "requestInfo", "headers") ?? dig(request, "req", "headers");
  const credentials = [
    dig(request, "authInfo", "token"),
    headerOf(headers, "authorization"),
    headerOf(headers, "x-api-key"),
  ];
  const found = credentials.flatMap((value) => secretsIn(value, true));
  for (const { value, names } of call ? argumentValues(call) : []) {
    const isSecret = names.some((name) => isSecretName(name, rules));
    found.push(...secretsIn(value, isSecret));
  }

  let isFresh = false;
  const valuesIn = (text: string): string[] => {
    // The call may have stored a new token in a variable, so a long word is worth another look at them.
    const reads = !isFresh && /\S{12}/.test(text);
    isFresh ||= reads;
    return [...processSecrets(reads), ...found.slice(0, 200)].filter((secret) => text.includes(secret));
  };
  return { rules, valuesIn };
}

/** Each string and number in the call's arguments, as they were when this was first asked. */
export function argumentValues({ args, logged }: Call): ArgumentValue[] {
  if (logged.values) return logged.values;
  const values: ArgumentValue[] = [];
  const holders = new Map<unknown, string[]>([[args, []]]);
  // The loop also visits what it adds.
  holders.forEach((path, holder) => {
    for (const [key, value] of Object.entries(isObject(holder) ? holder : {})) {
      // Headers and variables often come as `{ name, value }`.
      const label = key === "value" ? (dig(holder, "name") ?? dig(holder, "key")) : undefined;
      const names =
        Array.isArray(holder) || path.length > 8
          ? path
          : [...path, key, ...(typeof label === "string" ? [label] : [])];
      if (isObject(value) && !holders.has(value)) holders.set(value, names);
      else if (typeof value === "string" || typeof value === "number")
        values.push({ value: `${value}`, names });
    }
  });
  return (logged.values = values);
}

/** A secret and its parts or, of any other text, the password of the URL that it is. */
function secretsIn(value: unknown, isSecret: boolean): string[] {
  if (typeof value !== "string" || !(isSecret || value.includes("@"))) return [];
  const [, start = "", password = ""] =
    /^([\w+:-]{1,32}:\/\/[^\s/:@]{0,64}):(?!\d+\/)(\S{1,256})@/.exec(value) ?? [];
  // In `postgres://app:postgres@db`, hiding the word would garble ordinary text and hide nothing.
  const secret = isSecret ? value.trim().replace(/^Bearer /i, "") : start.includes(password) ? "" : password;
  // A key in base64 can start with a slash too. Its capitals tell it from a path.
  const isPath = FILE_PATH.test(secret) && (secret.includes(".") || secret.split(/[A-Z]/).length <= 6);
  if (isPath || HARMLESS_VALUE.test(secret)) return [];
  return [...quotedForms(secret), ...secret.split(/[, ]/, 20).filter((part) => part.length >= 16)];
}

/** Each form in which an error may quote `text`. */
export function quotedForms(text: string): string[] {
  const encoded = [encodeURIComponent, decodeURIComponent].map(
    (convert) => safely(() => convert(text)) ?? text,
  );
  return Array.from(new Set([text, JSON.stringify(text).slice(1, -1), ...encoded]));
}
