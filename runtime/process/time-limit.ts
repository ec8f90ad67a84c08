import { safely } from "../fields.ts";
import { host } from "./host.ts";

/** Settles as `work` does, or rejects with a `TimeoutError` that names `what` after `ms`. */
export function withTimeLimit<Result>(
  work: PromiseLike<Result> | Result,
  ms: number,
  what: string,
): Promise<Result> {
  return new Promise<Result>((resolve, reject) => {
    const expire = (): void =>
      reject(Object.assign(new Error(`${what} took more than ${ms} ms`), { name: "TimeoutError" }));
    const timer = safely(() => host.setTimeout(expire, ms));
    Promise.resolve(work)
      .finally(() => safely(() => host.clearTimeout(timer)))
      .then(resolve, reject);
  });
}
