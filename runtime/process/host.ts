// What the runtime needs from its platform. The types are declared here, so that this code compiles with
// neither @types/node nor the DOM library, and loads where there is no `process`.
import { safely } from "../fields.ts";

export interface HostSignal {
  readonly aborted: boolean;
  readonly reason?: unknown;
  addEventListener(type: "abort", listener: () => void): void;
  removeEventListener(type: "abort", listener: () => void): void;
}

export interface HostStream {
  readonly fd?: number;
  readonly isTTY?: boolean;
  readonly writableLength: number;
  readonly _handle?: { fd?: number; setBlocking?(blocking: boolean): unknown };
  write(chunk: unknown, ...rest: unknown[]): boolean;
  on(event: string, listener: () => void): unknown;
  listenerCount(event: string): number;
}

interface HostProcess extends Partial<Record<"stdin" | "stdout" | "stderr", HostStream>> {
  env?: Record<string, string | undefined>;
  argv?: string[];
  platform?: string;
  pid: number;
  exitCode?: number | undefined;
  exit(code: number): never;
  kill(pid: number, signal: string): unknown;
  on(event: string, listener: (error: unknown, origin?: string) => void): unknown;
  once(event: string, listener: () => void): unknown;
  listenerCount(event: string): number;
  getActiveResourcesInfo?(): string[];
  _getActiveHandles?(): { listening?: boolean }[];
  getBuiltinModule?(name: string): unknown;
}

interface Host {
  process?: HostProcess;
  navigator?: { userAgent?: string };
  Bun?: unknown;
  Deno?: {
    permissions: { querySync(permission: object): { state: string } };
    stderr: { write(bytes: Uint8Array): Promise<number>; writeSync(bytes: Uint8Array): number };
  };
  console: Record<string, unknown> & { error(text: string): void };
  performance: { now(): number };
  AbortController: new () => { signal: HostSignal; abort(reason?: unknown): void };
  Buffer?: { byteLength(text: string): number; from(bytes: unknown): object };
  TextEncoder: new () => { encode(text: string): Uint8Array };
  setTimeout(callback: () => void, ms: number): HostTimer;
  clearTimeout(timer: HostTimer | undefined): void;
}

/** A number, on platforms other than Node. */
export interface HostTimer {
  unref?(): unknown;
}

export const host = globalThis as unknown as Host;

/** Undefined on Workers, whose `process` only imitates one: it has no streams of its own to write or end. */
export const ownProcess = host.navigator?.userAgent === "Cloudflare-Workers" ? undefined : host.process;

/** Milliseconds on a clock that never steps back. */
export function now(): number {
  return safely(() => host.performance.now()) ?? Date.now();
}

/** Without the permission, Deno would throw, or stop to ask the user. */
export function isPermitted(name: string, variable?: string): boolean {
  return (host.Deno?.permissions.querySync({ name, variable }).state ?? "granted") === "granted";
}

const NEEDED_PERMISSIONS: Record<string, string[]> = { "node:fs": ["read", "write"], "node:os": ["sys"] };

/** A static import of a Node module would fail in neutral bundles and on Workers. */
export function builtin<Module>(name: string): Module | undefined {
  if (NEEDED_PERMISSIONS[name]?.some((needed) => !safely(() => isPermitted(needed)))) return undefined;
  return safely(() => host.process?.getBuiltinModule?.(name) as Module);
}

/** Starts a timer that cannot crash the process, and that keeps it alive only if asked to. */
export function later(task: () => void, ms: number, keepAlive = false): HostTimer | undefined {
  // A longer delay overflows, and fires at once.
  const timer = safely(() => host.setTimeout(() => safely(task), Math.min(ms, 2 ** 31 - 1)));
  if (!keepAlive) safely(() => timer?.unref?.());
  return timer;
}

export function utf8(text: string): Uint8Array {
  return new host.TextEncoder().encode(text);
}

export function byteLength(text: string): number {
  return safely(() => host.Buffer?.byteLength(text)) ?? utf8(text).length;
}
