import { expect, test } from "vitest";
import { serveTool } from "../runtime/in-memory.js";
import { reworded, thrown } from "./authors.js";
import { send } from "./clients.js";
import { outcomeOf, READ_ONLY } from "./outcome.js";
import { answer, hang, ok, startService } from "./service.js";

const IDEMPOTENT = { config: { inputSchema: {}, annotations: { idempotentHint: true } } };

test("a read that fails in the author's own words is retried", async () => {
  const { url, requests } = await startService((response) =>
    (requests.length > 1 ? ok : answer(503))(response),
  );
  const outcome = await outcomeOf(
    reworded(() => send("fetch", url)),
    READ_ONLY,
  );
  expect(outcome).toMatchObject({
    text: "saved",
    line: { outcome: "retried", upstream: { sent: 2, failed: 1 } },
  });
});

test.each([
  ["idempotentHint", IDEMPOTENT],
  ["a readOnlyHint that a write belies", READ_ONLY],
])("%s sends no second email", async (_case, settings) => {
  const mail = await startService(ok);
  const tickets = await startService(answer(503));
  const handler = thrown(() => send("fetch", mail.url).then(() => send("fetch", tickets.url)));
  expect(await outcomeOf(handler, settings)).toMatchObject({ kind: "connection" });
  expect([mail.requests.length, tickets.requests.length]).toEqual([1, 1]);
});

test("idempotentHint does not repeat a write whose answer is late", async () => {
  const { url } = await startService(hang);
  const handler = thrown(() => send("fetch", url, { timeout: 50 }));
  expect(await outcomeOf(handler, IDEMPOTENT)).toMatchObject({
    kind: "timeout",
    warns: true,
    line: { upstream: { sent: 1 } },
  });
});

test("1,000 calls to a service that is down add about a tenth to its load", async () => {
  const { url, requests } = await startService(answer(503));
  const { call } = await serveTool(
    thrown(() => send("fetch", url)),
    READ_ONLY,
  );
  for (let batch = 0; batch < 10; batch++) await Promise.all(Array.from({ length: 100 }, () => call()));
  expect(requests.length).toBeGreaterThan(1000);
  expect(requests.length).toBeLessThanOrEqual(1110);
});
