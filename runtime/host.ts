// What the runtime needs from its platform. The types are declared here, so that this code compiles with
// neither @types/node nor the DOM library, and loads where there is no `process`.

export interface HostSignal {
  readonly aborted: boolean;
  readonly reason?: unknown;
  addEventListener(type: "abort", listener: () => void): void;
  removeEventListener(type: "abort", listener: () => void): void;
}

export interface HostController {
  readonly signal: HostSignal;
  abort(reason?: unknown): void;
}

/** A number, on platforms other than Node. */
export interface HostTimer {
  unref?(): unknown;
}

export interface HostStream {
  readonly fd?: number;
  readonly isTTY?: boolean;
  readonly writableLength: number;
  readonly _handle?: { setBlocking?(blocking: boolean): unknown };
  write(chunk: unknown, ...rest: unknown[]): boolean;
  on(event: "error" | "drain", listener: () => void): unknown;
}

interface HostProcess {
  env?: Record<string, string | undefined>;
  argv?: string[];
  platform?: string;
  stdin?: { on(event: "end", listener: () => void): unknown };
  stdout?: HostStream;
  stderr?: HostStream;
  exitCode?: number | undefined;
  exit(code: number): never;
  on(event: string, listener: (error: unknown, origin?: string) => void): unknown;
  once(event: string, listener: () => void): unknown;
  listenerCount(event: string): number;
  getActiveResourcesInfo?(): string[];
  getBuiltinModule?(name: string): unknown;
}

interface Host {
  process?: HostProcess;
  navigator?: { userAgent?: string };
  console: { error(text: string): void };
  performance: { now(): number };
  AbortController: new () => HostController;
  /** Only where there is `node:fs`. */
  Buffer: { byteLength(chunk: string | Uint8Array): number; from(bytes: Uint8Array): object };
  TextEncoder: new () => { encode(text: string): Uint8Array };
  setTimeout(callback: () => void, ms: number): HostTimer;
  clearTimeout(timer: HostTimer | undefined): void;
}

export const host = globalThis as unknown as Host;

/** Undefined on Workers, whose `process` only imitates one: it has no streams of its own to write or end. */
export const ownProcess = host.navigator?.userAgent === "Cloudflare-Workers" ? undefined : host.process;

/** Milliseconds on a clock that never steps back. */
export function now(): number {
  return host.performance.now();
}

/** A static import of a Node module would fail in neutral bundles and on Workers. */
export function builtin<Module>(name: string): Module | undefined {
  return host.process?.getBuiltinModule?.(name) as Module | undefined;
}

export function utf8(text: string): Uint8Array {
  return new host.TextEncoder().encode(text);
}

export function exceedsBytes(text: string, limit: number): boolean {
  // One UTF-16 unit takes one to three bytes, so most texts need no encoding.
  return text.length > limit || (text.length * 3 > limit && utf8(text).length > limit);
}
