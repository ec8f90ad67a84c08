import { errorOf, isFields, textOf, type LogRecord } from "./record.ts";

/** What a record says of the requests that its call made. */
export interface Upstream {
  /** That of the latest request that failed, or else of the latest. */
  host: string | undefined;
  someFailed: boolean;
  /** Fetching a token does not count as a request that worked. */
  allFailed: boolean;
  /** Such as `503` or `ECONNREFUSED`. */
  answer: string | undefined;
}

export function upstreamOf({ fields: { upstream } }: LogRecord): Upstream | undefined {
  if (!isFields(upstream)) return undefined;
  const { sent, failed, noted } = upstream;
  const { host, status, code } = isFields(upstream.last) ? upstream.last : {};
  const someFailed = typeof failed === "number" && failed > 0;
  return {
    host: textOf(host),
    someFailed,
    allFailed: someFailed && (noted ?? failed === sent) === true,
    // A body that was cut short has both, and its status would hide the failure.
    answer: textOf(code) ?? (typeof status === "number" ? String(status) : undefined),
  };
}

/** The host of a request that was still open when the record was written. */
export function awaitedHostOf({ fields: { upstream } }: LogRecord): string | undefined {
  return isFields(upstream) && isFields(upstream.waitingFor) ? textOf(upstream.waitingFor.host) : undefined;
}

/** A cancellation sooner than this may be a user's change of mind. */
const HANG_MS = 10_000;

/** The host that a call gave up waiting for. */
export function silentHostOf(call: LogRecord): string | undefined {
  const { outcome, latencyMs } = call.fields;
  const gaveUp =
    outcome === "cancelled"
      ? Number(latencyMs) >= HANG_MS
      : outcome === "failed" && errorOf(call).kind === "timeout";
  return gaveUp ? awaitedHostOf(call) : undefined;
}
