// A call's arguments in the log. No list of patterns can tell what is private, so values are left out.
import { fixedValues, resolveSchema, type ArgumentSchema } from "../arguments/schema.ts";
import { optionOf, type Call } from "../call/call.ts";
import { dig, isObject, safely, type Fields } from "../fields.ts";
import { operatorSettings } from "../process/environment.ts";
import { byteLength } from "../process/host.ts";
import { isSecretName, REDACTED, redactText } from "./redact.ts";
import { secretsOf } from "./secrets.ts";

const MAX_ARGUMENT_BYTES = 1200;

export function logsRawArguments(call: Call): boolean {
  return (optionOf(call, "logArgs") ?? operatorSettings().logArgs) === "raw";
}

/** The log's `args`. Taken once, before the handler can change them. */
export function loggedArguments(call: Call): unknown {
  return (call.logged.args ??= safely(() => shapeOfArguments(call)) ?? "…");
}

function shapeOfArguments(call: Call): unknown {
  const root = call.definition?.inputSchema as ArgumentSchema | undefined;
  const raw = logsRawArguments(call) && secretsOf(call);
  let bytesLeft = MAX_ARGUMENT_BYTES;
  const spend = (text: string): string => {
    bytesLeft -= (/^[\w<:>]*$/.test(text) ? text.length : byteLength(JSON.stringify(text))) + 4;
    return text;
  };

  function shapeOf(value: unknown, reference: ArgumentSchema | undefined, depth: number): unknown {
    const schema = resolveSchema(reference, root);
    bytesLeft -= 8;
    if (!isObject(value)) {
      if (raw && typeof value === "string")
        return spend(cutText(redactText(value, raw), Math.min(bytesLeft, 800)));
      const isListed = [schema, ...(schema.anyOf ?? [])].some((branch) =>
        fixedValues(branch)?.includes(value),
      );
      if (typeof value === "string")
        return spend(isListed ? cutText(value, 100) : `<string:${value.length}>`);
      return typeof value !== "number" || raw || isListed || isSmallCount(value) ? value : "<number>";
    }
    if (depth > 6) return "…";
    if (Array.isArray(value)) {
      const items: unknown[] = [];
      while (items.length < Math.min(value.length, raw ? Infinity : 3) && bytesLeft > 0)
        items.push(shapeOf(value[items.length], schema.items, depth + 1));
      return items.length < value.length ? [...items, spend(`…${value.length - items.length} more`)] : items;
    }
    const fields: Fields = {};
    for (const key in value) {
      if (bytesLeft <= 0) return { ...fields, "…": "…" };
      const name = spend(loggedName(call, key, dig(schema.properties, key) !== undefined));
      const isHidden = raw && typeof value[key] !== "boolean" && isSecretName(key, raw.rules);
      fields[name] = isHidden ? REDACTED : shapeOf(value[key], schema.properties?.[key], depth + 1);
    }
    return fields;
  }
  return shapeOf(call.args, root, 0);
}

/** A name that the server declares is no secret. Any other is the client's own text. */
export function loggedName(call: Call, name: string, isDeclared: boolean): string {
  if (/^[\w.-]{1,64}$/.test(name) && (isDeclared || /^[a-z_]{1,15}$/i.test(name))) return name;
  return cutText(
    redactText(name, { rules: call.owner.server?.options.redact ?? [], valuesIn: () => [] }),
    100,
  );
}

export function isSmallCount(value: number): boolean {
  return Number.isInteger(value) && Math.abs(value) <= 100;
}

/** The start of `text`, in at most `maxBytes` of JSON. */
export function cutText(text: string, maxBytes: number): string {
  let start = text.slice(0, Math.max(0, maxBytes));
  while (start && start.length * 6 > maxBytes && byteLength(JSON.stringify(start)) > maxBytes + 2)
    start = start.slice(0, start.length * 0.75);
  return start === text ? text : `${start}…`;
}
