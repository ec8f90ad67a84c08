// Arguments that a tool's schema accepts, and that its handler is likely to take for real.
import RandExp from "randexp";
import { isSchema, resolveReference, type Schema } from "./schemas.ts";

/** Only what is required; everything; or everything, with other values that the descriptions suggest. */
type Style = "required" | "optional" | "examples";

const MAX_SINGLES = 6;
const MAX_DEPTH = 8;
/** Deeper than this, only required properties are filled, so that a recursive schema stays small. */
const OPTIONAL_DEPTH = 2;
const MAX_LENGTH = 10_000;
const DATE_TIME = "2025-01-15T10:00:00Z";
const UUID = "3f2b8c1e-4a5d-4e6f-8a7b-9c0d1e2f3a4b";
const URL_TEXT = "https://drill.example.com/sample";

const BY_FORMAT: Partial<Record<string, string>> = {
  ...{ "date-time": DATE_TIME, date: "2025-01-15", time: "10:00:00Z", duration: "PT1H", uuid: UUID },
  ...{ uri: URL_TEXT, url: URL_TEXT, email: "drill@example.com", hostname: "drill.example.com" },
  ...{ ipv4: "192.0.2.1", ipv6: "2001:db8::1", byte: "ZHJpbGw=" },
};

/** Matched against a name in snake case. */
const BY_NAME: readonly [RegExp, string][] = [
  [/(?:^|_)(?:url|uri|link|endpoint|website|href)s?$/, URL_TEXT],
  [/email|^(?:recipient|cc|bcc)s?$/, "drill@example.com"],
  [/uuid|guid/, UUID],
  [/(?:^|_)(?:date|day)$/, "2025-01-15"],
  [/(?:time|timestamp|_at|^since|^until)$/, DATE_TIME],
  [/(?:^|_)(?:sql|statement)(?:_|$)/, "SELECT 1"],
  [/(?:^|_)(?:i?id|number|num|count|limit)s?$/, "12345"],
  [/(?:^|_)(?:host|hostname|domain)$/, "drill.example.com"],
  [/(?:^|_)ip(?:_|$)/, "192.0.2.1"],
  [/json/, "{}"],
  [/phone/, "+15555550100"],
];

interface Context {
  readonly root: Schema;
  readonly style: Style;
  /** A file that exists, for a tool that reads one before it sends it. */
  readonly file: string;
}

/** Different sets of arguments, the plainest first, to try until the tool gets as far as a dependency. */
export function sampleArguments(schema: unknown, file: string): Schema[] {
  const root = isSchema(schema) ? schema : {};
  const inStyle = (style: Style): Schema => sampleObject(flatten(root, root), 0, { root, style, file });
  const [required, optional] = [inStyle("required"), inStyle("optional")];
  // For a tool that wants exactly one of its optional arguments.
  const singles = Object.entries(optional)
    .filter(([name]) => !Object.hasOwn(required, name))
    .slice(0, MAX_SINGLES)
    .map(([name, value]) => ({ ...required, [name]: value }));
  const all = [required, optional, inStyle("examples"), ...singles];
  return [...new Map(all.map((one) => [JSON.stringify(one), one])).values()];
}

function sample(given: unknown, name: string, depth: number, context: Context): unknown {
  if (depth > MAX_DEPTH) return null;
  const schema = flatten(given, context.root);
  if ("const" in schema) return schema.const;
  if (Array.isArray(schema.enum))
    return schema.enum[context.style === "examples" ? schema.enum.length - 1 : 0];
  if (Array.isArray(schema.examples) && schema.examples.length > 0) return schema.examples[0];
  const type =
    [schema.type].flat().find((one) => one !== "null") ?? (schema.properties ? "object" : schema.type);
  if (type === "boolean") return sampleBoolean(schema, name, context);
  if (![undefined, null, ""].includes(schema.default as string)) return schema.default;
  if (type === "null") return null;
  if (type === "object") return sampleObject(schema, depth, context);
  if (type === "array") return sampleArray(schema, name, depth, context);
  return type === "number" || type === "integer"
    ? sampleNumber(schema, name)
    : sampleString(schema, name, context);
}

/** Follows a reference, takes the first of several choices, and merges what must all hold. */
function flatten(schema: unknown, root: Schema, depth = 0): Schema {
  if (!isSchema(schema) || depth > MAX_DEPTH) return {};
  const { $ref, allOf, anyOf, oneOf, ...own } = schema;
  const choice = [anyOf, oneOf].flat().find((one) => isSchema(one) && one.type !== "null" && !one.not);
  const parts = [typeof $ref === "string" && resolveReference($ref, root), choice, allOf]
    .flat()
    .filter(isSchema);
  return parts
    .map((part) => flatten(part, root, depth + 1))
    .reduce((all, part) => {
      const properties = (part.properties ?? all.properties) && {
        ...(part.properties as object),
        ...(all.properties as object),
      };
      return { ...part, ...all, properties, required: [part.required ?? [], all.required ?? []].flat() };
    }, own);
}

