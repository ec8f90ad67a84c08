// Every client under every fault, whatever the author does with the error.
import { describe, expect, test } from "vitest";
import { OWN_WORDS, reworded, swallowed, thrown } from "./authors.js";
import { CLIENTS, KEY, send } from "./clients.js";
import { about, NOTE, outcomeOf, READ_ONLY } from "./outcome.js";
import { answer, hang, loseAnswer, refusingUrl, reset, startService } from "./service.js";

const FAULTS = [
  { fault: "refused", kind: "connection" },
  { fault: "reset", kind: "connection", respond: reset },
  { fault: "timeout", kind: "timeout", respond: hang, timeout: 100 },
  { fault: "429", kind: "rate_limit", respond: answer(429, { "retry-after": "90" }), status: 429 },
  { fault: "500", kind: "connection", respond: answer(500), status: 500 },
  { fault: "a lost answer", kind: "connection", respond: loseAnswer, status: 200 },
];

// At its time limit, this client leaves the request open. That looks the same as one that is left to run.
const leavesOpen = (client, { timeout }) => client === "Notion" && timeout;

test("at Notion's time limit, only its error tells of a timeout", async () => {
  const { url } = await startService(hang);
  const work = () => send("Notion", url, { timeout: 100 });
  const line = { upstream: { sent: 1, failed: 0, waitingFor: { method: "POST", host: "127.0.0.1" } } };
  expect(await outcomeOf(thrown(work))).toMatchObject({ kind: "timeout", warns: true, line });
  expect(await outcomeOf(reworded(work))).toMatchObject({ kind: "rejected", warns: true, line });
  expect(await outcomeOf(swallowed(work))).toMatchObject({ noted: false, line });
});

describe.each(CLIENTS)("%s", (client) => {
  describe.each(FAULTS.filter((fault) => !leavesOpen(client, fault)))(
    "under $fault",
    ({ kind, respond, timeout, status }) => {
      async function outcomeUnder(author) {
        const url = respond ? (await startService(respond)).url : await refusingUrl();
        const outcome = await outcomeOf(author(() => send(client, url, { timeout })));
        const { line, text } = outcome;
        expect(text + JSON.stringify(line)).not.toContain(KEY);
        expect(line).toMatchObject({ attempts: 1, upstream: { last: { host: "127.0.0.1" } } });
        expect(line.upstream.last).toMatchObject({ method: client === "S3" ? "PUT" : "POST" });
        expect(line.upstream.last.status).toBe(status);
        expect(line.upstream.failed).toBe(line.upstream.sent);
        return outcome;
      }
      const failure = {
        kind,
        warns: status !== 429,
        waitSeconds: status === 429 ? about(90) : undefined,
        noted: false,
        reply: { isError: true },
      };

      test("a thrown error has its kind, wait and warning", async () => {
        expect(await outcomeUnder(thrown)).toMatchObject(failure);
      });

      test("so has a failure in the author's own words", async () => {
        const outcome = await outcomeUnder(reworded);
        expect(outcome).toMatchObject(failure);
        expect(outcome.reply.content[0].text).toBe(OWN_WORDS);
      });

      test("a swallowed error leaves a success with the note", async () => {
        const { reply, line } = await outcomeUnder(swallowed);
        expect(reply).toEqual({
          content: [
            { type: "text", text: "[]" },
            { type: "text", text: expect.stringContaining(NOTE) },
          ],
        });
        expect(line).toMatchObject({ outcome: "succeeded", upstream: { noted: true } });
      });
    },
  );
});

const RETRYING = "got ky gaxios Stripe Anthropic OpenAI Elasticsearch DynamoDB S3 Slack".split(" ");

describe.each(RETRYING)("with its own retries, %s", (client) => {
  const unavailable = answer(503, { "retry-after-ms": "1" });

  test("is not retried again", async () => {
    const { url, requests } = await startService(unavailable);
    const { kind, line } = await outcomeOf(
      thrown(() => send(client, url, { retries: 2 })),
      READ_ONLY,
    );
    expect([kind, line.attempts, requests.length]).toEqual(["connection", 1, 3]);
  });

  test("ends in a refused connection after a write that arrived, and the reply warns", async () => {
    const service = await startService(() => service.stop());
    const { line, ...outcome } = await outcomeOf(thrown(() => send(client, service.url, { retries: 1 })));
    expect(outcome).toMatchObject({ kind: "connection", warns: true });
    expect(line.upstream).toMatchObject({ sent: 2, failed: 2, last: { code: "ECONNREFUSED" } });
    expect(service.requests).toHaveLength(1);
  });
});
