// A log file that several processes may share. When it is full, it is renamed to `<path>.1`.
import { safely, textAt } from "../fields.ts";
import { builtin, later } from "../process/host.ts";

interface HostFiles {
  openSync(path: string, flags: string, mode: number): number;
  writeSync(fd: number, text: string): number;
  closeSync(fd: number): void;
  mkdirSync(path: string, options?: { recursive: true; mode: number }): unknown;
  rmdirSync(path: string): void;
  realpathSync(path: string): string;
  renameSync(from: string, to: string): void;
  statSync(
    path: string,
    options?: { throwIfNoEntry: false },
  ): { size: number; mtimeMs: number; isFIFO(): boolean } | undefined;
}

const MAX_FILE_BYTES = 10 * 1024 * 1024;
/** The file is held open for only so long and so much, since another process or logrotate may move it. */
const HOLD_MS = 100;
const HOLD_CHARACTERS = 64 * 1024;

const hostFiles = builtin<HostFiles>("node:fs");
let heldFile: { path: string; fd: number; written: number } | undefined;

/** Returns why the file could not take the line, if it could not. */
export function appendToFile(path: string, line: string, makesFolder: boolean): string | undefined {
  if (!hostFiles) return "no file system";
  try {
    if (heldFile && (heldFile.path !== path || heldFile.written > HOLD_CHARACTERS)) releaseFile();
    heldFile ??= { path, fd: openLogFile(hostFiles, path, makesFolder), written: 0 };
    heldFile.written += hostFiles.writeSync(heldFile.fd, line);
    return undefined;
  } catch (error) {
    return textAt(error, "code") ?? "not a file";
  }
}

function openLogFile(files: HostFiles, path: string, makesFolder: boolean): number {
  const file = files.statSync(path, { throwIfNoEntry: false });
  // Opening a named pipe would wait for a reader.
  if (file?.isFIFO()) throw new Error("not a file");
  if (!file && makesFolder) files.mkdirSync(path.replace(/[^/]*$/, ""), { recursive: true, mode: 0o700 });
  if (file && file.size >= MAX_FILE_BYTES) safely(() => rotateFile(files, files.realpathSync(path)));
  later(releaseFile, HOLD_MS);
  return files.openSync(path, "a", 0o600);
}

function releaseFile(): void {
  const fd = heldFile?.fd;
  heldFile = undefined;
  if (fd !== undefined) safely(() => hostFiles?.closeSync(fd));
}

/** Under a lock, or a second process would put the new, short file in the place of the old one. */
function rotateFile(files: HostFiles, path: string): void {
  const lock = `${path}.lock`;
  // A lock this old was left by a process that was killed.
  safely(() => Date.now() - Number(files.statSync(lock)?.mtimeMs) > 10_000 && files.rmdirSync(lock));
  files.mkdirSync(lock);
  safely(() => Number(files.statSync(path)?.size) >= MAX_FILE_BYTES && files.renameSync(path, `${path}.1`));
  files.rmdirSync(lock);
}
