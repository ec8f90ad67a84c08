import { describe, expect, test, vi } from "vitest";
import { z as z4 } from "zod";
import { z as z3 } from "zod3";
import { harden, InvalidArgumentError } from "../../runtime/index.ts";
import { nearMiss } from "../../runtime/arguments/near-miss.ts";
import { captureLog, serveDispatcher, serveTool, text, throwing } from "./in-memory.js";

const ok = () => text("ok");
const objectOf = (properties, required = [], rest = {}) => ({
  type: "object",
  properties,
  required,
  ...rest,
});
const toolOf = (inputSchema) => [{ name: "tool", inputSchema }];
const ORDER = objectOf({ id: { type: "integer" }, limit: { type: "number" } }, ["id"]);

describe.each([
  ["zod 3", z3],
  ["zod 4", z4],
])("%s", (_name, z) => {
  const inputSchema = {
    path: z.string().min(3),
    sort: z.enum(["name", "size"]).optional(),
    key: z.union([z.string(), z.number()]).optional(),
    count: z.coerce.number().default(1),
    edits: z.array(z.object({ oldText: z.string(), dryRun: z.boolean().optional() })).optional(),
  };

  test.each([
    [{}, "`path`: expected string, got nothing."],
    [{ path: 7, count: "5" }, "`path`: expected string, got number 7."],
    [{ path: "a" }, /3 char.*\n.*\n- `path`: expected a valid value, got string "a"/],
    [{ path: "abc", sort: "date" }, '`sort`: expected one of "name", "size", got string "date".'],
    [{ path: "abc", key: true }, "`key`: expected string or number, got boolean true."],
    [{ path: "abc", edits: [{ oldText: "a" }, {}] }, "`edits[1].oldText`: expected string, got nothing."],
    [
      { path: "abc", edits: [{ oldText: "a", dry_run: true }] },
      /`edits\[0\].dry_run`.*Did you mean `dryRun`/,
    ],
    [{ path: "abc", cuont: 5 }, "Did you mean `count`?"],
  ])("an McpServer explains %j, and nothing else", async (args, explanation) => {
    const handler = vi.fn(ok);
    const { text, line } = await (await serveTool(handler, { config: { inputSchema } })).call(args);
    expect(text).toMatch(explanation);
    expect(line).toMatchObject({
      attempts: 0,
      error: { kind: "invalid_argument", params: [expect.anything()] },
    });
    expect(handler).not.toHaveBeenCalled();
  });

  test("a handler's own parse of its arguments is blamed on them", async () => {
    const schema = z.object({ id: z.number().int(), limit: z.number().max(50).optional() });
    const { call } = await serveDispatcher(toolOf(ORDER), (args) => schema.parse(args));
    expect((await call({ id: "7" })).text).toMatch(
      /^Validation failed\. id: .*\nInvalid arguments:\n- `id`: expected integer, got string "7"\.$/,
    );
    expect((await call({ id: 1.5 })).text).toContain("`id`: expected integer, got number 1.5.");
    expect((await call({ id: 7, limit: 99 })).text).toMatch(/`limit`: .*50.*got number 99/);
  });

  test.each([[{}], [{ id: "7", total: 1 }], [{ id: 7, total: 1, limit: null }]])(
    "its parse of the upstream reply %j is not",
    async (reply) => {
      const schema = z.object({ id: z.number(), total: z.number(), limit: z.number().optional() });
      const { call } = await serveDispatcher(toolOf(ORDER), () => schema.parse(reply));
      const { text, line } = await call({ id: 7 });
      expect([line.error.kind, text]).toEqual(["internal", expect.not.stringContaining("Invalid arguments")]);
    },
  );

  test("nor are the arguments cleared when it parses a part of them, or what one action needs", async () => {
    const tools = toolOf(objectOf({ action: {}, title: { type: "string" }, data: { type: "object" } }));
    const schema = z.object({ title: z.string() });
    const { call } = await serveDispatcher(tools, (args) => schema.parse(args.data ?? args));
    for (const args of [{ action: "create" }, { data: { title: 7 } }]) {
      expect((await call(args)).text).toMatch(/^Validation failed\. title: /);
    }
  });

  test("without a schema to go by, the issues are given and nobody is blamed", async () => {
    const events = captureLog();
    const reply = await harden("tool", (args) => z.object({ id: z.number() }).parse(args))({});
    expect(reply.content[0].text).toMatch(/^Validation failed\. id: /);
    expect(events()).toMatchObject([{ error: { kind: "rejected" } }]);
  });
});

