import { describe, expect, test } from "vitest";
import { z } from "zod";
import { failure } from "../../runtime/index.ts";
import { reset, serveDispatcher, serveTool, text, throwing } from "./in-memory.js";

const replyTo = async (handler, settings) => {
  const { call, client } = await serveTool(handler, settings);
  await client.listTools();
  return (await call()).reply;
};

describe("an author's error result", () => {
  const RICH = {
    isError: true,
    content: [
      { type: "text", text: "Line of a long report.\n".repeat(2000), annotations: { priority: 1 } },
      // Base64 that happens to hold the start of a token.
      { type: "image", data: "AAA/eyJhbGciOiJIUzI1NiJ9AAAA", mimeType: "image/png" },
      { type: "resource_link", uri: "http://127.0.0.1:9/trace.zip", name: "trace" },
    ],
    structuredContent: { created: [101], failed: [{ row: 3 }] },
    metadata: { batch: 7 },
  };

  test("arrives as it was", async () => {
    expect(await replyTo(() => RICH)).toEqual(RICH);
  });

  test("gets advice in a block of its own, after the author's", async () => {
    const advice = { type: "text", text: expect.stringContaining("may have been made") };
    expect(await replyTo(() => failure(reset(), RICH))).toEqual({
      ...RICH,
      content: [...RICH.content, advice],
    });
  });

  test("keeps its addresses, and is still JSON", async () => {
    const json = JSON.stringify({ url: "http://127.0.0.1:9/v2/items", requestId: "r-42" });
    expect((await replyTo(() => failure(reset(), text(json)))).content[0].text).toBe(json);
    expect((await replyTo(throwing(failure(reset(), new Error(json))))).content[0].text).toBe(json);
    const uncaught = await replyTo(throwing(Object.assign(new Error(json), { status: 503 })));
    expect(JSON.parse(uncaught.content[0].text)).toEqual({ url: "[address]", requestId: "r-42" });
  });

  test.each([
    [{ total: 3 }, true],
    [{ total: -3 }, false],
    [{ failed: 3 }, false],
  ])("with the structuredContent %j, fits its schema: %s", async (data, fits) => {
    const config = { inputSchema: {}, outputSchema: { total: z.number().min(0) } };
    const result = { ...text("Partly done"), isError: true };
    expect(await replyTo(() => ({ ...result, structuredContent: data }), { config })).toEqual(
      fits
        ? { ...result, structuredContent: data }
        : { ...result, content: [...result.content, ...text(JSON.stringify(data)).content] },
    );
  });
});

test("the data of an error that a low-level server throws still reaches the client", async () => {
  const { call } = await serveDispatcher(
    [],
    throwing(Object.assign(new Error("No order"), { data: { near: [7] } })),
  );
  expect((await call()).text).toBe('No order\n{"near":[7]}');
});

test("a returned Error is a failure", async () => {
  expect(await replyTo(() => new Error("No order"))).toEqual({ ...text("No order"), isError: true });
});

test.each([false, true])(
  "text cut through an emoji is sent well-formed, with isError %s",
  async (isError) => {
    const cut = `${"🙂🙂".slice(0, 3)} [cut]`;
    expect(await replyTo(() => ({ ...text(cut), structuredContent: { cut }, isError }))).toEqual({
      ...text("🙂\ufffd [cut]"),
      structuredContent: { cut: "🙂\ufffd [cut]" },
      isError,
    });
  },
);