/** A tool sends no request while `dryRun` is on or `confirm` is off. */
function sampleBoolean(schema: Schema, name: string, { style }: Context): boolean {
  if (/dry|preview/i.test(name)) return false;
  return (
    /confirm|force|approve|acknowledge|execute/i.test(name) || style === "examples" || schema.default === true
  );
}

function sampleObject(schema: Schema, depth: number, context: Context): Schema {
  const properties = isSchema(schema.properties) ? schema.properties : {};
  const required = Array.isArray(schema.required) ? schema.required.map(String) : [];
  const fillsAll = context.style !== "required" && depth <= OPTIONAL_DEPTH;
  const names = new Set([...required, ...(fillsAll ? Object.keys(properties) : [])]);
  const entries = Array.from(names, (name) => [name, sample(properties[name], name, depth + 1, context)]);
  if (fillsAll && depth > 0 && names.size === 0 && schema.additionalProperties !== false) {
    entries.push(["name", sample(schema.additionalProperties, "name", depth + 1, context)]);
  }
  return Object.fromEntries(entries);
}

function sampleArray(schema: Schema, name: string, depth: number, context: Context): unknown[] {
  const tuple = [schema.prefixItems, schema.items].find(Array.isArray);
  if (tuple) return tuple.map((item) => sample(item, name, depth + 1, context));
  const wanted = Math.max(numberOr(schema.minItems, 0), depth < MAX_DEPTH / 2 ? 1 : 0);
  const length = Math.min(wanted, numberOr(schema.maxItems, MAX_LENGTH));
  return Array<unknown>(Math.max(0, Math.floor(length))).fill(sample(schema.items, name, depth + 1, context));
}

function sampleNumber(schema: Schema, name: string): number {
  const above = numberOr(schema.exclusiveMinimum, -Infinity);
  const below = numberOr(schema.exclusiveMaximum, Infinity);
  const low = Math.max(numberOr(schema.minimum, -Infinity), above);
  const high = Math.min(numberOr(schema.maximum, Infinity), below);
  const step = numberOr(schema.multipleOf, 1);
  const wanted = Math.ceil(Math.min(Math.max(/year/i.test(name) ? 2025 : 1, low), high) / step) * step;
  const fits = (value: number): boolean =>
    value >= low && value <= high && value !== above && value !== below;
  return [wanted, wanted + step, wanted - step].find(fits) ?? (low + high) / 2;
}

function sampleString(schema: Schema, name: string, { style, file }: Context): string {
  const words = name.replace(/(?<=[a-z])(?=[A-Z])|-/g, "_").toLowerCase();
  const description = String(schema.description ?? "");
  const example =
    /(?:e\.g\.|example|such as|like|format)[^"'`]{0,12}["'`]([^"'`]+)["'`]|e\.g\.,? ([^\s,)]+)/i.exec(
      description,
    );
  const [min, max] = [
    Math.min(numberOr(schema.minLength, 0), MAX_LENGTH),
    numberOr(schema.maxLength, Infinity),
  ];
  const candidates = [
    BY_FORMAT[String(schema.format)],
    style === "examples" && (example?.[1] ?? example?.[2] ?? (/id$/.test(words) && UUID)),
    style === "optional" && /(?:^|_)(?:file|path|filepath|filename)s?$/.test(words) && file,
    style === "examples" && /^repo/.test(words) && "drill/sample",
    /^query$/.test(words) && (/\bsql\b|select/i.test(description) || style === "examples") && "SELECT 1",
    BY_NAME.find(([pattern]) => pattern.test(words))?.[1],
    "sample",
  ].flatMap((text) => (text ? [text.padEnd(min, "1").slice(0, max)] : []));
  return matchPattern(schema.pattern, candidates, min, max) ?? candidates[0] ?? "";
}

function matchPattern(source: unknown, candidates: string[], min: number, max: number): string | undefined {
  if (typeof source !== "string") return undefined;
  try {
    const pattern = new RegExp(source);
    const generator = Object.assign(new RandExp(pattern), { max: Math.max(min, 3) });
    let turn = 0;
    generator.randInt = (from, to) => from + (++turn % (to - from + 1));
    const generated = Array.from({ length: 20 }, () => generator.gen());
    return [...candidates, ...generated].find(
      (text) => text.length >= Math.max(min, 1) && text.length <= max && pattern.test(text),
    );
  } catch {
    // The pattern is in another language's dialect.
    return undefined;
  }
}

function numberOr(value: unknown, fallback: number): number {
  return typeof value === "number" ? value : fallback;
}
