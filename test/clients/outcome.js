import { expect } from "vitest";
import { serveTool } from "../runtime/in-memory.js";

const WARNING = "may have been made";
export const NOTE = "Note from mcp-harden";
export const READ_ONLY = { config: { inputSchema: {}, annotations: { readOnlyHint: true } } };

/** Calls `handler` once, as the tool of a hardened server, and sums up its reply and its log line. */
export async function outcomeOf(handler, settings) {
  const { reply, text, line } = await (await serveTool(handler, settings)).call();
  expect(JSON.stringify(line.upstream ?? {})).not.toMatch(/[/?]/);
  expect(text).not.toMatch(/never sent|not sent/i);
  const wait = /Wait (\d+) s/.exec(text)?.[1];
  return {
    reply,
    text,
    line,
    kind: line.error?.kind,
    warns: text.includes(WARNING),
    noted: text.includes(NOTE),
    waitSeconds: wait && Number(wait),
  };
}

/** The wait counts down from the response, so a busy machine shortens it. */
export const about = (seconds) => expect.toSatisfy((wait) => wait <= seconds && wait > seconds - 20);
