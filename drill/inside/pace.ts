// Runs the server in steps, as the drill orders. Nothing here keeps the event loop alive, so Node's
// `beforeExit` says exactly when the server is waiting for nothing but a timer or the outside.
import fs from "node:fs";
import type { Order } from "../protocol.ts";
import { moveClockTo, nextTimer, now, setShortestDelay } from "./clock.ts";
import { setConditions } from "./conditions.ts";
import { breakHangingConnections, isAnyHanging } from "./connection.ts";
import { nextOrder, report } from "./control.ts";
import { takeCoverage } from "./coverage.ts";
import { watchForSecrets } from "./witness.ts";

const { fstatSync } = fs;
const { setImmediate, setInterval } = globalThis;

/** After this many timers in one order, short ones are stretched, or a fast poll would fire a million times. */
const MANY_TIMERS = 2500;
/** Just under the tick by which fetch counts its time limits. */
const STRETCHED_MS = 450;
const UNREF_EVERY_MS = 50;

let deadline = 0;
let until: Order["until"];
let timersFired = 0;
let outputBytes = 0;

export function startPacing(): void {
  const emit = process.emit.bind(process) as (...args: unknown[]) => boolean;
  process.emit = ((...args: unknown[]) => {
    if (args[0] !== "beforeExit") return emit(...args);
    setImmediate(step);
    return true;
  }) as typeof process.emit;
  // A file watcher or a message port would keep the loop from ever running dry.
  const unrefHandles = (): void => {
    const handles = (process as unknown as { _getActiveHandles(): { unref?(): void }[] })._getActiveHandles();
    for (const handle of handles) handle.unref?.();
  };
  setInterval(unrefHandles, UNREF_EVERY_MS).unref();
  process.stdin.unref();
  report({ kind: "contained" });
  follow(nextOrder());
}

function step(): void {
  const timer = nextTimer();
  const isEarly = until === "output" ? hasMoreOutput() : until === "settled" && !isAnyHanging();
  if (!isEarly && timer && timer.due <= deadline) {
    if (++timersFired === MANY_TIMERS) setShortestDelay(STRETCHED_MS);
    return timer.fire();
  }
  if (!isEarly) moveClockTo(deadline);
  hasMoreOutput();
  report({ kind: "paused", now });
  follow(nextOrder());
}

function hasMoreOutput(): boolean {
  const before = outputBytes;
  outputBytes = fstatSync(1).size;
  return outputBytes > before;
}

function follow(order: Order): void {
  if (order.coverage) report({ kind: "coverage", coverage: takeCoverage() });
  if (order.secrets) watchForSecrets(order.secrets);
  if (order.conditions) setConditions(order.conditions);
  if (order.skipMs) {
    breakHangingConnections();
    moveClockTo(now + order.skipMs);
  }
  deadline = now + (order.runMs ?? 0);
  until = order.until;
  timersFired = 0;
  setShortestDelay(0);
  if (order.stdin) process.stdin.push(Buffer.from(order.stdin));
}
