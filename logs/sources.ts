import { once } from "node:events";
import { createReadStream, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { join, normalize, resolve } from "node:path";
import type { Readable } from "node:stream";
import { Refusal } from "../project/refusal.ts";
import { logFileName, logFolder } from "../runtime/log/folder.ts";
import { printable } from "../terminal/text.ts";

/** A program that starts this one may leave a pipe open and never write to it. */
const STDIN_WAIT_MS = 3000;
/** A server's file in the log folder, or the older one beside it. */
const LOG_FILE = /^(mcp-(.*)\.log)(?:\.1)?$/;

export interface Source {
  name: string;
  open: () => Readable;
  /** Whose file this is, for the records that do not say. */
  server?: string | undefined;
}

export interface Input {
  sources: Source[];
  /** The user's log folder, if the sources are from there. */
  folder?: string;
}

/** The files that were named, or else standard input if it holds anything, or else the user's log folder. */
export async function inputFor(files: string[], server: string | undefined): Promise<Input> {
  // Overlapping globs name a file twice, which would double its counts.
  const distinct = new Map(files.map((file) => [resolve(file), file]));
  if (distinct.size > 0) return { sources: [...distinct.values()].map(sourceOf) };
  return (await stdinHasData()) ? { sources: [sourceOf("-")] } : inLogFolder(server);
}

function sourceOf(name: string): Source {
  return { name, open: () => (name === "-" ? process.stdin : createReadStream(name)) };
}

async function stdinHasData(): Promise<boolean> {
  const { stdin } = process;
  if (stdin.isTTY) return false;
  const signal = AbortSignal.timeout(STDIN_WAIT_MS);
  // An input that is empty from the start ends without ever being readable.
  await Promise.race([once(stdin, "readable", { signal }), once(stdin, "end", { signal })]).catch(() => {});
  if (stdin.readableLength > 0) return true;
  if (signal.aborted) {
    console.error(
      `Nothing came on standard input in ${STDIN_WAIT_MS / 1000} s, so this is from your log folder. ` +
        'To wait for a slow pipe, run "mcp-harden logs -".',
    );
  }
  stdin.destroy();
  return false;
}

function inLogFolder(server: string | undefined): Input {
  const path = logFolder(process.platform, process.env, homedir());
  if (path === undefined)
    throw new Refusal("You have no home folder, and so no log folder. Name a log file.");
  const folder = normalize(path);
  const files = namesIn(folder).flatMap((name) => {
    const [, current, owner] = LOG_FILE.exec(name) ?? [];
    return current === undefined ? [] : [{ ...sourceOf(join(folder, name)), current, owner }];
  });
  if (server === undefined) {
    const sources = files.map((file) => ({
      ...file,
      server: file.current === logFileName() ? undefined : file.owner,
    }));
    return { sources, folder };
  }
  // Where file names ignore case, two servers may share a file that only one of them named.
  const sources = files.filter(({ current }) => current.toLowerCase() === logFileName(server).toLowerCase());
  if (sources.length > 0 || files.length === 0) return { sources, folder };
  const owners = [...new Set(files.map(({ owner }) => owner))].join(", ");
  throw new Refusal(printable(`${folder} has no log of "${server}". It has logs of: ${owners}.`));
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder).sort();
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === "ENOENT") return [];
    throw new Refusal(printable(`Cannot read ${folder}: ${message}`));
  }
}
