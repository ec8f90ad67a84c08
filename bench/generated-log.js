import fs from "node:fs";
import { call, DAY, failed, hourOf, seeded, START, toLines } from "../test/support/call-logs.js";

/** A month of twenty tools, of which one times out every afternoon. */
export function writeLog(file, lines) {
  const random = seeded(1);
  const next = (index) => {
    const time = START + (index / lines) * 30 * DAY;
    const tool = `tool_${Math.floor(20 * random() ** 2)}`;
    const luck = tool === "tool_3" && Math.floor(hourOf(time)) === 17 ? 0 : random();
    return call(time, tool, {
      id: random().toString(36).slice(2, 8),
      args: { query: `order ${index}`, limit: 20 },
      latencyMs: Math.round(50 / (random() + 0.001)) / 10,
      ...(luck < 0.02 ? failed("timeout") : luck < 0.05 ? failed("rejected") : {}),
    });
  };
  for (let done = 0; done < lines; done += 10_000) {
    const length = Math.min(10_000, lines - done);
    fs.appendFileSync(file, toLines(Array.from({ length }, (_, index) => next(done + index))));
  }
  return file;
}
