import { CallToolResultSchema } from "@modelcontextprotocol/sdk/types.js";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { failure } from "../../src/runtime/index.ts";
import { redactText } from "../../src/runtime/redact.ts";
import { serveDispatcher, serveTool, text, throwing } from "./in-memory.js";

const SECRET = "Zq8planted4Secret";
const redact = (value) => redactText(value, { known: [] });
const bytesOf = (event) => Buffer.byteLength(`${JSON.stringify(event)}\n`);

const DISGUISES = [
  `postgres://app:${SECRET}@db/orders`,
  `redis://:${SECRET}@cache`,
  `https://${SECRET}@github.com/a.git`,
  `mysql://app:p@${SECRET}@db`,
  `mysql://app:a/${SECRET}@db`,
  `Authorization: Bearer ${SECRET}`,
  `authorization: token ${SECRET}`,
  `sent Bearer ${SECRET} upstream`,
  `sent Basic ${SECRET} upstream`,
  `GET /a?page=1&access_token=${SECRET}&b=2`,
  `GET /a?key=${SECRET}`,
  `Server=db;Password=${SECRET};`,
  `{"apiKey":"${SECRET}"}`,
  JSON.stringify(`{"client_secret": "two words ${SECRET}"}`),
  `{ password: '${SECRET}' }`,
  `X-Api-Key: ${SECRET}`,
  `Cookie: theme=dark; session=${SECRET}`,
  `ghp_${SECRET}`,
  `sk-proj-${SECRET}`,
  `eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOjF9.${SECRET}`,
  `-----BEGIN RSA PRIVATE KEY-----\n${SECRET}\n-----END RSA PRIVATE KEY-----`,
];

function stubEnv(name, value) {
  vi.stubEnv(name, value);
  onTestFinished(() => vi.unstubAllEnvs());
}

test.each(DISGUISES)("a secret is found in %j", (disguise) => {
  expect(redact(`before ${disguise}\nafter`)).toMatch(/^before .*\[redacted\].*\nafter$/s);
  expect(redact(disguise)).not.toContain(SECRET);
});

test.each([
  "Unexpected token: }",
  "max_tokens=4096 is over the limit",
  "See https://example.com:8443/users/a@b.c",
  'Set GITHUB_TOKEN: see {"docs":"https://example.com","owner":"a@b.c"}',
  "Send Authorization: Bearer on the HTTP request",
  "task-management-system-v2 has no risk_assessment_report_2024",
])("%j is left alone", (ordinary) => {
  expect(redact(ordinary)).toBe(ordinary);
});

test.each([
  "://",
  "Bearer",
  "Cookie: a=",
  "://a:",
  "a",
  "token=",
  'token":"',
  "Bearer ",
  "Basic ",
  "eyJ-",
  "sk-",
  "-----BEGIN PRIVATE KEY",
  "?sig",
  ":",
])("10 MB of %j are redacted in one pass", (unit) => {
  // At this size, anything worse than linear would take hours, and so exceed the test's time limit.
  const hostile = `${unit.repeat(10_000_000 / unit.length)}\n" password=${SECRET}`;
  expect(redact(hostile).includes(SECRET)).toBe(false);
});

test.each(["Bearer ", "Basic a1", "token=", 'token="', "https://a:"])(
  "so is one 10 MB value after %j",
  (start) => {
    expect(redact(`${start}${"aB".repeat(5e6)}" password=${SECRET}`).includes(SECRET)).toBe(false);
  },
);

test("secret arguments are hidden by name, and wherever the call repeats them", async () => {
  const { call } = await serveDispatcher([], ({ login }) =>
    Promise.reject(new Error(`${login.password} is wrong`)),
  );
  const { text, line } = await call({
    note: `is ${SECRET}`,
    login: { user: "ann", password: SECRET },
    max_tokens: 5,
  });
  expect(text).toBe("[redacted] is wrong");
  expect(line.args).toEqual({
    note: "is [redacted]",
    login: { user: "ann", password: "[redacted]" },
    max_tokens: 5,
  });
});

test("so are those that come after more arguments than the log takes", async () => {
  const { call } = await serveDispatcher([], ({ password }) =>
    Promise.reject(new Error(`${password} is wrong`)),
  );
  const { text, line } = await call({ rows: Array(5000).fill("row"), password: SECRET });
  expect(text + JSON.stringify(line)).not.toContain(SECRET);
});

test.each([
  ["GITLAB_PERSONAL_ACCESS_TOKEN", SECRET],
  ["STRIPE_KEY", SECRET],
  ["PGPASSWORD", SECRET],
  ["DATABASE_URL", `postgres://app:${SECRET}@db/orders`],
])("the secret in %s is hidden", async (name, value) => {
  stubEnv(name, value);
  const { text, line } = await (
    await serveTool(throwing(new Error(`${SECRET} was refused`)))
  ).call({ q: SECRET });
  expect([text, line.args.q, line.error.message]).toEqual(["[redacted] was refused", "[redacted]", text]);
});

test("a password that is the word itself leaves other passwords recognisable", async () => {
  stubEnv("PGPASSWORD", "password");
  const { line } = await (
    await serveDispatcher([], () => text("ok"))
  ).call({ password: SECRET, q: "password=other" });
  expect(line.args).toEqual({ password: "[redacted]", q: "password=[redacted]" });
});

