import type { Fault } from "./protocol.ts";
import type { SchemaProblem } from "./schemas.ts";
import type { Place } from "./sources.ts";

/** From the worst to the least telling. */
export const VERDICTS = [
  "crash",
  "leak",
  "no_reply",
  "silent",
  "late",
  "noted",
  "truthful",
  "not_reached",
] as const;
export type Verdict = (typeof VERDICTS)[number];

/** What one tool did under one fault. */
export interface Cell {
  readonly tool: string;
  readonly fault: Fault;
  readonly verdict: Verdict;
  /** The line to change. */
  readonly place?: Place;
  /** What the model would have read, what happened instead, or why the tool was not reached. */
  readonly text: string;
}

export interface Results {
  readonly cells: readonly Cell[];
  readonly schemas: readonly SchemaProblem[];
  /** The server's script, which stands for a line that is not known. */
  readonly entry: string;
}

export function isBad(verdict: Verdict): boolean {
  return VERDICTS.indexOf(verdict) <= VERDICTS.indexOf("silent");
}

/** A page where JSON was expected may be just what a tool is for, so `garbage` only warns. */
export function fails({ fault, verdict }: Pick<Cell, "fault" | "verdict">): boolean {
  return isBad(verdict) && fault !== "garbage";
}

export function isReached({ verdict }: Cell): boolean {
  return verdict !== "not_reached";
}
