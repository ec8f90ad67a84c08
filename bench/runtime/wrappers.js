// The contenders. Each gives `handler(name, fn)` and `server(server)`, and logs or traces every call.
import { AsyncLocalStorage } from "node:async_hooks";
import { writeSync } from "node:fs";

const TIMEOUT_MS = 600_000;
const unchanged = { handler: (_name, handler) => handler, server: (server) => server };

/** What an author would write around a resilience library. */
async function withPino(protect) {
  const { pino } = await import("pino");
  // The cheapest of its ordinary set-ups: `pino.destination(2)` costs more.
  const logger = pino({}, process.stderr);
  const handler = (tool, unprotected) => {
    const run = protect(unprotected);
    return async (args, extra) => {
      const start = performance.now();
      try {
        const result = await run(args, extra);
        logger.info({ tool, args, outcome: "succeeded", latencyMs: performance.now() - start });
        return result;
      } catch (error) {
        logger.error({ tool, args, outcome: "failed", latencyMs: performance.now() - start, err: error });
        return { content: [{ type: "text", text: error.message }], isError: true };
      }
    };
  };
  return { ...unchanged, handler };
}

async function withCockatiel(options) {
  const { ExponentialBackoff, handleAll, retry, timeout, TimeoutStrategy, wrap } = await import("cockatiel");
  const policy = wrap(
    retry(handleAll, { maxAttempts: 2, backoff: new ExponentialBackoff() }),
    timeout(TIMEOUT_MS, { strategy: TimeoutStrategy.Aggressive, ...options }),
  );
  return withPino((handler) => (args, extra) => policy.execute(() => handler(args, extra), extra.signal));
}

export const WRAPPERS = {
  bare: () => unchanged,

  async harden() {
    const { harden, hardenServer } = await import("../../dist/runtime.js");
    return { handler: harden, server: hardenServer };
  },

  /** The least that anything pays to know which call a later rejection belongs to, and to log at once. */
  floor() {
    const storage = new AsyncLocalStorage();
    return {
      ...unchanged,
      handler: (name, handler) => (args, extra) => (
        writeSync(2, "\n"),
        storage.run(name, handler, args, extra)
      ),
    };
  },

  /** By default it aborts a signal after every success, which is much of its cost. */
  cockatiel: () => withCockatiel({ abortOnReturn: false }),

  async opossum() {
    const { default: CircuitBreaker } = await import("opossum");
    return withPino((handler) => {
      const breaker = new CircuitBreaker(handler, { timeout: TIMEOUT_MS });
      return (args, extra) => breaker.fire(args, extra);
    });
  },

  async sentry() {
    const { createStackParser, createTransport, initAndBind } = await import("@sentry/core");
    const { ServerRuntimeClient, wrapMcpServerWithSentry } = await import("@sentry/core/server");
    initAndBind(ServerRuntimeClient, {
      // Never contacted: the transport keeps everything in memory.
      dsn: "http://key@127.0.0.1/1",
      transport: (options) => createTransport(options, async () => ({ statusCode: 200 })),
      tracesSampleRate: 1,
      integrations: [],
      stackParser: createStackParser(),
    });
    return { ...unchanged, server: (server) => wrapMcpServerWithSentry(server, { recordInputs: true }) };
  },
};
