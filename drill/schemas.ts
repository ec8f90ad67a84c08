// What is wrong with a tool list. One of these faults can make a host drop every tool of the server.

export type Schema = Record<string, unknown>;

export interface SchemaProblem {
  readonly tool: string;
  readonly problem: string;
}

const TYPES = new Set<unknown>(["object", "array", "string", "number", "integer", "boolean", "null"]);
const MAPS_OF_SCHEMAS = ["properties", "patternProperties", "$defs", "definitions"];
const HOLDS_SCHEMAS = ["items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf"];

export function isSchema(value: unknown): value is Schema {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Nothing for a reference that is not a pointer into the same schema. */
export function resolveReference(reference: string, root: Schema): unknown {
  if (!/^#(?:\/|$)/.test(reference)) return undefined;
  const keys = reference.split("/").slice(1);
  return keys.reduce<unknown>((value, escaped) => {
    const key = unescape(escaped).replaceAll("~1", "/").replaceAll("~0", "~");
    return (value as Schema | undefined)?.[key];
  }, root);
}

export function checkTools(tools: readonly unknown[]): SchemaProblem[] {
  const names = new Set<unknown>();
  return tools.flatMap((entry, index) => {
    const { name, inputSchema, outputSchema } = isSchema(entry) ? entry : ({} as Schema);
    const hasName = typeof name === "string" && name !== "";
    const problems = [
      ...(hasName ? [] : ["The tool has no name."]),
      ...(hasName && names.has(name) ? ["Another tool has the same name."] : []),
      ...problemsOfRoot(inputSchema, "inputSchema"),
      ...(outputSchema === undefined ? [] : problemsOfRoot(outputSchema, "outputSchema")),
    ];
    names.add(name);
    return problems.map((problem) => ({ tool: hasName ? name : `#${index + 1}`, problem }));
  });
}

function* problemsOfRoot(root: unknown, place: string): Generator<string> {
  if (!isSchema(root)) return yield `${place} is ${root === undefined ? "missing" : "not an object"}.`;
  if (root.type !== "object") yield `${place} needs type: "object".`;
  yield* problemsOf(root, place, root);
}

function* problemsOf(schema: unknown, place: string, root: Schema): Generator<string> {
  if (typeof schema === "boolean") return;
  if (!isSchema(schema)) return yield `${place} is not a schema.`;
  const { type, required, $ref } = schema;
  const types = type === undefined ? [] : [type].flat();
  for (const one of types) if (!TYPES.has(one)) yield `${place} has the unknown type ${JSON.stringify(one)}.`;
  // Hosts hand the input schema to a model's API, and some of those refuse such an array.
  if (
    types.includes("array") &&
    !("items" in schema || "prefixItems" in schema) &&
    place.startsWith("input")
  ) {
    yield `${place} is an array with no items.`;
  }
  if (
    required !== undefined &&
    !(Array.isArray(required) && required.every((name) => typeof name === "string"))
  ) {
    yield `${place}.required is not a list of names.`;
  }
  if (typeof $ref === "string" && $ref.startsWith("#/") && resolveReference($ref, root) === undefined) {
    yield `${place} refers to ${$ref}, which does not exist.`;
  }
  for (const keyword of MAPS_OF_SCHEMAS) {
    const map = schema[keyword];
    if (map !== undefined && !isSchema(map)) yield `${place}.${keyword} is not an object.`;
    for (const [name, child] of Object.entries(isSchema(map) ? map : {})) {
      yield* problemsOf(child, `${place}.${keyword}.${name}`, root);
    }
  }
  for (const keyword of HOLDS_SCHEMAS) {
    const held = schema[keyword];
    if (Array.isArray(held)) {
      for (const [index, child] of held.entries())
        yield* problemsOf(child, `${place}.${keyword}[${index}]`, root);
    } else if (held !== undefined) yield* problemsOf(held, `${place}.${keyword}`, root);
  }
}
