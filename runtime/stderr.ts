// Writing to stderr. Nothing here throws or queues without bound, and only an exit waits for a reader.
import { textAt } from "./fields.ts";
import { builtin, host, now, ownProcess, utf8, type HostStream, type HostTimer } from "./host.ts";
import { shared } from "./shared.ts";

type Chunk = string | Uint8Array;

const MAX_QUEUED_BYTES = 1024 * 1024;
const LAST_WORDS_MS = 1000;
const POLL_MS = 20;
/** No child process starts and ends in less. */
const CHILD_LIFE_MS = 1;

const descriptors = builtin<{ writeSync(fd: number, data: Chunk): number }>("node:fs");

export const stderrState = shared("stderr", () => ({
  watched: false,
  /** Whether output diverted from stdout left a line unfinished. */
  midLine: false,
  /** What the pipe has not yet taken. In the stream, it would keep the process alive after its client left. */
  backlog: [] as Chunk[],
  backlogLength: 0,
  timer: undefined as HostTimer | undefined,
  restoredAt: 0,
  dropped: 0,
}));

export function writeLine(line: string): void {
  writeToStderr(stderrState.midLine ? `\n${line}` : line);
  stderrState.midLine = false;
}

export function writeToStderr(chunk: Chunk): void {
  const stream = ownProcess?.stderr;
  if (!stream) return host.console.error(`${chunk}`.trimEnd());
  if (!stderrState.watched) watchStderr(stream);

  if (stream.writableLength + stderrState.backlogLength > MAX_QUEUED_BYTES) stderrState.dropped++;
  else if (isDirect(stream)) addToBacklog(chunk);
  else stream.write(chunk);
  if (stderrState.backlog.length > 0) keepWriting(stream);
}

/** For a process about to exit, which would lose whatever the stream still queues. */
export function writeLastWords(line: string): void {
  const stream = ownProcess?.stderr;
  if (!descriptors || stream?.fd !== 2 || stream.isTTY) return writeLine(line);
  addToBacklog(stderrState.midLine || stream.writableLength > 0 ? `\n${line}` : line);
  flushBacklog();
}

/** For the same moment. It blocks, for as long as the reader keeps reading. */
export function flushBacklog(): void {
  for (let giveUpAt = now() + LAST_WORDS_MS; stderrState.backlog.length > 0 && now() < giveUpAt;) {
    if (writeBacklog()) giveUpAt = now() + LAST_WORDS_MS;
  }
}

/** Whether to write to the descriptor itself. Not if someone, such as pm2 or a test, has replaced `write`. */
function isDirect(stream: HostStream): boolean {
  const replaced = Object.prototype.hasOwnProperty.call(stream, "write");
  return !!descriptors && stream.fd === 2 && !stream.isTTY && !replaced && ownProcess?.platform !== "win32";
}

function addToBacklog(chunk: Chunk): void {
  stderrState.backlog.push(chunk);
  stderrState.backlogLength += chunk.length;
}

function keepWriting(stream: HostStream): void {
  // The author's own output may be halfway through a line.
  if (stream.writableLength === 0) writeBacklog();
  if (stderrState.backlog.length === 0 || stderrState.timer) return;
  stderrState.timer = host.setTimeout(() => {
    stderrState.timer = undefined;
    keepWriting(stream);
  }, POLL_MS);
  stderrState.timer.unref?.();
}

/** Writes what the pipe has room for, and returns whether that was anything. */
function writeBacklog(): boolean {
  const { backlog, backlogLength } = stderrState;
  restoreNonBlocking();
  for (let chunk = backlog[0]; chunk !== undefined; chunk = backlog[0]) {
    const rest = writeWhatFits(chunk);
    stderrState.backlogLength -= chunk.length - (rest?.length ?? 0);
    if (rest) {
      backlog[0] = rest;
      return stderrState.backlogLength !== backlogLength;
    }
    backlog.shift();
  }
  reportDropped();
  return true;
}

/**
 * A child process that inherits stderr leaves it blocking, and a full pipe would then freeze the server.
 * While a child runs the mode is left alone, since few programs cope with a write that would block.
 */
function restoreNonBlocking(): void {
  const time = now();
  if (time - stderrState.restoredAt < CHILD_LIFE_MS) return;
  stderrState.restoredAt = time;
  if (ownProcess?.platform === "win32" || ownProcess?.getActiveResourcesInfo?.().includes("ProcessWrap"))
    return;
  ownProcess?.stderr?._handle?.setBlocking?.(false);
}

function watchStderr(stream: HostStream): void {
  stderrState.watched = true;
  // With no listener, a host that closes the pipe would crash the server.
  stream.on("error", () => {});
  stream.on("drain", reportDropped);
}

function reportDropped(): void {
  const count = stderrState.dropped;
  if (count === 0 || stderrState.backlog.length > 0) return;
  stderrState.dropped = 0;
  writeLine(`${JSON.stringify({ time: new Date(), level: "warn", event: "dropped", count })}\n`);
}

/** Returns what a full pipe did not take. */
function writeWhatFits(chunk: Chunk): Chunk | undefined {
  try {
    const written = descriptors?.writeSync(2, chunk);
    if (written === host.Buffer.byteLength(chunk)) return undefined;
    return (typeof chunk === "string" ? utf8(chunk) : chunk).subarray(written);
  } catch (error) {
    return textAt(error, "code") === "EAGAIN" ? chunk : undefined;
  }
}
