import path from "node:path";
import { fileURLToPath } from "node:url";
import type { Frame } from "../protocol.ts";

const DEEP_ENOUGH = 100;

/** Nothing for Node's own scripts, and for this preload. */
export function fileOfScript(name: string | null | undefined): string | undefined {
  const file = name?.startsWith("file:") ? fileURLToPath(name) : name;
  return file && path.isAbsolute(file) && file !== __filename ? file : undefined;
}

/** The current stack, with the functions that await it. */
export function currentFrames(): Frame[] {
  return callSites().flatMap(frameOfSite);
}

/** The same, but empty if it was Node itself that called into this preload. */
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
