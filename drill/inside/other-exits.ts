// The ways out of a process that pass by node:net, node:fs and node:child_process.
import { EventEmitter } from "node:events";
import inspector from "node:inspector";
import Module from "node:module";
import os from "node:os";
import path from "node:path";
import { PassThrough } from "node:stream";
import v8 from "node:v8";
import workerThreads from "node:worker_threads";
import { blocked } from "./control.ts";

const HARMLESS_BINDINGS = new Set(["buffer", "config", "constants", "natives", "util", "uv"]);

/** Runs nothing and does not fail, because loggers start a worker as the server starts. */
class IdleWorker extends EventEmitter {
  readonly stdout = new PassThrough();
  readonly stderr = new PassThrough();
  constructor() {
    super();
    blocked("a worker thread");
  }
  postMessage(): void {
    blocked("a worker thread");
  }
  ref(): void {}
  unref(): void {}
  async terminate(): Promise<number> {
    return 0;
  }
}

function refuse(owner: object | undefined, names: string, what: string): void {
  for (const name of names.split(" ")) {
    if (!owner || !(name in owner)) continue;
    Reflect.set(owner, name, function () {
      throw blocked(what);
    });
  }
}

/** Nothing where this version of Node lacks the module. Loading an experimental one would print a warning. */
function builtin(name: string): object | undefined {
  const { emitWarning } = process;
  process.emitWarning = () => {};
  try {
    return process.getBuiltinModule(name);
  } catch {
    return undefined;
  } finally {
    process.emitWarning = emitWarning;
  }
}

export function containOtherExits(): void {
  Object.assign(workerThreads, { Worker: IdleWorker });
  refuse(builtin("node:sqlite"), "DatabaseSync Database backup", "node:sqlite");
  refuse(builtin("node:wasi"), "WASI", "WASI");
  refuse(builtin("node:trace_events"), "createTracing", "a trace file");
  refuse(v8, "writeHeapSnapshot setHeapSnapshotNearHeapLimit", "a heap snapshot");
  refuse(process.report, "writeReport", "a diagnostic report");
  refuse(inspector, "open", "the inspector's port");
  refuse(process, "execve _debugProcess", "another process");
  refuse(os, "setPriority", "another process");
  Object.assign(Module, { enableCompileCache: () => ({ status: 0 }) });
  for (const name of ["reportOnFatalError", "reportOnSignal", "reportOnUncaughtException"]) {
    Object.defineProperty(process.report, name, { get: () => false, set() {} });
  }

  const { binding, _kill } = process as unknown as {
    binding(name: string): unknown;
    _kill(pid: number, signal: number): number;
  };
  Object.assign(process, {
    dlopen(_: unknown, file: string) {
      throw blocked(`the native addon ${path.basename(file)}`);
    },
    binding(name: string) {
      if (HARMLESS_BINDINGS.has(name)) return binding(name);
      throw blocked(`process.binding("${name}")`);
    },
    // process.kill ends here.
    _kill(pid: number, signal: number) {
      if (Number(pid) === process.pid) return _kill(pid, signal);
      blocked("a signal to another process");
      return -os.constants.errno.ESRCH;
    },
  });
}