test("a spelling that the schema renames on purpose is accepted", async () => {
  const rename = ({ file_path, ...rest }) => ({ filePath: file_path, ...rest });
  const inputSchema = z4
    .object({ filePath: z4.string().optional(), file_path: z4.string().optional() })
    .transform(rename);
  const { call } = await serveTool(({ filePath }) => text(filePath), { config: { inputSchema } });
  expect((await call({ file_path: "a.txt" })).text).toBe("a.txt");
});

test("so is a renamed list, at any depth", async () => {
  const rename = ({ file_paths, ...rest }) => ({ filePaths: file_paths, ...rest });
  const inputSchema = {
    job: z4.preprocess(rename, z4.object({ filePaths: z4.array(z4.string()).optional() })),
  };
  const { call } = await serveTool(({ job }) => text(job.filePaths[0]), { config: { inputSchema } });
  expect((await call({ job: { file_paths: ["a.txt"] } })).text).toBe("a.txt");
});

test("an argument that is not JSON is named, and an upstream reply that is not is still a bug", async () => {
  const { call } = await serveDispatcher(
    [],
    ({ filter }) => JSON.parse(filter) && JSON.parse("404 page not found"),
  );
  expect((await call({ table: "orders", filter: "{a:1}" })).text).toBe(
    'Invalid arguments:\n- `filter`: expected valid JSON, got string "{a:1}".',
  );
  expect((await call({ since: "2026-01-01", filter: "{}" })).line.error.kind).toBe("internal");
});

