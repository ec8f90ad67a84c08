// One contained process of the server, with a scratch folder of its own.
import { spawn, spawnSync, type ChildProcess } from "node:child_process";
import type { EventEmitter } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import type { Duplex } from "node:stream";
import { StringDecoder } from "node:string_decoder";
import { fileURLToPath } from "node:url";
import type { Launch } from "./launcher.ts";
import { CONTROL_FD, SCRATCH_VARIABLE, type Order, type Report } from "./protocol.ts";

const PRELOAD = fileURLToPath(new URL("drill-preload.cjs", import.meta.url));
const TYPESCRIPT_LOADER = new URL("drill-typescript.js", import.meta.url).href;
/** The only limit in real time: a server that is never idle for this long is stuck in a loop. */
const STUCK_MS = 60_000;
const INHERITED = ["PATH", "PATHEXT", "SYSTEMROOT", "LANG", "LC_ALL", "TZ", "USER", "USERNAME", "SHELL"];

/** What happened during one order. */
export interface Step {
  readonly reports: readonly Report[];
  readonly stdout: string;
  readonly stderr: string;
}

const living = new Set<Sandbox>();

export function closeSandboxes(): void {
  for (const sandbox of living) sandbox.close();
}

let systemWall: string[] | undefined;

/** Linux can take the network from a process, where it lets users have namespaces. */
function findSystemWall(): string[] {
  // By its full name, because the server's own PATH may differ.
  const folders = process.platform === "linux" ? (process.env.PATH ?? "").split(path.delimiter) : [];
  const program = folders.map((folder) => path.resolve(folder, "unshare")).find(fs.existsSync);
  const flags = ["--map-current-user", "--net"];
  return program && spawnSync(program, [...flags, "true"]).status === 0 ? [program, ...flags] : [];
}

export class Sandbox {
  /** The virtual time in the server. */
  now = 0;
  /** How the process ended, once it has. */
  ending?: string;
  isStuck = false;
  readonly #scratch = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "mcp-harden-drill-")));
  // Files, unlike pipes, hold everything that the server wrote by the time that it reports a pause.
  readonly #stdout = new OutputFile(path.join(this.#scratch, "stdout"));
  readonly #stderr = new OutputFile(path.join(this.#scratch, "stderr"));
  readonly #child: ChildProcess;
  readonly #control: Duplex;
  #reports: Report[] = [];
  #wake?: () => void;

  constructor(launch: Launch, variables: Readonly<Record<string, string>>) {
    const [home, temp] = ["home", "tmp"].map((name) => path.join(this.#scratch, name)) as [string, string];
    for (const folder of [home, temp]) fs.mkdirSync(folder);
    const env = {
      ...Object.fromEntries(INHERITED.map((name) => [name, process.env[name]])),
      ...{
        HOME: home,
        USERPROFILE: home,
        APPDATA: home,
        LOCALAPPDATA: home,
        TMPDIR: temp,
        TEMP: temp,
        TMP: temp,
      },
      ...variables,
      // Node itself would write to the places that these name.
      ...{ NODE_V8_COVERAGE: "", NODE_COMPILE_CACHE: undefined, NODE_REDIRECT_WARNINGS: undefined },
      NODE_OPTIONS: undefined,
      [SCRATCH_VARIABLE]: this.#scratch,
    };
    const loader = launch.compilesTypeScript ? ["--import", TYPESCRIPT_LOADER] : [];
    const node = [launch.node, "--require", PRELOAD, ...loader, ...launch.flags, "--", ...launch.args];
    const [program = "", ...args] = [...(systemWall ??= findSystemWall()), ...node];
    const stdio = ["pipe", this.#stdout.descriptor, this.#stderr.descriptor, "pipe"] as const;
    this.#child = spawn(program, args, { cwd: launch.cwd, env, stdio: [...stdio] });
    living.add(this);

    this.#control = this.#child.stdio[CONTROL_FD] as Duplex;
    const lines = createInterface(this.#control).on("line", (line) => this.#receive(line));
    // A broken line means that the process has ended, which `close` reports.
    for (const emitter of [this.#control, lines] as EventEmitter[]) emitter.on("error", () => {});
    this.#child.on("error", (error) => this.#end(error.message));
    this.#child.on("close", (code, signal) =>
      this.#end(signal ? `was ended by ${signal}` : `exited with code ${code}`),
    );
  }

  /** With no order, waits for the containment to report in. The server's own code runs only after that. */
  async step(order?: Order): Promise<Step> {
    if (!this.ending) {
      const watchdog = setTimeout(() => {
        this.isStuck = true;
        this.#child.kill("SIGKILL");
      }, STUCK_MS);
      if (order) this.#control.write(`${JSON.stringify(order)}\n`);
      await new Promise<void>((resolve) => (this.#wake = resolve));
      clearTimeout(watchdog);
    }
    const reports = this.#reports.splice(0);
    if (!living.has(this)) return { reports, stdout: "", stderr: "" };
    return { reports, stdout: this.#stdout.readMore(), stderr: this.#stderr.readMore() };
  }

  close(): void {
    if (!living.delete(this)) return;
    this.#child.kill("SIGKILL");
    for (const file of [this.#stdout, this.#stderr]) fs.closeSync(file.descriptor);
    fs.rmSync(this.#scratch, { recursive: true, force: true, maxRetries: 5 });
  }

  #receive(line: string): void {
    let report: Report;
    try {
      report = JSON.parse(line) as Report;
    } catch {
      // The process died in the middle of a report.
      return;
    }
    this.#reports.push(report);
    if (report.kind === "paused") this.now = report.now;
    if (report.kind === "paused" || report.kind === "contained") this.#wake?.();
  }

  #end(ending: string): void {
    this.ending ??= ending;
    this.#wake?.();
  }
}

class OutputFile {
  readonly descriptor: number;
  readonly #decoder = new StringDecoder();
  #position = 0;

  constructor(file: string) {
    this.descriptor = fs.openSync(file, "a+");
  }

  readMore(): string {
    const bytes = Buffer.allocUnsafe(Math.max(0, fs.fstatSync(this.descriptor).size - this.#position));
    this.#position += fs.readSync(this.descriptor, bytes, 0, bytes.length, this.#position);
    return this.#decoder.write(bytes);
  }
}
