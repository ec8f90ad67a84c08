// Where a call's arguments depart from its tool's schema. This is no validator: it looks at names, types
// and fixed values, and says nothing where it is unsure.
import type { ParamProblem } from "./events.ts";
import { dig, isObject, typeName, type Fields } from "./fields.ts";
import { nearMiss } from "./near-miss.ts";

export interface Mismatch extends ParamProblem {
  /** `omitted` is missing where null is allowed, which is how some schemas say "optional". */
  fault: "missing" | "omitted" | "mistyped" | "undeclared";
}

interface ArgumentSchema {
  $ref?: unknown;
  type?: string | string[];
  const?: unknown;
  enum?: unknown[];
  default?: unknown;
  nullable?: unknown;
  anyOf?: ArgumentSchema[];
  oneOf?: ArgumentSchema[];
  allOf?: unknown;
  items?: ArgumentSchema;
  properties?: Record<string, ArgumentSchema>;
  required?: string[];
  additionalProperties?: unknown;
  patternProperties?: unknown;
}

interface Comparison {
  readonly root: unknown;
  readonly mismatches: Mismatch[];
}

const MAX_MISMATCHES = 20;
const MAX_SCHEMA_DEPTH = 16;
const MAX_QUOTED_LENGTH = 40;

export function findMismatches(schema: unknown, args: unknown): Mismatch[] {
  const comparison: Comparison = { root: schema, mismatches: [] };
  try {
    compare(schema as ArgumentSchema, args, "", 0, comparison);
  } catch {
    // Schemas are written by hand, and a malformed one is no reason to fail a call.
  }
  return comparison.mismatches;
}

function joinPath(path: string, key: string | number): string {
  if (typeof key === "number") return `${path}[${key}]`;
  return path ? `${path}.${key}` : key;
}

export function pathOf(keys: (string | number)[]): string {
  return keys.reduce<string>(joinPath, "");
}

export function keysOf(path: string): (string | number)[] {
  return (path.match(/[^.[\]]+/g) ?? []).map((key) => (/^\d+$/.test(key) ? Number(key) : key));
}

/** Long text is never quoted in part, because a cut secret can no longer be recognised. */
export function describeValue(value: unknown): string {
  if (value === undefined) return "nothing";
  if (value === null || isObject(value)) return typeName(value);
  if (typeof value !== "string") return `${typeof value} ${String(value)}`;
  return value.length > MAX_QUOTED_LENGTH ? `string of ${value.length} characters` : `string "${value}"`;
}

function compare(
  reference: ArgumentSchema | undefined,
  value: unknown,
  path: string,
  depth: number,
  comparison: Comparison,
): void {
  const { root, mismatches } = comparison;
  const schema = resolveSchema(reference, root);
  if (depth > MAX_SCHEMA_DEPTH || mismatches.length >= MAX_MISMATCHES) return;

  const branches = (schema.anyOf ?? schema.oneOf)?.filter((branch) =>
    fitsBranch(resolveSchema(branch, root), value),
  );
  if (!fitsSchema(schema, value) || branches?.length === 0) {
    mismatches.push({
      fault: "mistyped",
      path,
      expected: describeSchema(schema, root),
      received: describeValue(value),
    });
  } else if (Array.isArray(value) && schema.items) {
    value.forEach((item, index) => compare(schema.items, item, joinPath(path, index), depth + 1, comparison));
  } else if (isObject(value) && (schema.properties || schema.required)) {
    compareFields(schema, value, path, depth + 1, comparison);
  } else if (branches?.length === 1) {
    compare(branches[0], value, path, depth + 1, comparison);
  }
}

function compareFields(
  schema: ArgumentSchema,
  value: Fields,
  path: string,
  depth: number,
  comparison: Comparison,
): void {
  const { root, mismatches } = comparison;
  const { properties = {}, required } = schema;
  const open =
    schema.patternProperties ?? schema.additionalProperties ?? schema.allOf ?? schema.anyOf ?? schema.oneOf;

  for (const name of Array.isArray(required) ? required : []) {
    if (value[name] !== undefined) continue;
    const property = resolveSchema(properties[name], root);
    // zod 4 lists a field with a default as required.
    if (property.default !== undefined) continue;
    mismatches.push({
      fault: allowsNull(property) ? "omitted" : "missing",
      path: joinPath(path, name),
      expected: describeSchema(property, root),
      received: "nothing",
    });
  }
  for (const name in value) {
    if (mismatches.length >= MAX_MISMATCHES) return;
    if (Object.prototype.hasOwnProperty.call(properties, name)) {
      if (value[name] !== undefined)
        compare(properties[name], value[name], joinPath(path, name), depth, comparison);
    } else if (!open && schema.properties && !required?.includes?.(name)) {
      const names = Object.keys(properties);
      const suggestion = names.find((declared) => value[declared] === undefined && nearMiss(name, declared));
      mismatches.push({
        fault: "undeclared",
        path: joinPath(path, name),
        expected:
          names.length > 0
            ? `a parameter named ${names.join(", ").replace(/, (?=[^,]*$)/, " or ")}`
            : "no parameters",
        received: "an unknown name",
        ...(suggestion !== undefined && { suggestion }),
      });
    }
  }
}

function resolveSchema(schema: ArgumentSchema | undefined, root: unknown): ArgumentSchema {
  const reference = schema?.$ref;
  if (typeof reference !== "string") return schema ?? {};
  const target = reference.startsWith("#") ? dig(root, ...reference.split("/").slice(1)) : undefined;
  return { ...(target as ArgumentSchema), ...schema };
}

function fixedValues(schema: ArgumentSchema): unknown[] | undefined {
  return schema.const === undefined ? schema.enum : [schema.const];
}

function fitsSchema(schema: ArgumentSchema, value: unknown): boolean {
  const { type } = schema;
  const actual = typeName(value);
  if (!isObject(value) && fixedValues(schema)?.includes(value) === false) return false;
  if (!type || type === actual) return true;
  return type.includes(actual) || (type.includes("integer") && Number.isInteger(value));
}

function allowsNull({ type, nullable, anyOf, oneOf }: ArgumentSchema): boolean {
  return nullable === true || !!type?.includes("null") || !!(anyOf ?? oneOf)?.some(allowsNull);
}

/** In a union of objects, a field with a fixed value tells the branches apart. */
function fitsBranch(schema: ArgumentSchema, value: unknown): boolean {
  const fields = isObject(value) ? Object.entries(schema.properties ?? {}) : [];
  return (
    fitsSchema(schema, value) &&
    fields.every(
      ([name, field]) => field.const === undefined || [field.const, undefined].includes(dig(value, name)),
    )
  );
}

function describeSchema(reference: ArgumentSchema, root: unknown, nested = false): string {
  const schema = resolveSchema(reference, root);
  const values = fixedValues(schema)?.map((value) => JSON.stringify(value));
  if (values) return `${values.length > 1 ? "one of " : ""}${values.join(", ")}`;
  const branches = nested ? undefined : (schema.anyOf ?? schema.oneOf);
  if (branches) return branches.map((branch) => describeSchema(branch, root, true)).join(" or ");
  if (schema.items?.type) return `array of ${describeSchema(schema.items, root, true)}`;

  const type = [schema.type ?? "a value"].flat().join(" or ");
  if (!Array.isArray(schema.required) || schema.required.length === 0) return type;
  const fields = schema.required.map((name) => {
    const tag = schema.properties?.[name]?.const;
    return tag === undefined ? name : `${name} ${JSON.stringify(tag)}`;
  });
  return `${type} with ${fields.join(", ")}`;
}
