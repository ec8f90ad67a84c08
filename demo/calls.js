import { startSession } from "./session.js";

/** The crash comes last, since it ends the session. */
export const CALLS = [
  { title: "A healthy call", tool: "find_order", args: { id: 1 } },
  { title: "The API times out", tool: "ship_order", args: { id: 1 }, trouble: "shipping times out" },
  { title: "The model misspells a filter", tool: "list_orders", args: { stauts: "open" } },
  { title: "A connection drops", tool: "find_order", args: { id: 3 }, trouble: "drops one connection" },
  { title: "The result holds a BigInt", tool: "order_total", args: { id: 2 }, hangsWhenFragile: true },
  { title: "A promise that nobody awaits fails", tool: "ship_order", args: { id: 4 } },
];

/** How long to wait for a reply that will never come. One that will is awaited, however slow the machine. */
const SILENCE_MS = 1500;

/** Sends each call in turn. Resolves to what the client saw of each, with the log lines it left. */
export async function sendCalls(project, shop, { isFragile = false } = {}) {
  const session = await startSession(project, shop);
  const replies = [];
  for (const { tool, args, trouble, hangsWhenFragile } of CALLS) {
    shop.trouble = trouble;
    const reply = await session.call(tool, args, isFragile && hangsWhenFragile ? SILENCE_MS : undefined);
    replies.push({ ...reply, crashed: !(await session.isAlive()) });
  }

  const lines = (await session.stop()).split("\n").filter((line) => line.startsWith("{"));
  const idOf = (line) => JSON.parse(line).id;
  const ids = [...new Set(lines.map(idOf))];
  return replies.map((reply, index) => ({
    ...reply,
    logLines: lines.filter((line) => idOf(line) === ids[index]),
  }));
}
