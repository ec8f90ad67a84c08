import { host } from "./host.ts";

/** Settles as `work` does, or rejects with a `TimeoutError` that names `what` after `ms`. */
export function withTimeLimit<Result>(
  work: PromiseLike<Result> | Result,
  ms: number,
  what: string,
): Promise<Result> {
  return new Promise<Result>((resolve, reject) => {
    const timer = host.setTimeout(() => reject(timeoutError(`${what} took more than ${ms} ms`)), ms);
    Promise.resolve(work)
      .finally(() => host.clearTimeout(timer))
      .then(resolve, reject);
  });
}

export function timeoutError(message: string): Error {
  return Object.assign(new Error(message), { name: "TimeoutError" });
}
