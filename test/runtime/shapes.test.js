import { once } from "node:events";
import { createServer } from "node:http";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { serveDispatcher, text } from "./in-memory.js";

const X = "zebra-quartz";
const FORMS = [
  { selector: "#password", value: X },
  // Another argument is one of the value's words.
  { field: "password", value: "zebra-password" },
  { user: "admin", value: "admin quartz" },
  { headers: [["Authorization", X]] },
  { env: { STRIPE_KEY: X } },
  { content: `DB_PASS=${X}\nOPENAI_KEY=${X}\n<password>${X}</password>` },
  { command: `mysql -p${X}` },
  { command: `redis-cli -a ${X}` },
  { url: `https://hooks.example.com/T0/${X}` },
  { sql: `SELECT * FROM users WHERE name = '${X}'` },
  { to: `${X}@example.com`, body: `Dear zebra, it's about the "quartz"` },
  { body: `${"Long text. ".repeat(500)}${X}` },
];
const lastLeaf = (value) => (typeof value === "object" ? lastLeaf(Object.values(value).at(-1)) : value);
const REPEATS = [
  JSON.stringify,
  (args) => lastLeaf(args),
  (args) => encodeURIComponent(lastLeaf(args)),
  (args) => `'${lastLeaf(args).replaceAll("'", `'\\''`)}'`,
];

test.each(FORMS)("no value of call %# is logged, whatever its error repeats", async (args) => {
  let handler = () => text("ok");
  const { call, events } = await serveDispatcher([], (args) => handler(args));
  await call(args);
  for (const repeat of REPEATS) {
    const bug = (args) => new ReferenceError(`Bad ${repeat(args)}`);
    handler = (args) => Promise.reject(new Error(`Failed: ${repeat(args)}`, { cause: bug(args) }));
    await call(args);
    handler = (args) => ({ ...text(repeat(args)), isError: true });
    await call(args);
  }
  expect(events).toHaveLength(9);
  expect(JSON.stringify(events)).not.toMatch(/zebra|quartz/);
});

test("the log has each name, type and size, and only values that cannot be private", async () => {
  const properties = {
    sort: { enum: ["name", "size"] },
    order: { anyOf: [{ enum: ["up"] }, { type: "null" }] },
  };
  const { call } = await serveDispatcher(
    [{ name: "tool", inputSchema: { type: "object", properties } }],
    () => text("ok"),
  );
  const open = { sort: "name", order: "up", limit: 100, all: true, after: null };
  const { line } = await call({
    ...open,
    card: 4111111111111111,
    price: 1.5,
    tags: ["a", "bc", "d", "e"],
    user: { name: "Ann" },
  });
  expect(line.args).toEqual({
    ...open,
    card: "<number>",
    price: "<number>",
    tags: ["<string:1>", "<string:2>", "<string:1>", "…1 more"],
    user: { name: "<string:3>" },
  });
  expect((await call({ sort: "mine" })).line.args).toEqual({ sort: "<string:4>" });
});

test.each([
  [
    { command: "mysql -pX9 orders" },
    "Command failed: mysql -pX9 orders\nAccess denied",
    "Command failed: <command>\nAccess denied",
  ],
  [
    { sql: "SELECT 1 FROM users WHERE not x" },
    'relation "users" does not exist',
    'relation "<sql>" does not exist',
  ],
  [{ dbPass: "Hunter2x9" }, "Command failed: mysql -pHunter2x9", "Command failed: mysql -<dbPass>"],
  [{ name: "山田太郎" }, "Error: 顧客山田太郎が見つかりません", "Error: <name>"],
  [{ to: "Ann.Lee@Example.com" }, "No user ann.lee@example.com", "No user <to>"],
  [{}, "Lost wss://rpc.example.com/v3/key", "Lost wss://rpc.example.com/…"],
  [{ id: 7, account: 48151623 }, "No order 7 for 48151623", "No order 7 for <account>"],
  [{}, "POST https://hooks.example.com/T0/B0?x=1 failed", "POST https://hooks.example.com/… failed"],
])("with %j, the message %j is logged as %j", async (args, message, logged) => {
  const { text, line } = await (
    await serveDispatcher([], () => Promise.reject(new Error(message)))
  ).call(args);
  expect([text, line.error.message]).toEqual([message, logged]);
});

test("a value is not logged once the handler has taken it out of its arguments", async () => {
  const { call } = await serveDispatcher([], ({ commands }) =>
    Promise.reject(new Error(`Failed: ${commands.shift()}`)),
  );
  expect((await call({ commands: [`mysql -p${X}`] })).line.error.message).toBe("Failed: <commands>");
});

test("nor one of the wrong type, unless the call was refused for it", async () => {
  const properties = { card: { type: "string" }, password: { type: "string" }, id: {} };
  const tools = [{ name: "tool", inputSchema: { type: "object", properties, required: ["id"] } }];
  const { call } = await serveDispatcher(tools, ({ id }) => ({ ...text(`No ${id}`), isError: true }));
  const wrong = { card: 4111111111111111, password: 123456 };
  expect((await call({ ...wrong, id: X })).line.error).toMatchObject({
    message: "No <id>",
    params: [{ received: "number" }, { received: "number" }],
  });
  expect((await call(wrong)).line.error.params.map(({ received }) => received)).toEqual([
    "nothing",
    "number 4111111111111111",
    "number",
  ]);
});

test("a message loses the path and the query of the call's own request", async () => {
  const upstream = createServer((_request, response) => response.writeHead(404).end()).listen(0, "127.0.0.1");
  onTestFinished(() => upstream.close().closeAllConnections());
  await once(upstream, "listening");
  const { call } = await serveDispatcher([], async () => {
    const { status } = await fetch(`http://127.0.0.1:${upstream.address().port}/hooks/${X}?to=ann`);
    throw new Error(`/hooks/${X}?to=ann gave ${status}`);
  });
  expect((await call()).line.error.message).toBe("/… gave 404");
});

test("a private word in any script is logged nowhere, wherever it stands", async () => {
  const { call } = await serveDispatcher([], (args) =>
    Promise.reject(new Error(`Bad ${JSON.stringify(args)}`)),
  );
  const word = fc.stringMatching(/^(?:Q[a-z]{7}\d|Ж[а-я]{7}|名[一-龥]{6})$/);
  const property = fc.asyncProperty(
    word,
    fc.string(),
    fc.string(),
    fc.nat(3),
    async (word, before, after, depth) => {
      const value = Array.from({ length: depth }).reduce((inner) => [{ inner }], `${before}${word}${after}`);
      expect(JSON.stringify((await call({ value })).line)).not.toContain(word);
    },
  );
  await fc.assert(property, { seed: 20270104, numRuns: 300 });
});
