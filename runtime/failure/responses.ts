// What an HTTP response says, whether it was seen on its way in or found on an error.
import { dig } from "../fields.ts";
import type { ErrorKind } from "../log/events.ts";

/** Undefined for a success or an ordinary refusal. `reason` is what the error made of the body. */
export function kindOfResponse(status: number, headers: unknown, reason = ""): ErrorKind | undefined {
  if (status === 401) return "auth";
  if (status === 408 || status === 504) return "timeout";
  if (status >= 500) return "connection";
  // Not every service answers 429: some use 400 or 403, and GraphQL uses 200.
  const isLimited =
    status === 429 ||
    ((status === 400 || status === 403) &&
      /rate.?limit.{0,9}(?:exceeded|reached)|Throttl\w+Exception/i.test(reason)) ||
    (status === 403 && headerOf(headers, "retry-after") !== undefined) ||
    ((status === 403 || status === 200) && headerOf(headers, "x-ratelimit-remaining") === "0");
  return isLimited ? "rate_limit" : undefined;
}

/** In milliseconds, from `Retry-After` or, once the limit is used up, `x-ratelimit-reset`. */
export function waitAskedFor(status: number | undefined, headers: unknown): number | undefined {
  const usedUp = status === 429 || headerOf(headers, "x-ratelimit-remaining") === "0";
  const header = headerOf(headers, "retry-after") ?? (usedUp ? headerOf(headers, "x-ratelimit-reset") : "");
  // Seconds from now, seconds or milliseconds since 1970, or a date.
  const number = Number(header || NaN);
  const time = number > 1e12 ? number : number > 1e9 ? number * 1000 : Date.parse(header ?? "");
  const ms = number <= 1e9 ? number * 1000 : time - Date.now();
  return ms > 0 ? ms : undefined;
}

/** From a `Headers`, a plain object, or undici's list of names and values. */
export function headerOf(headers: unknown, name: string): string | undefined {
  if (Array.isArray(headers)) {
    const at = headers.findIndex((item, index) => index % 2 === 0 && `${item}`.toLowerCase() === name);
    return at < 0 ? undefined : `${headers[at + 1]}`;
  }
  const get = dig(headers, "get");
  return (typeof get === "function" ? get.call(headers, name) : dig(headers, name))?.toString();
}
