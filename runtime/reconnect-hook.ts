// Running the `reconnect` option.
import { runIn } from "./attempt.ts";
import { optionOf, type Call } from "./call.ts";
import { noteReconnect } from "./connection.ts";
import type { Diagnosis } from "./diagnose.ts";
import { now } from "./host.ts";
import { logReconnect } from "./log.ts";
import { shared } from "./shared.ts";
import { withTimeLimit } from "./time-limit.ts";

interface HookRun {
  readonly succeeded: Promise<boolean>;
  /** An attempt that began before this failed on the old client. Infinity while the hook runs. */
  coversUntil: number;
}

const HOOK_TIME_LIMIT_MS = 10_000;
const HOOK_CLIENT = "client";

const hookRuns = shared("hookRuns", () => new WeakMap<object, HookRun>());

/** Runs the call's hook, unless a run since `attemptStartedAt` has already replaced the client. */
export async function runReconnectHook(
  call: Call,
  problem: Diagnosis,
  attemptStartedAt: number,
): Promise<void> {
  const hook = optionOf(call, "reconnect");
  // An HTTP status came over a connection that works.
  if (!hook || problem.status || problem.kind === "rate_limit") return;
  const { attempt } = call;

  let run = hookRuns.get(hook);
  if (!run || run.coversUntil < attemptStartedAt) {
    const startedAt = now();
    const finish = (succeeded: boolean, error: unknown): boolean => {
      started.coversUntil = succeeded ? now() : -1;
      const outcome = succeeded ? "succeeded" : "failed";
      logReconnect(attempt, { client: HOOK_CLIENT, outcome, latencyMs: now() - startedAt, error });
      return succeeded;
    };
    // Outside the call, or the new client's sockets would count as its work for ever.
    const work = runIn(undefined, async () => hook(problem.source));
    const started: HookRun = {
      coversUntil: Infinity,
      succeeded: withTimeLimit(work, HOOK_TIME_LIMIT_MS, "The reconnect hook").then(
        () => finish(true, problem.source),
        (error) => finish(false, error),
      ),
    };
    hookRuns.set(hook, (run = started));
  }
  if (await run.succeeded) noteReconnect(attempt, HOOK_CLIENT);
}
