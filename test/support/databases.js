import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { freePort } from "./tcp-proxy.js";

const isRoot = process.getuid?.() === 0;
// Postgres refuses to run as root.
const NOBODY = 65534;
const account = isRoot ? { uid: NOBODY, gid: NOBODY } : {};

const DATABASES = {
  postgres: {
    setUp: (dir) => ["initdb", "-D", dir, "-U", "test", "-A", "trust", "--no-sync"],
    command: (dir, port) => [
      "postgres",
      "-D",
      dir,
      "-p",
      port,
      "-h",
      "127.0.0.1",
      "-k",
      "",
      "-c",
      "fsync=off",
    ],
    ready: "ready to accept connections",
    // SIGKILL would leave the backends running; SIGQUIT ends them without a goodbye.
    signals: { stop: "SIGINT", crash: "SIGQUIT" },
    url: (port) => `postgres://test@127.0.0.1:${port}/postgres`,
  },
  mysql: {
    setUp: (dir) => ["mysqld", "--no-defaults", "--initialize-insecure", `--datadir=${dir}`],
    command: (dir, port) => [
      ...["mysqld", "--no-defaults", `--datadir=${dir}`, `--port=${port}`, "--bind-address=127.0.0.1"],
      ...[`--socket=${join(dir, "socket")}`, "--mysqlx=OFF", "--skip-log-bin", "--performance-schema=OFF"],
      ...["--innodb-flush-log-at-trx-commit=2", "--max-connect-errors=100000"],
    ],
    ready: "ready for connections",
    url: (port) => `mysql://root@127.0.0.1:${port}/mysql`,
  },
  redis: {
    command: (dir, port) => [
      "redis-server",
      "--port",
      port,
      "--bind",
      "127.0.0.1",
      "--dir",
      dir,
      "--appendonly",
      "yes",
    ],
    ready: "Ready to accept connections",
    url: (port) => `redis://127.0.0.1:${port}`,
  },
  mongodb: {
    command: (dir, port) => [
      "mongod",
      "--dbpath",
      dir,
      "--port",
      port,
      "--bind_ip",
      "127.0.0.1",
      "--nounixsocket",
    ],
    ready: "Waiting for connections",
    url: (port) => `mongodb://127.0.0.1:${port}/test?directConnection=true&serverSelectionTimeoutMS=4000`,
  },
};

/** The programs that the tests need and cannot find. */
export function missingPrograms() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return Object.values(DATABASES)
    .flatMap(({ setUp, command }) => [setUp?.("")[0], command("", 0)[0]])
    .filter((name, index, names) => name && names.indexOf(name) === index)
    .filter((name) => !folders.some((folder) => existsSync(join(folder, name))));
}

/** Starts a real server on loopback, with its data in a temporary folder. */
export async function startDatabase(kind) {
  const { setUp, command, ready, signals = { stop: "SIGTERM", crash: "SIGKILL" }, url } = DATABASES[kind];
  const dir = mkdtempSync(join(tmpdir(), `mcp-harden-${kind}-`));
  if (isRoot) chownSync(dir, NOBODY, NOBODY);
  const options = { ...account, cwd: dir, env: { PATH: process.env.PATH, LC_ALL: "C" } };
  if (setUp) execFileSync(setUp(dir)[0], setUp(dir).slice(1), { ...options, stdio: "pipe" });
  const port = await freePort();
  let child;

  async function start() {
    if (child) return;
    const [program, ...args] = command(dir, String(port));
    child = spawn(program, args, options);
    await waitForOutput(child, ready);
  }

  async function end(signal) {
    if (!child) return;
    const ending = child;
    child = undefined;
    if (ending.kill(signal)) await once(ending, "exit");
  }

  await start();
  return {
    port,
    /** Its address, or the address of a proxy in front of it. */
    url: (through = port) => url(through),
    start,
    stop: () => end(signals.stop),
    crash: () => end(signals.crash),
    async remove() {
      await end(signals.crash);
      rmSync(dir, { recursive: true, force: true });
    },
  };
}

function waitForOutput(child, text) {
  return new Promise((resolve, reject) => {
    let output = "";
    function read(data) {
      if (output === undefined) return;
      output += data;
      if (!output.includes(text)) return;
      output = undefined;
      resolve();
    }
    child.stdout.on("data", read);
    child.stderr.on("data", read);
    child.on("error", reject);
    child.on("exit", () => reject(new Error(`${child.spawnfile} stopped before it was ready:\n${output}`)));
  });
}