describe("a low-level server", () => {
  test.each([
    ["a type that its handler copes with", ORDER, { id: "7" }],
    ["an unrelated name", ORDER, { id: 7, verbose: true }],
    ["a near miss beside the real name", ORDER, { id: 7, limit: 1, limt: 1 }],
    ["a near miss where any name is allowed", { ...ORDER, additionalProperties: true }, { id: 7, limt: 1 }],
    ["a required field that has a default", objectOf({ page: { default: 1 } }, ["page"]), {}],
    ["a required field that may be null", objectOf({ page: { type: ["number", "null"] } }, ["page"]), {}],
    ["the same as a union", objectOf({ page: { anyOf: [ORDER, { type: "null" }] } }, ["page"]), {}],
    [
      "a near miss that a pattern allows",
      { ...ORDER, patternProperties: { "^limit\\d$": {} }, additionalProperties: false },
      { id: 7, limit2: 1 },
    ],
    ...["if", "dependentSchemas", "unevaluatedProperties", "allOf", "laterKeyword"].map((keyword) => [
      `a near miss where ${keyword} may allow it`,
      { ...ORDER, [keyword]: {} },
      { id: 7, limits: 1 },
    ]),
    ["a missing nested field", objectOf({ order: ORDER }), { order: {} }],
    ["a malformed schema", { type: "object", properties: { id: { anyOf: 3 } }, required: true }, { id: 7 }],
    ["a schema that refers to itself", objectOf({ id: { anyOf: [{ $ref: "#/properties/id" }] } }), { id: 7 }],
  ])("runs despite %s", async (_case, schema, args) => {
    expect((await (await serveDispatcher(toolOf(schema), ok)).call(args)).text).toBe("ok");
  });

  test("explains wrong types after a failure, through references and unions", async () => {
    const shape = (kind, field) =>
      objectOf({ kind: { const: kind }, [field]: { $ref: "#/$defs/size" } }, ["kind"]);
    const schema = objectOf({ shape: { oneOf: [shape("dot", "radius"), shape("box", "width")] } }, [], {
      $defs: { size: { type: "number" } },
    });
    const { call } = await serveDispatcher(toolOf(schema), throwing(new Error("Cannot draw that")));
    expect((await call({ shape: { kind: "box", width: "3" } })).text).toBe(
      'Cannot draw that\nInvalid arguments:\n- `shape.width`: expected number, got string "3".',
    );
    expect((await call({ shape: { kind: "arc" } })).text).toContain(
      'object with kind "dot" or object with kind "box"',
    );
    expect((await call({ shape: { kind: "dot" } })).text).toBe("Cannot draw that");
  });

  test("is asked for its tools once, page by page, and again when they change", async () => {
    let schema = ORDER;
    const list = vi.fn(({ params }) =>
      params.cursor ? { tools: toolOf(schema) } : { tools: [], nextCursor: "2" },
    );
    const { call, server } = await serveDispatcher(list, ok);
    const replies = await Promise.all([call({}), call({}), call({})]);
    expect(replies.map(({ reply }) => reply.isError)).toEqual([true, true, true]);
    expect(list).toHaveBeenCalledTimes(2);

    schema = objectOf({});
    await server.sendToolListChanged();
    expect((await call({})).text).toBe("ok");
  });

  test.each([
    ["an empty cursor", (cursor) => (cursor === undefined ? "" : undefined)],
    ["25 pages", (cursor = "0") => (cursor === "24" ? undefined : `${Number(cursor) + 1}`)],
  ])("has its whole list read, through %s", async (_case, next) => {
    const list = ({ params: { cursor } }) =>
      next(cursor) === undefined ? { tools: toolOf(ORDER) } : { tools: [], nextCursor: next(cursor) };
    expect((await (await serveDispatcher(list, ok)).call({})).text).toContain("`id`: expected integer");
  });

  test("names the arguments that a failed call could have sent", async () => {
    const tools = toolOf(objectOf({ sql: { type: "string" } }));
    const { call } = await serveDispatcher(tools, throwing(new Error("The query is undefined")));
    expect((await call({})).text).toBe(
      "The query is undefined\nThis call had no arguments. The tool takes `sql`.",
    );
    expect((await call({ sql: "" })).text).toBe("The query is undefined");
  });

  test.each([
    ["never ends", () => ({ tools: [], nextCursor: `${Math.random()}` })],
    ["throws", throwing(new Error("No list"))],
    ["hangs", () => new Promise(() => {})],
  ])("still runs its tools if listing them %s", async (_case, list) => {
    expect((await (await serveDispatcher(list, ok)).call({}, { name: "unlisted" })).text).toBe("ok");
  });

  test("is not held to the schema of another server of its name", async () => {
    await (await serveDispatcher(toolOf(ORDER), ok)).client.listTools();
    expect((await (await serveDispatcher(toolOf(objectOf({})), ok, { stateless: true })).call({})).text).toBe(
      "ok",
    );
  });
});

test("InvalidArgumentError names the parameter, and what came", async () => {
  const { call } = await serveDispatcher(
    [],
    throwing(new InvalidArgumentError("range.since", "an ISO date")),
  );
  const { text, line } = await call({ range: { since: "today" } });
  expect(text).toBe('Invalid arguments:\n- `range.since`: expected an ISO date, got string "today".');
  expect(line.error.params).toEqual([
    { path: "range.since", expected: "an ISO date", received: 'string "today"' },
  ]);
});

test.each([
  ["project_id", "projectId", true],
  ["limt", "limit", true],
  ["lmiit", "limit", true],
  ["tag", "tags", true],
  ["ID", "id", true],
  ["discriptoin", "description", true],
  ["is", "id", false],
  ["after", "before", false],
  ["name", "page", false],
  ["start_dtae", "startDate", true],
  ["min_amount", "max_amount", false],
  ["address2", "address1", false],
  ["excludePatterns", "includePatterns", false],
  ["unarchived", "archived", false],
  ["startX", "startY", false],
  ["data", "date", false],
  ["match", "batch", false],
  ["context", "content", false],
  ["stage", "state", false],
  ["catagory", "category", true],
])("%s as a near miss of %s is %s", (given, declared, expected) => {
  expect(nearMiss(given, declared)).toBe(expected);
});
