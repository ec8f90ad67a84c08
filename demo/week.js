import { renameSync, writeFileSync } from "node:fs";
import path from "node:path";
import { startSession } from "./session.js";

const DAYS = 7;

/**
 * Drives the server through the past week, an hour at a time, and has it log to `logFile`.
 * Shipping times out from 17:00 to 18:00, and now and then the other faults recur.
 */
export async function runWeek(project, shop, logFile) {
  const clock = path.join(project, "clock");
  const setClock = (time) => {
    writeFileSync(`${clock}.next`, String(time));
    renameSync(`${clock}.next`, clock);
  };
  setClock(Date.now());
  const session = await startSession(project, shop, {
    nodeArgs: ["--import", import.meta.resolve("./clock.js")],
    env: { DEMO_CLOCK: clock, MCP_HARDEN_LOG: logFile },
  });

  const today = new Date();
  for (let hour = 0; hour < DAYS * 24; hour++) {
    const time = new Date(
      today.getFullYear(),
      today.getMonth(),
      today.getDate() - DAYS,
      hour,
      (hour * 7) % 60,
    );
    setClock(time.getTime());
    shop.trouble = time.getHours() === 17 ? "shipping times out" : undefined;
    await Promise.all([
      session.call("find_order", { id: 1 }),
      session.call("ship_order", { id: 1 }),
      session.call("list_orders", hour % 17 === 3 ? { stauts: "open" } : { status: "open" }),
      session.call("order_total", { id: hour % 43 === 10 ? 2 : 1 }),
    ]);
  }
  await session.stop();
}
