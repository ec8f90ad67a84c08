// How services say that they are overloaded, that a limit is used up, or that a credential is stale.
import { describe, expect, test } from "vitest";
import { reworded, thrown } from "./authors.js";
import { send } from "./clients.js";
import { about, outcomeOf, READ_ONLY } from "./outcome.js";
import { answer, refusingUrl, startService } from "./service.js";

const USED_UP = { "x-ratelimit-remaining": "0" };
const inHalfAnHour = () => ({ ...USED_UP, "x-ratelimit-reset": Math.floor(Date.now() / 1000) + 1800 });

async function outcomeWith(client, respond, author = thrown, settings = undefined) {
  const { url, requests } = await startService(respond);
  const handler = author(() => send(client, url));
  return { ...(await outcomeOf(handler, settings)), requests };
}

describe.each([thrown, reworded].map((author) => [author.name, author]))("%s", (_name, author) => {
  test.each([
    ...["DynamoDB", "S3", "Supabase"].map((client) => [client, 503, "connection"]),
    ...[520, 522, 524, 529].map((status) => ["axios", status, "connection"]),
    ["axios", 504, "timeout"],
  ])("a write by %s that gets a %d is of kind %s, and may have been made", async (client, status, kind) => {
    expect(await outcomeWith(client, answer(status), author)).toMatchObject({ kind, warns: true });
  });

  test("GitHub GraphQL's rate limit, which is a 200", async () => {
    const limited = answer(200, inHalfAnHour(), { errors: [{ type: "RATE_LIMITED", message: "Not now" }] });
    expect(await outcomeWith("GitHub GraphQL", limited, author)).toMatchObject({
      kind: "rate_limit",
      waitSeconds: about(1800),
    });
  });

  test.each([
    ["x-ratelimit-reset", () => answer(403, inHalfAnHour()), "rate_limit", 1800],
    ["a 503's Retry-After", () => answer(503, { "retry-after": "120" }), "connection", 120],
    ["a 429's Retry-After", () => answer(429, { "retry-after": "60" }), "rate_limit", 60],
    [
      "a date in Retry-After",
      () => answer(429, { "retry-after": new Date(Date.now() + 300_000).toUTCString() }),
      "rate_limit",
      300,
    ],
  ])("%s gives the wait, and no retry comes sooner", async (_case, respond, kind, seconds) => {
    for (const client of ["fetch", "axios"]) {
      expect(await outcomeWith(client, respond(), author, { options: { retry: true } })).toMatchObject({
        kind,
        waitSeconds: about(seconds),
        requests: { length: 1 },
      });
    }
  });

  test("a stale credential is not retried", async () => {
    expect(await outcomeWith("fetch", answer(401), author, READ_ONLY)).toMatchObject({
      kind: "auth",
      text: expect.stringMatching(/refused the server's credential.*Repeating the call will not help/),
      requests: { length: 1 },
    });
  });

  test.each([400, 403, 404, 409, 422])("a %d is a plain refusal", async (status) => {
    expect(await outcomeWith("fetch", answer(status), author)).toMatchObject({
      kind: "rejected",
      warns: false,
      line: { error: { status }, upstream: { sent: 1, failed: 0 } },
    });
  });

  test.each(["fetch", "axios", "GitHub GraphQL"])(
    "a write by %s that is redirected to a closed port may have been made",
    async (client) => {
      const seeOther = answer(303, { location: await refusingUrl() });
      expect(await outcomeWith(client, seeOther, author)).toMatchObject({ kind: "connection", warns: true });
    },
  );
});

test.each([
  ["DynamoDB", 400, { __type: "ThrottlingException", message: "Not now" }],
  ["DynamoDB", 400, { __type: "ValidationException", message: "Not now" }, "rejected"],
  [
    "gaxios",
    403,
    { error: { code: 403, message: "Not now", errors: [{ reason: "userRateLimitExceeded" }] } },
  ],
])(
  "the error of %s tells whether a %d with %j is a rate limit",
  async (client, status, body, kind = "rate_limit") => {
    expect(await outcomeWith(client, answer(status, {}, body))).toMatchObject({ kind, warns: false });
  },
);

test.each([
  [409, "rejected"],
  [429, "rate_limit"],
  [500, "connection"],
])("the message of Supabase's plain object reaches the model after a %d", async (status, kind) => {
  const refusal = answer(status, {}, { message: "duplicate key", code: "23505" });
  expect(await outcomeWith("Supabase", refusal)).toMatchObject({
    kind,
    text: expect.stringMatching(/^duplicate key/),
  });
});

test("a 500 whose body tells of a refused connection may have been made", async () => {
  const refused = answer(500, {}, { message: "connect ECONNREFUSED" });
  expect(await outcomeWith("GitHub GraphQL", refused)).toMatchObject({ kind: "connection", warns: true });
});
