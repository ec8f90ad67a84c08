// Runs pieces of a test as tool calls.
import { harden } from "../../runtime/index.ts";

/** The reply to a call whose handler runs `work`. */
export function replyTo(work, signal) {
  const handler = async () => ({ content: [{ type: "text", text: JSON.stringify([await work()]) }] });
  return harden("tool", handler)({}, { signal });
}

/** The text of the error reply to such a call, or undefined if it succeeds. */
export async function errorOf(work) {
  const { isError, content } = await replyTo(work);
  return isError ? content.map(({ text }) => text).join("\n") : undefined;
}

/** What `work` returns or throws inside a call. */
export async function inCall(work, signal) {
  let outcome;
  await replyTo(async () => void ([outcome] = await Promise.allSettled([(async () => work())()])), signal);
  if (outcome.status === "rejected") throw outcome.reason;
  return outcome.value;
}

/** Starts `work` as a call, and cancels that once the request is out. */
export async function cancelDuring(work, isOut = () => new Promise(setImmediate)) {
  const controller = new AbortController();
  replyTo(work, controller.signal).catch(() => {});
  await isOut();
  controller.abort();
}

/** Unlike `once` from node:events, it is no listener for errors. */
export const next = (client, event) => new Promise((resolve) => client.once(event, resolve));
