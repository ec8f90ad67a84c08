// Where a call's arguments depart from its tool's schema. This is no validator: it looks at names, types
// and fixed values, and says nothing where it is unsure.
import type { ParamProblem } from "../log/events.ts";
import { isObject, safely, typeName, type Fields } from "../fields.ts";
import { nearMiss } from "./near-miss.ts";
import {
  allowsNull,
  describeSchema,
  fitsBranch,
  fitsSchema,
  listsEveryName,
  resolveSchema,
  type ArgumentSchema,
} from "./schema.ts";

export interface Mismatch extends ParamProblem {
  /** `omitted` is missing where null is allowed, which is how some schemas say "optional". */
  fault: "missing" | "omitted" | "mistyped" | "undeclared";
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
  // Schemas are written by hand, and a malformed one is no reason to fail a call.
  safely(() => compare(schema as ArgumentSchema, args, "", 0, comparison));
  return comparison.mismatches;
}

export function joinPath(path: string, key: string | number): string {
  if (typeof key === "number") return `${path}[${key}]`;
  return path ? `${path}.${key}` : key;
}

export function keysOf(path: string): string[] {
  return path.match(/[^.[\]]+/g) ?? [];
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
    } else if (listsEveryName(schema) && !required?.includes?.(name)) {
      const names = Object.keys(properties);
      const suggestion = names.find((declared) => value[declared] === undefined && nearMiss(name, declared));
      mismatches.push({
        fault: "undeclared",
        path: joinPath(path, name),
        expected: names.length > 0 ? `one of the names ${names.join(", ")}` : "no parameters",
        received: "an unknown name",
        ...(suggestion !== undefined && { suggestion }),
      });
    }
  }
}
