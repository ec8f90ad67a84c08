// Writing to stderr, which the host may never read. Nothing here waits for a reader or queues without bound.
import { safely, textAt } from "../fields.ts";
import { builtin, host, later, now, ownProcess, utf8, type HostStream } from "../process/host.ts";
import { shared } from "../shared.ts";

const MAX_QUEUED_BYTES = 1024 * 1024;
const POLL_MS = 20;
/** How long an exit gives a reader that is only a little behind. */
const LAST_WORDS_MS = 100;

const descriptors = builtin<{
  writeSync(fd: number, bytes: Uint8Array): number;
  readFileSync(path: string, encoding: string): string;
}>("node:fs");

export const stderrState = shared("stderr", () => ({
  /** What the pipe has not yet taken. In the stream, it would keep the process alive after its client left. */
  backlog: [] as Uint8Array[],
  queuedBytes: 0,
  dropped: 0,
  /** For a timer, or for the end of a write. */
  waiting: undefined as "timer" | "write" | undefined,
  /** Whether output diverted from stdout left a line unfinished. */
  midLine: false,
  watched: false,
}));

export function writeLine(line: string, isLast = false): void {
  // The author's own output may be stuck halfway through a line.
  const isCut = stderrState.midLine || (isLast && ownProcess?.stderr?.writableLength);
  writeToStderr(isCut ? `\n${line}` : line, isLast);
}

export function writeToStderr(text: string, isLast = false): void {
  const stream = ownProcess?.stderr;
  if (text) stderrState.midLine = !text.endsWith("\n");
  if (!stream) return host.console.error(text.trimEnd());
  // With no listener, a host that closes the pipe would crash the server.
  if (!stderrState.watched) stream.on("error", () => {});
  stderrState.watched = true;

  // pm2 and tests replace `write` to capture it. On Bun, it is the stream's own.
  const isReplaced = !host.Bun && Object.prototype.hasOwnProperty.call(stream, "write");
  if (!isLast && stream.writableLength + stderrState.queuedBytes > MAX_QUEUED_BYTES) stderrState.dropped++;
  else if (isReplaced || stream.fd !== 2 || stream.isTTY || !(descriptors ?? host.Deno)) stream.write(text);
  else addToBacklog(text);
  if (!isLast && !stderrState.waiting) keepWriting(stream);
}

/** For a process about to exit, which would lose the backlog. */
export function flushStderr(): void {
  const stream = ownProcess?.stderr;
  // A write that is still under way means that the pipe is full, and where it can block, it would.
  if (!stream || stderrState.waiting === "write") return;
  for (let giveUpAt = now() + LAST_WORDS_MS; stderrState.queuedBytes > 0 && now() < giveUpAt;) {
    if (writeWhatFits(stream)) giveUpAt = now() + LAST_WORDS_MS;
  }
}

function addToBacklog(text: string): void {
  const bytes = utf8(text);
  stderrState.backlog.push(bytes);
  stderrState.queuedBytes += bytes.length;
}

function keepWriting(stream: HostStream): void {
  const carryOn = (written?: number): void => {
    stderrState.waiting = undefined;
    if (written) takeFromBacklog(written);
    keepWriting(stream);
  };
  const [bytes] = stderrState.backlog;
  const handle = stream._handle;
  if (!bytes) return;
  if (host.Deno || handle?.fd === -1) {
    // On Deno and on Windows, a pipe cannot be asked whether it has room. Only a thread can wait for that.
    stderrState.waiting = "write";
    const skip = (): void => carryOn(bytes.length);
    if (host.Deno) return void host.Deno.stderr.write(bytes).then(carryOn, skip);
    handle?.setBlocking?.(false);
    stream.write(bytes, skip);
    return void handle?.setBlocking?.(true);
  }
  while (stream.writableLength === 0 && writeWhatFits(stream));
  if (stderrState.queuedBytes > 0 && later(carryOn, POLL_MS)) stderrState.waiting = "timer";
}

/** Returns whether the pipe took anything. */
function writeWhatFits({ _handle: handle }: HostStream): boolean {
  const [bytes] = stderrState.backlog;
  if (!bytes) return false;
  // A child process that shares the pipe needs it to block. That is restored after the write, unless it is full.
  const childBlocks =
    handle && ownProcess?.getActiveResourcesInfo?.().includes("ProcessWrap") && stderrBlocks();
  handle?.setBlocking?.(false);
  try {
    takeFromBacklog(host.Deno?.stderr.writeSync(bytes) ?? descriptors?.writeSync(2, bytes) ?? bytes.length);
  } catch (error) {
    if (textAt(error, "code") === "EAGAIN") return false;
    takeFromBacklog(bytes.length);
  }
  if (childBlocks) handle.setBlocking?.(true);
  return true;
}

/** Only Linux tells. */
function stderrBlocks(): boolean {
  const info = safely(() => descriptors?.readFileSync("/proc/self/fdinfo/2", "utf8"));
  return /^flags:\s*\d*[0-3]\d{3}$|^flags:\s*\d{1,3}$/m.test(info ?? "");
}

function takeFromBacklog(length: number): void {
  const { backlog, dropped } = stderrState;
  const rest = backlog.shift()?.subarray(length);
  if (rest?.length) backlog.unshift(rest);
  stderrState.queuedBytes -= length;
  if (backlog.length > 0 || dropped === 0) return;
  stderrState.dropped = 0;
  addToBacklog(`${JSON.stringify({ time: new Date(), level: "warn", event: "dropped", count: dropped })}\n`);
}
