// Under stdio, stdout belongs to the protocol.
import type { ServerSettings } from "../call/call.ts";
import { dig, type Fields } from "../fields.ts";
import { stdioState } from "../log/sinks.ts";
import { guarded } from "../log/guard.ts";
import { writeToStderr } from "../log/stderr.ts";
import { operatorSettings } from "../process/environment.ts";
import { builtin, host, later, ownProcess } from "../process/host.ts";

const originalConsole: Fields = { ...host.console };

/** The real transport may be inside a wrapper: the author's own, or that of SDK v2's `serveStdio`. */
export function usesProcessStdio(transport: unknown, depth = 0): boolean {
  const stream = dig(transport, "_stdout");
  if (stream) return stream === ownProcess?.stdout;
  const isTransport = typeof dig(transport, "send") === "function";
  return (
    isTransport &&
    depth < 4 &&
    Object.values(transport as object).some((inner) => usesProcessStdio(inner, depth + 1))
  );
}

/** Sends all other output to stderr, `console.log` included. */
export function claimStdout(server: ServerSettings): void {
  const stdout = ownProcess?.stdout;
  if (stdioState.server || !stdout) return;
  Object.assign(stdioState, { server, file: undefined });
  operatorSettings(true);

  const write = stdout.write.bind(stdout);
  let midMessage = false;
  stdout.write = (chunk, ...rest) => {
    if (stdioState.sending) stdioState.sent++;
    if (stdioState.sending) return write(chunk, ...rest);
    const text = typeof chunk === "string" ? chunk : (guarded(() => `${host.Buffer?.from(chunk)}`) ?? "");
    // A message's newline may come in a write of its own.
    const passes = isProtocolMessage(text) || (midMessage && /^\r?\n$/.test(text));
    midMessage = passes && !text.endsWith("\n");
    if (passes) return write(chunk, ...rest);
    guarded(() => writeToStderr(text));
    const done = rest.find((argument) => typeof argument === "function");
    if (done) later(done as () => void, 0, true);
    return true;
  };

  // On Bun and Deno, the console does not write through the stream. One that the author has replaced stays.
  if (!host.Bun && !host.Deno) return;
  const { Console } = builtin<{ Console: new (stream: object) => Fields }>("node:console") ?? {};
  const routed = Console && new Console(stdout);
  for (const [name, method] of Object.entries(originalConsole)) {
    if (routed?.[name] && host.console[name] === method && !/^(?:error|warn|trace|assert)$/.test(name))
      host.console[name] = routed[name];
  }
}

/** Some servers write a notification by hand, and some transports write later than `send`. */
function isProtocolMessage(text: string): boolean {
  return /^(?:\{(?!\n)|Content-Length:)/.test(text) && /"jsonrpc": ?"2\.0"|\r\n\r\n/.test(text);
}
