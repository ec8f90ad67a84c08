// The line to the drill. It blocks, so that the server stands still between orders, and a report outlives a crash.
import fs from "node:fs";
import { isMainThread } from "node:worker_threads";
import { CONTROL_FD, type Order, type Report } from "../protocol.ts";

const { readSync, writeSync } = fs;
const kill = (process as unknown as { _kill(pid: number, signal: number): void })._kill;
const SIGKILL = 9;
const NEWLINE = 10;

export function report(message: Report): void {
  if (!isMainThread) return;
  const bytes = Buffer.from(`${JSON.stringify(message)}\n`);
  for (let sent = 0; sent < bytes.length;) sent += orDie(() => writeSync(CONTROL_FD, bytes, sent));
}

/** The drill sends one order, and no other until the server has paused. */
export function nextOrder(): Order {
  const chunks: Buffer[] = [];
  while (chunks.at(-1)?.at(-1) !== NEWLINE) {
    const chunk = Buffer.allocUnsafe(4000);
    const length = orDie(() => readSync(CONTROL_FD, chunk));
    chunks.push(chunk.subarray(0, length));
  }
  return JSON.parse(Buffer.concat(chunks).toString()) as Order;
}

/** Ends this process if the line is closed, which means that the drill has gone. */
function orDie(transfer: () => number): number {
  for (;;) {
    try {
      const length = transfer();
      if (length > 0) return length;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "EINTR") continue;
    }
    kill(process.pid, SIGKILL);
  }
}

/** Tells the drill of something that it cannot let through, and makes the error for the server. */
export function blocked(what: string): Error {
  report({ kind: "blocked", what });
  return Object.assign(new Error(`mcp-harden drill cannot contain ${what}.`), { code: "EPERM" });
}
