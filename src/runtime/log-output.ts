// Where log lines go. Nothing here waits for a reader, throws, or queues without bound.
import { warnOnce } from "./environment.ts";
import { textAt } from "./fields.ts";
import { builtin, host, now, ownProcess, utf8, type HostStream } from "./host.ts";
import { shared } from "./shared.ts";

interface HostFiles {
  writeSync(fd: number, data: string | Uint8Array): number;
  appendFileSync(path: string, text: string, options: { mode: number }): void;
  renameSync(from: string, to: string): void;
  statSync(path: string, options: { throwIfNoEntry: false }): { size: number; isFIFO(): boolean } | undefined;
}

const MAX_QUEUED_BYTES = 1024 * 1024;
const MAX_FILE_BYTES = 10 * 1024 * 1024;
const LAST_WORDS_MS = 1000;

const hostFiles = builtin<HostFiles>("node:fs");

export const stderrState = shared("stderr", () => ({
  watched: false,
  /** Whether to write to the descriptor itself, which costs a fraction of the stream's time. */
  direct: false,
  /** Whether output diverted from stdout left a line unfinished. */
  midLine: false,
  dropped: 0,
}));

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

export function writeLine(line: string): void {
  writeToStderr(stderrState.midLine ? `\n${line}` : line);
  stderrState.midLine = false;
}

export function writeToStderr(chunk: string | Uint8Array): void {
  const stream = ownProcess?.stderr;
  if (!stream) return host.console.error(`${chunk}`.trimEnd());
  if (!stderrState.watched) watchStderr(stream);

  if (stream.writableLength > MAX_QUEUED_BYTES) {
    stderrState.dropped++;
    return;
  }
  const rest = stderrState.direct && stream.writableLength === 0 ? writeWhatFits(chunk) : chunk;
  if (rest) stream.write(rest);
}

/** For a process about to exit, which would lose whatever the stream still queues. */
export function writeLastWords(line: string): void {
  const stream = ownProcess?.stderr;
  if (stream?.fd !== 2 || stream.writableLength === 0) writeLine(line);
  if (stream?.fd !== 2 || stream.writableLength === 0) return;
  let rest: string | Uint8Array | undefined = `\n${line}`;
  for (const giveUpAt = now() + LAST_WORDS_MS; rest && now() < giveUpAt;) rest = writeWhatFits(rest);
}

function watchStderr(stream: HostStream): void {
  stderrState.watched = true;
  // With no listener, a host that closes the pipe would crash the server.
  stream.on("error", () => {});
  stream.on("drain", () => {
    const count = stderrState.dropped;
    if (count === 0) return;
    stderrState.dropped = 0;
    writeLine(`${JSON.stringify({ time: new Date(), level: "warn", event: "dropped", count })}\n`);
  });
}

/** Returns what a full pipe did not take. */
function writeWhatFits(chunk: string | Uint8Array): string | Uint8Array | undefined {
  if (!hostFiles) return chunk;
  try {
    const written = hostFiles.writeSync(2, chunk);
    if (written === host.Buffer.byteLength(chunk)) return undefined;
    return (typeof chunk === "string" ? utf8(chunk) : chunk).subarray(written);
  } catch (error) {
    return textAt(error, "code") === "EAGAIN" ? chunk : undefined;
  }
}
