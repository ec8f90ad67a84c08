// A stdio server whose host has gone. A timer or a socket would keep it alive for good.
import { openCalls, type ServerSettings } from "../call/call.ts";
import { logEvent, logSlowCall } from "../log/lines.ts";
import { stderrState } from "../log/stderr.ts";
import { shared } from "../shared.ts";
import { timeLimitFrom } from "./environment.ts";
import { later, now, ownProcess } from "./host.ts";

/** The SDK's client sends SIGTERM two seconds after it has closed stdin. */
const CHECK_EVERY_MS = 1000;

/** For a server that has had a message from a client. */
export function watchForOrphaning(server: ServerSettings): void {
  shared("orphan", () => ownProcess?.stdin?.on("end", () => checkLater(server, now())) ?? true);
}

function checkLater(server: ServerSettings, idleSince: number): void {
  later(() => {
    // The host may be about to end the process, and these calls would then leave no trace.
    openCalls.forEach(logSlowCall);
    // The wait is long, so that a periodic flush runs first. Bun and Deno list no resources, and so no ports.
    const limit = timeLimitFrom(server.options.timeoutMs);
    const resources = ownProcess?.getActiveResourcesInfo?.() ?? [];
    // Among the resources, a Unix socket that listens looks like stdout.
    const listens =
      resources.includes("TCPServerWrap") || ownProcess?._getActiveHandles?.().some((each) => each.listening);
    const isOrphan = now() - idleSince >= limit && resources.length > 0 && !listens;
    // A log line that nobody reads must not keep the process alive either.
    const isStuck = stderrState.waiting === "write" && now() - idleSince > CHECK_EVERY_MS * 1.5;
    if (openCalls.size > 0 || !(isOrphan || isStuck))
      return checkLater(server, openCalls.size > 0 ? now() : idleSince);
    logEvent("warn", "orphaned");
    ownProcess?.kill(ownProcess.pid, "SIGTERM");
  }, CHECK_EVERY_MS);
}
