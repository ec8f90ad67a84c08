// Reading the parts of a JSON Schema that say which names, types and fixed values a tool takes.
import { dig, isObject, typeName } from "../fields.ts";

export interface ArgumentSchema {
  $ref?: unknown;
  type?: string | string[];
  const?: unknown;
  enum?: unknown[];
  default?: unknown;
  nullable?: unknown;
  anyOf?: ArgumentSchema[];
  oneOf?: ArgumentSchema[];
  items?: ArgumentSchema;
  properties?: Record<string, ArgumentSchema>;
  required?: string[];
  additionalProperties?: unknown;
}

const PLAIN_KEYWORD =
  /^(?:\$|x-|(?:type|properties|required|additionalProperties|title|description|default|examples|definitions|nullable)$)/;

/** Any keyword that is not followed here, such as `if` or `allOf`, may allow more names. */
export function listsEveryName(schema: ArgumentSchema): boolean {
  return (
    !!schema.properties &&
    !schema.additionalProperties &&
    Object.keys(schema).every((key) => PLAIN_KEYWORD.test(key))
  );
}

export function resolveSchema(schema: ArgumentSchema | undefined, root: unknown): ArgumentSchema {
  const reference = schema?.$ref;
  if (typeof reference !== "string") return schema ?? {};
  const target = reference.startsWith("#") ? dig(root, ...reference.split("/").slice(1)) : undefined;
  return { ...(target as ArgumentSchema), ...schema };
}

export function fixedValues(schema: ArgumentSchema): unknown[] | undefined {
  return schema.const === undefined ? schema.enum : [schema.const];
}

export function fitsSchema(schema: ArgumentSchema, value: unknown): boolean {
  const { type } = schema;
  const actual = typeName(value);
  if (!isObject(value) && fixedValues(schema)?.includes(value) === false) return false;
  if (!type || type === actual) return true;
  return type.includes(actual) || (type.includes("integer") && Number.isInteger(value));
}

export function allowsNull({ type, nullable, anyOf, oneOf }: ArgumentSchema): boolean {
  return nullable === true || !!type?.includes("null") || !!(anyOf ?? oneOf)?.some(allowsNull);
}

/** In a union of objects, a field with a fixed value tells the branches apart. */
export function fitsBranch(schema: ArgumentSchema, value: unknown): boolean {
  const fields = isObject(value) ? Object.entries(schema.properties ?? {}) : [];
  return (
    fitsSchema(schema, value) &&
    fields.every(
      ([name, field]) => field.const === undefined || [field.const, undefined].includes(dig(value, name)),
    )
  );
}

export function describeSchema(reference: ArgumentSchema, root: unknown, nested = false): string {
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
