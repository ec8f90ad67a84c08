import fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { sampleArguments } from "../../drill/sample-arguments.ts";
import { checkTools } from "../../drill/schemas.ts";

const problemsOf = (inputSchema) => checkTools([{ name: "t", inputSchema }]).map(({ problem }) => problem);
const holding = (value) => ({ type: "object", properties: { value } });

test.each([
  [undefined, "inputSchema is missing."],
  [{ $schema: "http://json-schema.org/draft-07/schema#" }, 'inputSchema needs type: "object".'],
  [
    holding({ anyOf: [{ type: ["array", "null"] }] }),
    "inputSchema.properties.value.anyOf[0] is an array with no items.",
  ],
  [holding({ type: "text" }), 'inputSchema.properties.value has the unknown type "text".'],
  [
    holding({ type: "string", required: true }),
    "inputSchema.properties.value.required is not a list of names.",
  ],
  [holding("string"), "inputSchema.properties.value is not a schema."],
  [holding({ $ref: "#/$defs/a" }), "inputSchema.properties.value refers to #/$defs/a, which does not exist."],
])("%j is named with its place", (schema, problem) => {
  expect(problemsOf(schema)).toEqual([problem]);
});

test("names must be there and differ, and an output schema describes an object", () => {
  const inputSchema = { type: "object" };
  const tools = [
    { name: "a", inputSchema },
    { name: "a", inputSchema, outputSchema: { type: "array" } },
    { inputSchema },
  ];
  expect(checkTools(tools)).toEqual([
    { tool: "a", problem: "Another tool has the same name." },
    { tool: "a", problem: 'outputSchema needs type: "object".' },
    { tool: "#3", problem: "The tool has no name." },
  ]);
});

const Tree = z.object({
  name: z.string(),
  get children() {
    return z.array(Tree).optional();
  },
});
const LEAVES = [
  ...[z.string(), z.string().min(40), z.string().max(2), z.string().regex(/^[A-Z]{2,5}-\d+$/)],
  ...[z.url(), z.email(), z.uuid(), z.iso.date(), z.iso.datetime(), z.ipv4(), z.string().startsWith("cus_")],
  ...[z.int().min(100), z.number().negative(), z.number().gt(0).lt(1), z.int().min(7).multipleOf(5)],
  ...[z.boolean(), z.enum(["a", "b"]), z.literal(3), z.null(), z.any(), Tree],
];
const names = fc.constantFrom("id", "url", "query", "filePath", "type", "items", "confirm", "startDate");
const shapeOf = (values) =>
  fc.dictionary(names, values, { maxKeys: 4, noNullPrototype: true }).map((shape) => z.strictObject(shape));
const nest = (inner) =>
  fc.oneof(
    inner,
    inner.map((one) => z.array(one).min(2)),
    inner.map((one) => one.nullable()),
    inner.map((one) => z.record(z.string(), one)),
    fc.tuple(inner, inner).map((pair) => z.union(pair)),
    fc.tuple(inner, inner).map((pair) => z.tuple(pair)),
    shapeOf(
      fc.oneof(
        inner,
        inner.map((one) => one.optional()),
      ),
    ),
  );

test("whatever zod describes is a sound schema, and accepts the arguments made from it", () => {
  const property = fc.property(shapeOf(nest(nest(fc.constantFrom(...LEAVES)))), (type) => {
    const schema = z.toJSONSchema(type);
    expect(problemsOf(schema)).toEqual([]);
    for (const sample of sampleArguments(schema, "/tmp/sample.txt")) type.parse(sample);
  });
  fc.assert(property, { seed: 15, numRuns: 80 });
});

test("no JSON makes either of them throw", () => {
  const keywords = fc.constantFrom(
    "type",
    "properties",
    "items",
    "required",
    "$ref",
    "enum",
    "anyOf",
    "allOf",
    "pattern",
    "minItems",
    "minLength",
    "multipleOf",
  );
  const values = fc.oneof(
    fc.jsonValue({ maxDepth: 2 }),
    fc.constantFrom("object", "array", "string", "integer", "#", "#/%"),
  );
  const property = fc.property(fc.dictionary(keywords, values), (value) => {
    for (const schema of [value, holding(value)]) {
      expect(problemsOf(schema)).toBeInstanceOf(Array);
      expect(sampleArguments(schema, "")[0]).toBeTypeOf("object");
    }
  });
  fc.assert(property, { seed: 15, numRuns: 500 });
});
