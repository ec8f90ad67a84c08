// The log file that MCP_HARDEN_LOG names.
import { warnOnce } from "./environment.ts";
import { textAt } from "./fields.ts";
import { builtin } from "./host.ts";

interface HostFiles {
  appendFileSync(path: string, text: string, options: { mode: number }): void;
  renameSync(from: string, to: string): void;
  statSync(path: string, options: { throwIfNoEntry: false }): { size: number; isFIFO(): boolean } | undefined;
}

const MAX_FILE_BYTES = 10 * 1024 * 1024;

const hostFiles = builtin<HostFiles>("node:fs");

/** Returns false if the file cannot take the line. */
export function appendToFile(path: string, line: string): boolean {
  try {
    // Opened afresh each time, so that several servers can share a file and logrotate can move it.
    const file = hostFiles?.statSync(path, { throwIfNoEntry: false });
    if (!hostFiles || file?.isFIFO()) throw new Error("not a file");
    if (file && file.size + line.length > MAX_FILE_BYTES) hostFiles.renameSync(path, `${path}.1`);
    hostFiles.appendFileSync(path, line, { mode: 0o600 });
    return true;
  } catch (error) {
    const reason = textAt(error, "code") ?? textAt(error, "message");
    warnOnce(`cannot write to MCP_HARDEN_LOG, ${path} (${reason}). Logging to stderr.`);
    return false;
  }
}
