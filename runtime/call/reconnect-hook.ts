// Running the `reconnect` option.
import type { Diagnosis } from "../failure/diagnosis.ts";
import { logReconnect } from "../log/lines.ts";
import { now } from "../process/host.ts";
import { withTimeLimit } from "../process/time-limit.ts";
import { shared } from "../shared.ts";
import { runIn } from "./attempt.ts";
import { noteReconnect, optionOf, type Call } from "./call.ts";

const HOOK_TIME_LIMIT_MS = 10_000;

/** Each hook's latest run. It gives the time at which it replaced the client, or 0 if it failed. */
const hookRuns = shared("hookRuns", () => new WeakMap<object, { done: Promise<number>; at?: number }>());

/** Runs the call's hook, unless a run since `attemptStartedAt` has already replaced the client. */
export async function runReconnectHook(
  call: Call,
  { kind, status, source }: Diagnosis,
  attemptStartedAt: number,
): Promise<void> {
  const hook = optionOf(call, "reconnect");
  // An HTTP status came over a connection that works.
  if (!hook || status || (kind !== "connection" && kind !== "timeout")) return;

  let run = hookRuns.get(hook);
  if (!run || (run.at ?? Infinity) <= attemptStartedAt) {
    const startedAt = now();
    const report = (outcome: "succeeded" | "failed", error: unknown): number => {
      logReconnect(call.attempt, { client: "client", outcome, latencyMs: now() - startedAt, error });
      return (started.at = outcome === "succeeded" ? now() : 0);
    };
    // Outside the call, or the new client's sockets would count as its work for ever.
    const work = runIn(undefined, async () => hook(source));
    const started: { done: Promise<number>; at?: number } = {
      done: withTimeLimit(work, HOOK_TIME_LIMIT_MS, "The reconnect hook").then(
        () => report("succeeded", source),
        (error) => report("failed", error),
      ),
    };
    hookRuns.set(hook, (run = started));
  }
  if (await run.done) noteReconnect(call.attempt, "client");
}