test("a secret is hidden wherever a cut falls", async () => {
  stubEnv("API_TOKEN", SECRET);
  const { call } = await serveDispatcher([], () => text("ok"));
  for (let padding = 300; padding < 1400; padding += 7) {
    const { line } = await call({ q: `${"x".repeat(padding)}${SECRET}${"y".repeat(900)}` });
    expect(line.args.q).not.toContain("Zq8");
  }
});

test("the redact option adds names and patterns", async () => {
  const { call } = await serveDispatcher([], throwing(new Error("No account AC-1234")), {
    redact: ["ssn", /AC-\d+/],
  });
  const { text, line } = await call({ SSN: "078-05-1120", account: "AC-1234" });
  expect([text, line.args]).toEqual(["No account [redacted]", { SSN: "[redacted]", account: "[redacted]" }]);
});

test("a success is never redacted", async () => {
  expect((await (await serveTool(() => text(DISGUISES[0]))).call()).text).toBe(DISGUISES[0]);
});

const cyclic = { name: "loop" };
cyclic.self = cyclic;

test.each([
  ["long", { q: "x".repeat(1e6) }],
  ["wide", Object.fromEntries(Array.from({ length: 1e4 }, (_, index) => [`key${index}`, index]))],
  ["deep", { q: JSON.parse(`${"[".repeat(2000)}${"]".repeat(2000)}`) }],
  ["escaped", { q: "\u0001".repeat(5000), ["名".repeat(5000)]: "😀".repeat(5000) }],
  ["cyclic", cyclic],
])("%s arguments fit the line", async (_case, args) => {
  const name = "名".repeat(5000);
  const tools = [{ name, inputSchema: { type: "object", properties: {} } }];
  const success = await (await serveDispatcher(tools, () => text("ok"))).call(args, { name });
  expect([success.text, typeof success.line.args]).toEqual(["ok", "object"]);
  expect(bytesOf(success.line)).toBeLessThanOrEqual(2048);

  const error = new Error("😀\n".repeat(1e5), { cause: new ReferenceError("名".repeat(1e5)) });
  const failed = await (await serveDispatcher(tools, throwing(error))).call(args, { name });
  expect(bytesOf(failed.line)).toBeLessThanOrEqual(8192);
  expect(failed.line.error).toMatchObject({ kind: "internal", stack: expect.any(String) });
  expect([failed.text.length < 7000, failed.text.isWellFormed()]).toEqual([true, true]);
});

test("whatever a handler throws or returns, there is one valid reply and one line, with no secret", async () => {
  stubEnv("UPSTREAM_TOKEN", SECRET);
  const words = fc
    .tuple(fc.string({ unit: "binary" }), fc.constantFrom(SECRET, ...DISGUISES), fc.string())
    .map((parts) => parts.join(" "));
  const trap = () => {
    throw new Error(SECRET);
  };
  const hostile = fc
    .constantFrom(
      () =>
        new Proxy(
          {},
          {
            get: (_target, key) => (key === "then" ? undefined : trap()),
            ownKeys: trap,
            getPrototypeOf: trap,
          },
        ),
      () => Object.defineProperty(new Error("x"), "message", { get: trap }),
      () => Object.assign(new Error("x"), { name: "ZodError", issues: [null, { path: [Symbol("s")] }] }),
      () => ({ ...text("x"), _meta: { toJSON: trap } }),
      () => Symbol(SECRET),
      () => cyclic,
    )
    .map((make) => make());
  const key = fc.constantFrom(
    "content",
    "isError",
    "code",
    "message",
    "cause",
    "status",
    "response",
    "errors",
    "type",
    "text",
    "name",
    "_meta",
    "structuredContent",
  );
  const anything = fc.anything({
    key,
    values: [words, fc.integer(), fc.boolean(), fc.constant(null)],
    withBigInt: true,
    withNullPrototype: true,
    withMap: true,
  });
  const error = fc
    .tuple(fc.constantFrom(Error, TypeError, ReferenceError), words, fc.dictionary(key, anything))
    .map(([Class, message, fields]) => Object.assign(new Class(message), fields));
  const value = fc.oneof(
    anything,
    error,
    hostile,
    words.map((message) => ({ ...text(message), isError: true })),
  );
  const behaviours = [
    (first) => first,
    (first) => Promise.reject(first),
    (first) => {
      throw first;
    },
    (first, second) => failure(first, second),
    (first, second) => Promise.reject(failure(first, second)),
  ];

  let behave;
  const servers = [await serveTool(() => behave()), await serveDispatcher([], () => behave())];
  const property = fc.asyncProperty(
    fc.constantFrom(...servers),
    fc.constantFrom(...behaviours),
    value,
    value,
    words,
    async ({ call, client, events }, behaviour, first, second, q) => {
      behave = () => behaviour(first, second);
      client.onerror = vi.fn();
      events.length = 0;
      const { reply } = await call({ q }, { timeout: 20_000 });
      expect(CallToolResultSchema.safeParse(JSON.parse(JSON.stringify(reply))).success).toBe(true);
      expect(events).toMatchObject([{ event: "tool_call", outcome: reply.isError ? "failed" : "succeeded" }]);
      expect(JSON.stringify([events, reply.isError && reply])).not.toContain(SECRET);
      if (reply.isError) expect(reply.content).toEqual([{ type: "text", text: expect.stringMatching(/\S/) }]);
      expect(client.onerror).not.toHaveBeenCalled();
    },
  );
  await fc.assert(property, { seed: 20270102, numRuns: 3000 });
});
