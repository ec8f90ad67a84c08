import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { CallToolRequestSchema, CallToolResultSchema } from "@modelcontextprotocol/sdk/types.js";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { failure, harden } from "../../runtime/index.ts";
import { redactText } from "../../runtime/log/redact.ts";
import { captureLog, INFO, serve, serveDispatcher, serveTool, text, throwing } from "./in-memory.js";

const SECRET = "Zq8planted4Secret";
const redact = (value) => redactText(value, { rules: [], valuesIn: () => [] });
const RAW = { logArgs: "raw" };
const bytesOf = (event) => Buffer.byteLength(`${JSON.stringify(event)}\n`);

const DISGUISES = [
  `postgres://app:${SECRET}@db/orders`,
  `redis://:${SECRET}@cache`,
  `https://${SECRET}@github.com/a.git`,
  `mysql://app:p@${SECRET}@db`,
  `mysql://app:a/${SECRET}@db`,
  `mysql://app:a@b/${SECRET}@db`,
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
  `'password' => '${SECRET}'`,
  `GITHUB_TOKEN=${SECRET}`,
  `{"oauth_token":"${SECRET}"}`,
  `token:${SECRET}`,
  `X-Api-Key: ${SECRET}`,
  `Cookie: theme=dark; session=${SECRET}`,
  `Cookies=${SECRET}`,
  `password   = ${SECRET}`,
  `encryption_key: ${SECRET}`,
  `CREATE ROLE ann WITH PASSWORD '${SECRET}'`,
  `ALTER USER ann IDENTIFIED WITH caching_sha2_password BY '${SECRET}'`,
  `Command failed: vault login --token ${SECRET} --quiet`,
  `Command failed: mysql --password "two words ${SECRET}"`,
  `Command failed: curl -s -u ann:${SECRET} example.com`,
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
  "const token = await getToken()",
  "Set API_TOKEN=<your token> in .env",
  "Call again with confirm_token=ab12cd34",
  '{"token":"USDC","password":"must have 8 characters","credentials":"invalid_grant"}',
  "const password = readPassword2(file);",
  '{"from_token":"USDC","nextPageToken":"page2","password":null,"token":12345678}',
  '{"error":"Bad token:","code":"x"}',
  "if (token === undefined || password == other1)",
  "Cannot refresh token: invalid_grant",
  "Cannot get access token: Error: the grant was revoked",
  "Cannot get access token: 401 Unauthorized",
  "Invalid token: Token has expired",
  "Cannot read credentials: ENOENT: no such file",
  "Invalid password: must have 8 characters",
  "Use the Bearer scheme, or pass --token to sign in",
  "max_tokens=4096 is over the limit",
  "max_token=4096 is over the limit",
  "See https://example.com:8443/users/a@b.c",
  'Set GITHUB_TOKEN: see {"docs":"https://example.com","owner":"a@b.c"}',
  "Send Authorization: Bearer on the HTTP request",
  "task-management-system-v2 has no risk_assessment_report_2024",
])("%j is left alone", (ordinary) => {
  expect(redact(ordinary)).toBe(ordinary);
});

test.each([
  ["'password' => 'fake-password'", "'password' => '[redacted]'"],
  ["postgres://app:fake-password@db/orders", "postgres://app:[redacted]@db/orders"],
  ["(password: fake-password), try again", "(password: [redacted]), try again"],
])("in %j, only the secret is replaced", (given, expected) => {
  expect(redact(given)).toBe(expected);
});

test("JSON is still JSON, with all its fields", () => {
  const scrap = fc.constantFrom(
    ...DISGUISES,
    "token:",
    "password=",
    "://a:",
    "@",
    '"',
    "'",
    "\\",
    " ",
    "secret",
    "\n",
  );
  const words = fc.array(scrap, { maxLength: 5 }).map((parts) => parts.join(""));
  const record = fc.record({
    token: words,
    message: words,
    password: fc.oneof(words, fc.nat()),
    list: fc.array(words),
  });
  const property = fc.property(record, fc.constantFrom(0, 2), (value, indent) => {
    const redacted = JSON.parse(redact(JSON.stringify(value, undefined, indent)));
    expect([Object.keys(redacted), redacted.list.length]).toEqual([Object.keys(value), value.list.length]);
  });
  fc.assert(property, { seed: 20270104, numRuns: 3000 });
});

