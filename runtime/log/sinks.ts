// Where each line of the log goes.
import type { ServerSettings } from "../call/call.ts";
import type { LogSink } from "../call/options.ts";
import { dig, safely } from "../fields.ts";
import { operatorSettings, readVariables } from "../process/environment.ts";
import { builtin, ownProcess } from "../process/host.ts";
import { shared } from "../shared.ts";
import type { LogEvent } from "./events.ts";
import { appendToFile } from "./file.ts";
import { logFileName, logFolder } from "./folder.ts";
import { warnOnce } from "./guard.ts";
import { flushStderr, writeLine } from "./stderr.ts";

export const stdioState = shared("stdio", () => ({
  /** The hardened server that talks over this process's stdin and stdout. */
  server: undefined as ServerSettings | undefined,
  /** True while it writes a message. */
  sending: false,
  /** How many it has written. */
  sent: 0,
  /** Its log file, or "" if the user has no folder for one. */
  file: undefined as string | undefined,
}));

export function writeEvent(event: LogEvent, server: ServerSettings | undefined, hasClient?: boolean): void {
  const line = `${JSON.stringify(event)}\n`;
  const sink = server?.options.log;
  const target = operatorSettings().log;
  let isDone = target === "off";
  if (sink) {
    isDone = writeToSink(sink, line);
  } else if (target === undefined) {
    // Most hosts do not keep a stdio server's stderr, so there it has only what someone should look at.
    const file =
      (stdioState.server || (hasClient && readsStdin())) && defaultLogFile(stdioState.server ?? server);
    isDone =
      !!file &&
      !appendToFile(file, line, true) &&
      dig(event, "outcome") === "succeeded" &&
      event.event === "tool_call";
  } else if (target !== "stderr" && !isDone) {
    const problem = appendToFile(target, line, false);
    if (problem) warnOnce(`cannot write to MCP_HARDEN_LOG, ${target} (${problem}). Logging to stderr.`);
    isDone = !problem;
  }
  // Wherever the log goes, the host's own record should say why the server exited.
  if (!isDone || event.level === "fatal") writeLine(line, event.level === "fatal");
  if (event.level === "fatal") flushStderr();
}

/** Under a framework, or behind a wrapper that hides its transport, this is the only sign of stdio. */
function readsStdin(): boolean {
  return !!safely(() => !ownProcess?.stdin?.isTTY && ownProcess?.stdin?.listenerCount("data"));
}

function defaultLogFile(server: ServerSettings | undefined): string {
  if (stdioState.file !== undefined) return stdioState.file;
  const home = safely(() => builtin<{ homedir(): string }>("node:os")?.homedir());
  const folder = logFolder(ownProcess?.platform, readVariables(), home);
  return (stdioState.file = folder ? `${folder}/${logFileName(server?.name)}` : "");
}

/** Returns false if the sink threw. */
function writeToSink(sink: LogSink, line: string): boolean {
  try {
    // A logger adds its own time and level.
    const { time, level, ...rest } = JSON.parse(line) as LogEvent;
    const result =
      typeof sink === "function"
        ? sink({ time, level, ...rest })
        : sink[level === "fatal" ? "error" : level](rest);
    if (dig(result, "then")) Promise.resolve(result).catch(() => safely(() => writeLine(line)));
    return true;
  } catch {
    return false;
  }
}
