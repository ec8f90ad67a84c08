import { ParseError } from "./parse.ts";
import { Refusal } from "./refusal.ts";

/** Why a file could not be checked or migrated. */
export interface Problem {
  readonly path: string;
  readonly line: number;
  readonly column: number;
  readonly message: string;
}

export function problemOf(file: string, error: unknown, doing: "read" | "write" = "read"): Problem {
  const atTop = { path: file, line: 1, column: 1 };
  if (error instanceof Refusal) return { ...atTop, message: error.message };
  if (error instanceof ParseError) {
    const { line, column, message } = error;
    return { path: file, line, column, message: `Cannot parse this file: ${message}` };
  }
  const { syscall, message } = error as NodeJS.ErrnoException;
  if (syscall) return { ...atTop, message: `Cannot ${doing} this file: ${message.split(",", 1).join()}.` };
  return {
    ...atTop,
    message: `mcp-harden failed on this file (${message}). Please report that; --ignore skips the file meanwhile.`,
  };
}
