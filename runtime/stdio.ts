// Under stdio the server owns its process, and stdout belongs to the protocol.
import { openCalls } from "./call.ts";
import { processState } from "./fatal.ts";
import { dig } from "./fields.ts";
import { host, ownProcess } from "./host.ts";
import { logSlowCall } from "./log.ts";
import { shared } from "./shared.ts";
import { stderrState, writeToStderr } from "./stderr.ts";

/** The SDK's client sends SIGTERM two seconds after it has closed stdin. */
const LAST_CHANCE_MS = 1000;

/** `sending` is true while a tapped transport writes a message. */
export const stdoutState = shared("stdout", () => ({ sending: false }));

export function usesProcessStdio(transport: unknown): boolean {
  // SDK v2's `serveStdio` connects the server to a channel over the real transport.
  const stream = dig(transport, "_stdout") ?? dig(transport, "_wire", "_stdout");
  return stream !== undefined && stream === ownProcess?.stdout;
}

/** Sends all other output to stderr, `console.log` included, and logs the calls that outlive the client. */
export function claimStdio(): void {
  const stdout = ownProcess?.stdout;
  if (processState.ownsStdio || !stdout) return;
  processState.ownsStdio = true;
  // Not a listener for the signal itself, which would keep a blocked process from dying of it.
  ownProcess?.stdin?.on("end", () =>
    host.setTimeout(() => openCalls.forEach(logSlowCall), LAST_CHANCE_MS).unref?.(),
  );

  const write = stdout.write.bind(stdout);
  let midMessage = false;
  stdout.write = (chunk, ...rest) => {
    if (stdoutState.sending) return write(chunk, ...rest);
    const text = typeof chunk === "string" ? chunk : host.Buffer.from(chunk as Uint8Array).toString();
    // A message's newline may come in a write of its own.
    const passes = isProtocolMessage(text) || (midMessage && /^\r?\n$/.test(text));
    midMessage = passes && !text.endsWith("\n");
    if (passes) return write(chunk, ...rest);
    if (text) stderrState.midLine = !text.endsWith("\n");
    writeToStderr(chunk as string | Uint8Array);
    const done = rest.find((argument) => typeof argument === "function") as (() => void) | undefined;
    if (done) host.setTimeout(done, 0);
    return true;
  };
}

/** Some servers write a notification by hand, and some transports write later than `send`. */
function isProtocolMessage(text: string): boolean {
  return (
    /^(?:\{|Content-Length:)/.test(text) &&
    /"jsonrpc": ?"2\.0"|\r\n\r\n/.test(text) &&
    !text.startsWith("{\n")
  );
}
