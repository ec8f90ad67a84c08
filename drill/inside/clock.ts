// A virtual clock, which moves only when the server has nothing left to do. A ten-minute hang then costs
// no time, and a busy machine changes no verdict.
import { AsyncResource } from "node:async_hooks";
import timers from "node:timers";
import timerPromises from "node:timers/promises";
import { promisify } from "node:util";

const MAX_DELAY_MS = 2 ** 31 - 1;
/** Reading the time takes a little of it, so that a loop which waits for the clock ends. */
const READING_MS = 0.001;

export let now = 0;
const pending = new Set<Timer>();
let lastId = 0;
let shortestDelay = 0;

export class Timer {
  readonly id = ++lastId;
  due = 0;
  #isCleared = false;
  #hasRef = true;
  readonly #delay: number;
  readonly #repeats: boolean;
  readonly #callback: () => void;

  constructor(callback: () => void, delay: unknown, repeats = false) {
    this.#callback = AsyncResource.bind(callback, "Timeout", this);
    this.#delay = Number(delay) >= 1 && Number(delay) <= MAX_DELAY_MS ? Number(delay) : 1;
    this.#repeats = repeats;
    this.refresh();
  }

  fire(): void {
    now = Math.max(now, this.due);
    pending.delete(this);
    if (this.#repeats) this.refresh();
    this.#callback();
  }

  refresh(): this {
    this.due = now + Math.max(this.#delay, shortestDelay);
    if (!this.#isCleared) pending.add(this);
    return this;
  }

  close(): this {
    this.#isCleared = true;
    pending.delete(this);
    return this;
  }

  // A host keeps stdin open, so timers fire whether or not they would keep the process alive.
  ref(): this {
    this.#hasRef = true;
    return this;
  }

  unref(): this {
    this.#hasRef = false;
    return this;
  }

  hasRef(): boolean {
    return this.#hasRef;
  }

  [Symbol.toPrimitive](): number {
    return this.id;
  }

  [Symbol.dispose](): void {
    this.close();
  }
}

export function nextTimer(): Timer | undefined {
  let next: Timer | undefined;
  for (const timer of pending) if (!next || timer.due < next.due) next = timer;
  return next;
}

export function setShortestDelay(delay: number): void {
  shortestDelay = delay;
}

export function moveClockTo(time: number): void {
  now = Math.max(now, time);
}

export function replaceClock(): void {
  replaceTimers();
  const read = (): number => (now += READING_MS);
  const epoch = Date.now();
  const uptime = performance.now();
  const dateNow = (): number => Math.floor(epoch + read());
  Date.now = dateNow;
  globalThis.Date = Date.prototype.constructor = new Proxy(Date, {
    construct: (target, args, newTarget) =>
      Reflect.construct(target, args.length ? args : [dateNow()], newTarget),
  });
  performance.now = () => uptime + read();
  process.uptime = () => performance.now() / 1000;
  const bigint = (): bigint => BigInt(Math.round(performance.now() * 1e6));
  const hrtime = ([seconds, nanoseconds]: [number, number] = [0, 0]): [number, number] => {
    const elapsed = Number(bigint()) - seconds * 1e9 - nanoseconds;
    return [Math.floor(elapsed / 1e9), elapsed % 1e9];
  };
  process.hrtime = Object.assign(hrtime, { bigint });
  // No worker runs, so a wait with a limit can only time out. Node waits with none for its module hooks.
  const wait = Atomics.wait as (...args: unknown[]) => ReturnType<typeof Atomics.wait>;
  Atomics.wait = (array, index, value, timeout = Infinity) => {
    if (!Number.isFinite(timeout)) return wait(array, index, value);
    const outcome = wait(array, index, value, 0);
    if (outcome === "timed-out") moveClockTo(now + timeout);
    return outcome;
  };
}

function replaceTimers(): void {
  const starter =
    (repeats: boolean) =>
    (callback: (...args: unknown[]) => void, delay?: number, ...args: unknown[]): Timer => {
      const timer: Timer = new Timer(() => callback.apply(timer, args), delay, repeats);
      return timer;
    };
  const clear = (timer: unknown): void => {
    (timer instanceof Timer ? timer : [...pending].find(({ id }) => id === Number(timer)))?.close();
  };
  const replacements = {
    setTimeout: Object.assign(starter(false), { [promisify.custom]: sleep }),
    setInterval: starter(true),
    clearTimeout: clear,
    clearInterval: clear,
  };
  Object.assign(globalThis, replacements);
  Object.assign(timers, replacements);
  Object.assign(timerPromises, {
    setTimeout: sleep,
    async *setInterval(...args: Parameters<typeof sleep>) {
      for (;;) yield await sleep(...args);
    },
  });
  timerPromises.scheduler.wait = (delay, options) => sleep(delay, undefined, options);
  AbortSignal.timeout = (delay) => {
    const controller = new AbortController();
    const message = "The operation was aborted due to timeout";
    new Timer(() => controller.abort(new DOMException(message, "TimeoutError")), delay);
    return controller.signal;
  };
}

const realSleep = timerPromises.setTimeout;

function sleep<T>(delay?: number, value?: T, { signal }: { signal?: AbortSignal } = {}): Promise<T> {
  return new Promise((resolve) => {
    // Given an aborted signal, Node's own function rejects at once, with the error that callers expect.
    const abort = (): void => resolve(realSleep(0, value, { signal }));
    if (signal?.aborted) return abort();
    signal?.addEventListener("abort", abort, { once: true });
    new Timer(() => {
      signal?.removeEventListener("abort", abort);
      resolve(value as T);
    }, delay);
  });
}