test.each([
  ["DATABASE_URL", "postgres://app:postgres@db/orders", "See www.postgresql.org for postgres"],
  ["PGPASSWORD", "postgres", "See www.postgresql.org, postgres-mcp or postgres://db"],
])("%s=%s garbles no ordinary word", async (name, value, message) => {
  stubEnv(name, value);
  expect((await (await serveTool(throwing(new Error(message)))).call()).text).toBe(message);
});

test("a secret of any shape is judged in one pass", async () => {
  const { call } = await serveDispatcher([], throwing(new Error("Expired")));
  for (const unit of ["A", "/A", "a ", "a:"])
    expect((await call({ token: `${unit.repeat(100_000)}.!` })).text).toBe("Expired");
});

test("words under a secret's name stay, and a number that is one leaves JSON whole", async () => {
  const structuredContent = { auth: "expired", passwordStrength: "weak", token: "USDC" };
  const handler = ({ pin }) => ({ ...text(JSON.stringify({ pin })), structuredContent, isError: true });
  const { reply } = await (await serveDispatcher([], handler)).call({ pin: 12345678 });
  expect(reply).toEqual({ ...text('{"pin":"[redacted]"}'), structuredContent, isError: true });
});

test("a coin is no secret", async () => {
  const message = "No pool for WrappedEther/0xA0b86991c6218b36c1d1.";
  const { call } = await serveDispatcher([], throwing(new Error(message)));
  expect((await call({ from_token: "WrappedEther", toToken: "0xA0b86991c6218b36c1d1" })).text).toBe(message);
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
  "--",
  "--token ",
  "curl ",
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
  const { call } = await serveDispatcher(
    [],
    ({ login }) => Promise.reject(new Error(`${login.password} is wrong`)),
    RAW,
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

test.each([
  { headers: [{ name: "X-Api-Key", value: SECRET }] },
  { key: "DB_PASSWORD", value: SECRET },
  { credentials: { aws: { id: SECRET } } },
  { pin: SECRET.slice(0, 4), db_pass: SECRET },
  { cookies: [{ name: "sid", value: SECRET }] },
  { privateKeyHex: SECRET },
  { mnemonic: SECRET },
])("so is the one in %j", async (args) => {
  const { text, line } = await (await serveDispatcher([], throwing(new Error(`Bad ${SECRET}`)))).call(args);
  expect(text).toBe("Bad [redacted]");
  expect(JSON.stringify(line)).not.toContain(SECRET.slice(4));
});

test("the name of a secret is none, and that of a scheme hides no other token", async () => {
  stubEnv("SECRET_NAME", "billing");
  stubEnv("JIRA_PROJECT_KEY", "BACKEND");
  const error = new Error(`No orders in billing or BACKEND for Bearer ${SECRET}`);
  const args = { secretName: "orders", nextPageToken: "page2", auth: { type: "Bearer" } };
  const { text, line } = await (await serveDispatcher([], throwing(error), RAW)).call(args);
  expect(text).toBe("No orders in billing or BACKEND for Bearer [redacted]");
  expect(line.args).toEqual({ ...args, auth: "[redacted]" });
});

test.each([
  { requestInfo: { headers: { authorization: `Bearer ${SECRET}` } } },
  { http: { req: new Request("http://127.0.0.1/", { headers: { "x-api-key": SECRET } }) } },
])("the credential in the caller's own headers is hidden: %#", async (context) => {
  captureLog();
  const reply = await harden("tool", throwing(new Error(`Bad ${SECRET}`)))({}, context);
  expect(reply.content[0].text).toBe("Bad [redacted]");
});

test("another service's error with a protocol code is redacted like any other", async () => {
  const errors = [
    Object.assign(new Error(`No such method at https://rpc.example.com/?key=${SECRET}`), { code: -32601 }),
    Object.assign(new Error("No such method"), { code: -32601, data: { token: SECRET } }),
  ];
  for (const error of errors) {
    const unwrapped = new Server(INFO, { capabilities: { tools: {} } });
    unwrapped.setRequestHandler(CallToolRequestSchema, throwing(error));
    const servers = [await serveTool(throwing(error)), await serveDispatcher([], throwing(error))];
    for (const { call } of [...servers, await serve(unwrapped)]) {
      const seen = JSON.stringify(await call().catch(({ message, data }) => ({ message, data })));
      expect([seen.includes("No such method"), seen.includes(SECRET)]).toEqual([true, false]);
    }
  }
});

test("a secret on the command line is hidden", async () => {
  const flags = ["--api-key", "firstSecret1", "--token=secondSecret2", "mysql://app:thirdSecret3@db"];
  process.argv.push(...flags);
  onTestFinished(() => void process.argv.splice(-flags.length));
  const { call } = await serveTool(throwing(new Error("firstSecret1 secondSecret2 thirdSecret3")));
  expect((await call()).text).toBe("[redacted] [redacted] [redacted]");
});

test.each([
  ["AWS_SECRET_ACCESS_KEY", "/Jalr7XUtnFEMI/K7MDENG/bPxRfiCYzq8PLANTED", undefined],
  ["SLACK_WEBHOOK_URL", "https://hooks.example.com/T0/B0/zq8planted", undefined],
  ["API_KEYS", `first-key,${SECRET}`, SECRET],
  ["DATABASE_URL", "postgres://app:zq8%40planted@db", "zq8@planted"],
  ["DB_PASSWORD", "zq8@planted", "zq8%40planted"],
  ["DB_PASSWORD", 'zq8"planted', 'zq8\\"planted'],
])("%s=%s is hidden in the form that an error quotes", async (name, value, quoted = value) => {
  stubEnv(name, value);
  expect((await (await serveTool(throwing(new Error(`Unauthenticated ${quoted}`)))).call()).text).toBe(
    "Unauthenticated [redacted]",
  );
});

test.each([encodeURIComponent, JSON.stringify])("so is a secret argument after %o", async (encode) => {
  const { call } = await serveDispatcher([], ({ password }) =>
    Promise.reject(new Error(`Bad ${encode(password)}`)),
  );
  const { text, line } = await call({ password: `"${SECRET}" @home` });
  expect(text).toMatch(/^Bad "?\[redacted\]"?$/);
  expect(line.error.message).toBe(text);
});

test("so is the password of an argument that is a URL", async () => {
  const { call } = await serveDispatcher([], throwing(new Error("Login with zq8@plain failed")));
  const { text, line } = await call({ target: { url: "postgres://app:zq8%40plain@db/orders" } });
  expect([text, line.error.message]).toEqual(Array(2).fill("Login with [redacted] failed"));
});

test("so is a token that the failing call has itself stored in a variable", async () => {
  onTestFinished(() => vi.unstubAllEnvs());
  const { call } = await serveTool(() => {
    vi.stubEnv("ACCESS_TOKEN", SECRET);
    throw new Error(`${SECRET} was revoked`);
  });
  const { text, line } = await call();
  expect([text, line.error.message]).toEqual(Array(2).fill("[redacted] was revoked"));
});

test("an outage's text loses its addresses, and nothing that only looks like one", async () => {
  const error = new Error("ECONNRESET from [::1]:5432 and db:5432 in std::io::Error, at run.ts:12");
  expect((await (await serveTool(throwing(error))).call()).text).toContain(
    "from [address] and [address] in std::io::Error, at run.ts:12",
  );
});

test("secret arguments are hidden also after more arguments than the log takes", async () => {
  const { call } = await serveDispatcher([], ({ password }) =>
    Promise.reject(new Error(`${password} is wrong`)),
  );
  const { text, line } = await call({ rows: Array(5000).fill("row"), password: SECRET });
  expect(text + JSON.stringify(line)).not.toContain(SECRET);
});

test("and in the line of a call that then succeeds", async () => {
  const handler = vi.fn(() => text("ok")).mockRejectedValueOnce(new Error(`ECONNRESET for ${SECRET}`));
  const { call } = await serveDispatcher([], handler, { retry: true });
  const { line } = await call({ rows: Array(5000).fill("row"), password: SECRET });
  expect(line).toMatchObject({ outcome: "retried", error: { message: "ECONNRESET for [redacted]" } });
});

test.each([
  ["GITLAB_PERSONAL_ACCESS_TOKEN", SECRET],
  ["STRIPE_KEY", SECRET],
  ["PGPASSWORD", SECRET],
  ["DATABASE_URL", `postgres://app:${SECRET}@db/orders`],
])("the secret in %s is hidden", async (name, value) => {
  stubEnv(name, value);
  const { text, line } = await (
    await serveTool(throwing(new Error(`${SECRET} was refused`)), { options: RAW })
  ).call({ q: SECRET });
  expect([text, line.args.q, line.error.message]).toEqual(["[redacted] was refused", "[redacted]", text]);
});

test("a password that is the word itself leaves other passwords recognisable", async () => {
  stubEnv("PGPASSWORD", "password");
  const { line } = await (
    await serveDispatcher([], () => text("ok"), RAW)
  ).call({ password: SECRET, q: "password=other" });
  expect(line.args).toEqual({ password: "[redacted]", q: "password=[redacted]" });
});

test("a secret is hidden wherever a cut falls", async () => {
  stubEnv("API_TOKEN", SECRET);
  const { call } = await serveDispatcher([], () => text("ok"), RAW);
  for (let padding = 300; padding < 1400; padding += 7) {
    const { line } = await call({ q: `${"x".repeat(padding)}${SECRET}${"y".repeat(900)}` });
    expect(line.args.q).not.toContain("Zq8");
  }
});

test("the redact option adds names and patterns", async () => {
  const { call } = await serveDispatcher([], throwing(new Error("No account AC-1234")), {
    ...RAW,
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

test.each(
  [
    ["long", { q: "x".repeat(1e6) }],
    ["wide", Object.fromEntries(Array.from({ length: 1e4 }, (_, index) => [`key${index}`, index]))],
    ["deep", { q: JSON.parse(`${"[".repeat(2000)}${"]".repeat(2000)}`) }],
    ["escaped", { q: "\u0001".repeat(5000), ["名".repeat(5000)]: "😀".repeat(5000) }],
    ["cyclic", cyclic],
  ].flatMap((row) => [
    [...row, {}],
    [...row, RAW],
  ]),
)("%s arguments fit the line: %#", async (_case, args, options) => {
  const name = "名".repeat(5000);
  const tools = [{ name, inputSchema: { type: "object", properties: {} } }];
  const success = await (await serveDispatcher(tools, () => text("ok"), options)).call(args, { name });
  expect([success.text, typeof success.line.args]).toEqual(["ok", "object"]);
  expect(bytesOf(success.line)).toBeLessThanOrEqual(2048);

  const error = new Error("😀\n".repeat(1e5), { cause: new ReferenceError("名".repeat(1e5)) });
  const failed = await (await serveDispatcher(tools, throwing(error), options)).call(args, { name });
  expect(bytesOf(failed.line)).toBeLessThanOrEqual(8192);
  expect(failed.line.error).toMatchObject({ kind: "internal", stack: expect.any(String) });
  expect(failed.reply.content[0].text).toBe(error.message.trim());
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
    fc.constantFrom(0, 1),
    fc.constantFrom(...behaviours),
    value,
    value,
    words,
    async (server, behaviour, first, second, q) => {
      const { call, client, events } = servers[server];
      behave = () => behaviour(first, second);
      client.onerror = vi.fn();
      events.length = 0;
      const { reply } = await call({ q }, { timeout: 20_000 });
      expect(CallToolResultSchema.safeParse(JSON.parse(JSON.stringify(reply))).success).toBe(true);
      expect(events).toMatchObject([{ event: "tool_call", outcome: reply.isError ? "failed" : "succeeded" }]);
      expect(JSON.stringify([events, reply.isError && reply])).not.toContain(SECRET);
      if (reply.isError)
        expect(reply.content).toContainEqual({ type: "text", text: expect.stringMatching(/\S/) });
      expect(client.onerror).not.toHaveBeenCalled();
    },
  );
  await fc.assert(property, { seed: 20270102, numRuns: 3000 });
});
