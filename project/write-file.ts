import fs from "node:fs";
import path from "node:path";
import { Refusal } from "./refusal.ts";

const ANY_WRITE = 0o222;

/** A rename asks only for the folder's permission, and root, as in a container, needs none. So this asks for the file's. */
export function assertWritable(file: string): void {
  if ((fs.statSync(file).mode & ANY_WRITE) === 0) {
    throw new Refusal("This file is read-only. Make it writable and run again, or skip it with --ignore.");
  }
  fs.accessSync(file, fs.constants.W_OK);
}

/**
 * Replaces a file in one step, keeping its mode and owner, so that an interruption leaves the old text or the new.
 * The usual libraries for this take one `write` call for the whole file, and so truncate it on a full disk.
 */
export function writeAtomically(file: string, text: string): void {
  const before = fs.statSync(file, { throwIfNoEntry: false });
  const target = before ? fs.realpathSync(file) : file;
  if (before) assertWritable(target);

  const draft = path.join(path.dirname(target), `.mcp-harden-${process.pid}.tmp`);
  try {
    fs.writeFileSync(draft, text, { mode: before?.mode });
    if (before) {
      if (process.getuid?.() === 0) fs.chownSync(draft, before.uid, before.gid);
      fs.chmodSync(draft, before.mode);
    }
    fs.renameSync(draft, target);
  } catch (error) {
    fs.rmSync(draft, { force: true });
    throw error;
  }
}
