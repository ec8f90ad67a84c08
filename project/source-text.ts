import { isUtf8 } from "node:buffer";
import { closeSync, constants, existsSync, fstatSync, openSync, readFileSync, readSync } from "node:fs";
import { Refusal } from "./refusal.ts";

const MAX_FILE_MEGABYTES = 2;
const MAX_FILE_BYTES = MAX_FILE_MEGABYTES * 1024 * 1024;

/** A file's text, and what it takes to write it back the way it was. */
export interface StoredText {
  /** Without its BOM. For a file that is too large, only its beginning. */
  readonly text: string;
  readonly bom: string;
  /** False where writing `text` back would change bytes that no edit touched. */
  readonly utf8: boolean;
  readonly tooLarge: boolean;
}

/** Where the files' texts come from: the disk, or git's index. */
export interface Store {
  has(file: string): boolean;
  read(file: string): StoredText;
}

export const DISK: Store = { has: existsSync, read: readStored };

export function readStored(file: string): StoredText {
  // Opening a named pipe would otherwise wait for a writer.
  const descriptor = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const stats = fstatSync(descriptor);
    if (!stats.isFile() && !stats.isDirectory())
      throw new Refusal("This is a pipe or a device, not a file. Save the source in a file, and name that.");
    if (stats.size <= MAX_FILE_BYTES) return decode(readFileSync(descriptor));
    const beginning = Buffer.alloc(MAX_FILE_BYTES + 1);
    readSync(descriptor, beginning);
    return decode(beginning);
  } finally {
    closeSync(descriptor);
  }
}

export function decode(bytes: Buffer): StoredText {
  const mark = bytes.toString("hex", 0, 3);
  // TypeScript compiles UTF-16 too, which is what Windows PowerShell saves.
  const encoding = mark.startsWith("fffe") ? "utf-16le" : mark.startsWith("feff") ? "utf-16be" : "utf-8";
  return {
    text: new TextDecoder(encoding).decode(bytes.subarray(0, MAX_FILE_BYTES)),
    bom: mark === "efbbbf" ? "\uFEFF" : "",
    utf8: isUtf8(bytes),
    tooLarge: bytes.length > MAX_FILE_BYTES,
  };
}

/** For a file that need not exist. */
export function readIfPresent(file: string): StoredText | undefined {
  try {
    return readStored(file);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw error;
  }
}

export function refuseIfTooLarge({ tooLarge }: StoredText): void {
  if (!tooLarge) return;
  throw new Refusal(
    `This file is over the limit of ${MAX_FILE_MEGABYTES} MB. Split it, or skip it with --ignore.`,
  );
}
