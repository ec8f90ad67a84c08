// No program is started. Each one seems to be missing, to exit 1, or to succeed and print nothing.
import childProcess, { type ChildProcess, type SpawnSyncOptions } from "node:child_process";
import { constants } from "node:os";
import { PassThrough } from "node:stream";
import { Timer } from "./clock.ts";
import { conditions, reportFailure } from "./conditions.ts";
import { report } from "./control.ts";
import { currentFrames } from "./frames.ts";
import type { Frame } from "../protocol.ts";

/** Higher than any real process id. */
const FAKE_PID = 2 ** 30;
const RUN_MS = 5;

interface Ending {
  readonly status: number | null;
  readonly stderr: string;
  readonly error?: Error;
}

function endingOf(file: string, inShell: unknown, syscall: string): Ending {
  if (conditions.fault === "exit") return { status: 1, stderr: "fatal: the operation failed\n" };
  if (conditions.fault !== "missing") return { status: 0, stderr: "" };
  if (inShell) return { status: 127, stderr: "sh: command not found\n" };
  const details = {
    errno: -constants.errno.ENOENT,
    code: "ENOENT",
    syscall: `${syscall} ${file}`,
    path: file,
  };
  return { status: null, stderr: "", error: Object.assign(new Error(`${syscall} ${file} ENOENT`), details) };
}

function reportEnding({ status }: Ending, frames: Frame[]): void {
  if (status === 0) report({ kind: "answered", isProgram: true });
  else reportFailure(frames);
}

export function containPrograms(): void {
  // spawn, exec, execFile, fork and cluster all end in this method.
  Object.assign(childProcess.ChildProcess.prototype, { spawn, kill: () => true });
  Object.assign(childProcess, {
    spawnSync,
    execFileSync: outputOrThrow,
    execSync: (command: string, options?: SpawnSyncOptions) =>
      outputOrThrow(command, { ...options, shell: true }),
  });
}

function spawn(this: ChildProcess, options: { file: string; args?: string[]; shell?: unknown }): void {
  report({ kind: "touched" });
  const frames = currentFrames();
  const ending = endingOf(options.file, options.shell, "spawn");
  const stdio = [new PassThrough().resume(), new PassThrough(), new PassThrough()] as const;
  const [stdin, stdout, stderr] = stdio;
  const pid = ending.error ? undefined : FAKE_PID;
  const names = { spawnfile: options.file, spawnargs: options.args };
  Object.assign(this, { _handle: null, pid, stdio, stdin, stdout, stderr, ...names, send: () => true });
  const exitCode = ending.status ?? -constants.errno.ENOENT;

  const end = (): void => {
    reportEnding(ending, frames);
    Object.assign(this, { exitCode });
    stdout.end();
    stderr.end(ending.stderr);
    new Timer(() => {
      if (!ending.error) this.emit("exit", exitCode, null);
      this.emit("close", exitCode, null);
    }, 1);
    if (ending.error) this.emit("error", ending.error);
  };
  if (!ending.error) process.nextTick(() => this.emit("spawn"));
  new Timer(end, ending.error ? 1 : RUN_MS);
}

function spawnSync(file: string, ...rest: unknown[]) {
  report({ kind: "touched" });
  const options = (rest.find((value) => value && !Array.isArray(value)) ?? {}) as SpawnSyncOptions;
  const ending = endingOf(file, options.shell, "spawnSync");
  reportEnding(ending, currentFrames());
  const isText = options.encoding && options.encoding !== "buffer";
  const [stdout, stderr] = ["", ending.stderr].map((text) =>
    ending.error ? null : isText ? text : Buffer.from(text),
  );
  return { ...ending, pid: FAKE_PID, signal: null, output: [null, stdout, stderr], stdout, stderr };
}

function outputOrThrow(file: string, ...rest: unknown[]): unknown {
  const { error, ...result } = spawnSync(file, ...rest);
  if (result.status === 0) return result.stdout;
  const command = [file, ...(Array.isArray(rest[0]) ? rest[0] : [])].join(" ");
  throw Object.assign(error ?? new Error(`Command failed: ${command}\n${result.stderr}`), result);
}
