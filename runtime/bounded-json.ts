// Any value as redacted JSON of a bounded size, in time that does not depend on the value's own size.
import { isObject, type Fields } from "./fields.ts";
import { exceedsBytes } from "./host.ts";
import { isSecretKey, REDACTED, redactStart, type Secrets } from "./redact.ts";

interface Allowance {
  readonly secrets: Secrets;
  readonly stringLength: number;
  /** Characters, for all that is still to be copied. */
  left: number;
}

const MAX_LOGGED_DEPTH = 8;
const ASSURED_FIELDS = 8;
const MAX_SECRET_DEPTH = 3;
const MIN_SECRET_LENGTH = 4;
const MAX_FOUND_SECRETS = 50;
export const CUT = "…";

export function boundedJson(value: unknown, maxBytes: number, secrets: Secrets): string {
  try {
    // Escapes and other scripts take several bytes a character, so it may take a few tries to fit.
    for (let length = Math.floor(maxBytes * 0.75); length >= 8; length >>= 1) {
      const json = JSON.stringify(boundedCopy(value, 0, { secrets, stringLength: length, left: length * 2 }));
      if (!exceedsBytes(json, maxBytes)) return json;
    }
  } catch {
    // A getter or a proxy threw, or there was no value.
  }
  return `"${CUT}"`;
}

function boundedCopy(value: unknown, depth: number, allowance: Allowance): unknown {
  allowance.left -= 4;
  if (typeof value === "string") {
    const text = redactStart(value, allowance.stringLength, allowance.secrets);
    allowance.left -= text.length;
    return text;
  }
  if (typeof value === "bigint") return `${value}`;
  if (!isObject(value)) return typeof value === "function" ? undefined : value;
  if (depth >= MAX_LOGGED_DEPTH) return CUT;
  if (value instanceof Date) return value;

  if (Array.isArray(value)) {
    const items: unknown[] = [];
    while (items.length < value.length && allowance.left > 0) {
      items.push(boundedCopy(value[items.length], depth + 1, allowance));
    }
    if (items.length < value.length) items.push(`${CUT}${value.length - items.length} more`);
    return items;
  }

  const copy: Record<string, unknown> = {};
  // One long field must not crowd out its few siblings, such as an error's stack.
  let assured = depth === 0 ? ASSURED_FIELDS : 0;
  for (const key in value) {
    if (assured-- <= 0 && allowance.left <= 0) return { ...copy, [CUT]: CUT };
    const item = value[key];
    if (item === undefined) continue;
    const name = boundedCopy(key, depth, allowance) as string;
    const hidden = holdsSecret(value, key, allowance.secrets);
    copy[name] = hidden ? REDACTED : boundedCopy(item, depth + 1, allowance);
    if (hidden) rememberSecrets(item, allowance.secrets);
  }
  return copy;
}

export function holdsSecret(holder: Fields, key: string, secrets: Secrets): boolean {
  if (typeof holder[key] === "boolean" || holder[key] === null) return false;
  // Headers and variables often come as `{ name, value }`.
  const label = key === "value" ? (holder["name"] ?? holder["key"]) : undefined;
  return isSecretKey(key, secrets) || (typeof label === "string" && isSecretKey(label.slice(-200), secrets));
}

/** Hides the text in `value` wherever else this call mentions it. */
export function rememberSecrets(value: unknown, secrets: Secrets, depth = 0): void {
  if (isObject(value) && depth < MAX_SECRET_DEPTH) {
    for (const item of Object.values(value).slice(0, 20)) rememberSecrets(item, secrets, depth + 1);
  }
  if (typeof value !== "string" && typeof value !== "number") return;
  // Of "Bearer abc", an error may quote only the token.
  const text = `${value}`.replace(/^Bearer /i, "");
  if (text.length < MIN_SECRET_LENGTH || secrets.found?.includes(text)) return;
  const found = (secrets.found ??= []);
  if (found.length < MAX_FOUND_SECRETS) found.push(text);
  // The longest first, in case one holds another.
  found.sort((a, b) => b.length - a.length);
}

/** As `boundedJson`, and a secret argument is hidden also where an earlier one repeats it. */
export function argumentsJson(args: unknown, secrets: Secrets): string {
  const json = boundedJson(args, 1024, secrets);
  return secrets.found ? boundedJson(args, 1024, secrets) : json;
}
