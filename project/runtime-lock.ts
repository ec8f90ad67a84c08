import fs from "node:fs";
import path from "node:path";

/** Far longer than the few writes take, so a lock this old was left by a process that died. */
const ABANDONED_MS = 30_000;
const PAUSE_MS = 10;

/**
 * Runs `work` in one process at a time. jscodeshift's workers would otherwise each add a name to the same
 * runtime file, and the last to write would drop the others'. A transform cannot await, so this blocks.
 */
export function withLockIn(folder: string, work: () => void): void {
  const lock = path.join(folder, ".mcp-harden.lock");
  while (!take(lock)) {
    const since = fs.statSync(lock, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (Math.abs(Date.now() - since) > ABANDONED_MS) fs.rmSync(lock, { force: true });
    else Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, PAUSE_MS);
  }
  try {
    work();
  } finally {
    fs.rmSync(lock, { force: true });
  }
}

function take(lock: string): boolean {
  try {
    fs.writeFileSync(lock, "", { flag: "wx" });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw error;
  }
}
