import path from "node:path";
import timers from "node:timers";
import { fileURLToPath } from "node:url";
import type { Frame } from "../protocol.ts";

const DEEP_ENOUGH = 100;

/** Nothing for Node's own scripts, and for this preload. */
export function fileOfScript(name: string | null | undefined): string | undefined {
  const file = name?.startsWith("file:") ? fileURLToPath(name) : name;
  return file && path.isAbsolute(file) && file !== __filename ? file : undefined;
}

/** The stack that queued the callback which is now running. */
let queuedBy: readonly NodeJS.CallSite[] = [];

/** The current stack, with the functions that await it or that queued it. */
export function currentFrames(): Frame[] {
  return [...callSites(), ...queuedBy].flatMap(frameOfSite);
}

/** Pools and drivers send a query from a later callback, when the tool's own line has left the stack. */
export function followQueuedCallbacks(isWanted: () => boolean): void {
  const follow = <Queue extends (...args: never[]) => unknown>(queue: Queue): Queue =>
    new Proxy(queue, {
      apply(target, self, [callback, ...rest]) {
        if (!isWanted() || typeof callback !== "function")
          return Reflect.apply(target, self, [callback, ...rest]);
        const sites = [...callSites(), ...queuedBy].slice(0, DEEP_ENOUGH);
        function run(this: unknown, ...args: unknown[]): void {
          queuedBy = sites;
          try {
            callback.apply(this, args);
          } finally {
            queuedBy = [];
          }
        }
        return Reflect.apply(target, self, [run, ...rest]);
      },
    });
  globalThis.setImmediate = timers.setImmediate = follow(timers.setImmediate);
  process.nextTick = follow(process.nextTick);
}

/** The current stack, or nothing if it was Node itself that called into this preload. */
export function callerFrames(): Frame[] {
  const frames = callSites()
    .filter((site) => site.getFileName() !== __filename)
    .map(frameOfSite);
  return frames[0]?.length ? frames.flat() : [];
}

function callSites(): NodeJS.CallSite[] {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Error.stackTraceLimit = DEEP_ENOUGH;
  Error.prepareStackTrace = (_, sites) => sites;
  const sites = new Error().stack as unknown as NodeJS.CallSite[];
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  return sites;
}

function frameOfSite(site: NodeJS.CallSite): Frame[] {
  return frameAt(site.getFileName(), site.getLineNumber(), site.getColumnNumber());
}

export function framesOfError(error: unknown): Frame[] {
  const stack = error instanceof Error ? String(error.stack) : "";
  return [...stack.matchAll(/^ +at (?:.*? \(|async )?(.+):(\d+):(\d+)\)?$/gm)].flatMap(
    ([, name, line, column]) => frameAt(name, Number(line), Number(column)),
  );
}

function frameAt(name: string | null | undefined, line: number | null, column: number | null): Frame[] {
  const file = fileOfScript(name);
  return file && line && column ? [{ file, line, column }] : [];
}
