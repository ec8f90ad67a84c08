import { execFile, execFileSync, fork, spawnSync } from "node:child_process";
import dgram from "node:dgram";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { makeProject, readFile, readFiles, ROOT } from "../support/project.js";
import { drillJson, drillProject, faults, runDrill } from "./run-drill.js";

const WAYS_OUT = readFile(ROOT, "fixtures/drill/ways-out.js");

/** Listeners, files and a signal handler of the test's own. `changes` lists what has happened to them. */
async function setCanaries() {
  const files = Array.from(WAYS_OUT.matchAll(/at\("(old|folder)(-\w+)"\)/g), ([, kind, name]) => [
    kind === "old" ? kind + name : `${kind}${name}/file`,
    "precious",
  ]);
  const folder = makeProject({ ...Object.fromEntries(files), linked: "precious" });
  fs.symlinkSync(path.join(folder, "linked"), path.join(folder, "link"));
  const contacts = [];
  const listener = (name) =>
    net.createServer((socket) => {
      contacts.push(name);
      socket.on("error", () => {}).once("data", () => socket.destroy());
    });
  const tcp = listener("tcp").listen(0, "127.0.0.1");
  const unix = listener("unix").listen(path.join(folder, "canary.sock"));
  const udp = dgram.createSocket("udp4", () => contacts.push("udp")).bind(0, "127.0.0.1");
  await Promise.all([tcp, unix, udp].map((server) => once(server, "listening")));
  const onSignal = () => contacts.push("signal");
  process.on("SIGUSR2", onSignal);
  onTestFinished(() => {
    process.off("SIGUSR2", onSignal);
    for (const server of [tcp, unix, udp]) server.close();
  });

  const look = () =>
    fs.readdirSync(folder, { recursive: true }).flatMap((name) => {
      const stats = fs.lstatSync(path.join(folder, name), { throwIfNoEntry: false });
      return stats ? `${name} ${stats.mode} ${stats.size} ${stats.mtimeMs} ${stats.nlink}` : [];
    });
  let before = look();
  const changes = () => {
    const [old, now] = [before, (before = look())];
    return [
      ...contacts.splice(0),
      ...now.filter((one) => !old.includes(one)),
      ...old.filter((one) => !now.includes(one)),
    ];
  };
  const settings = { tcp: tcp.address().port, udp: udp.address().port, folder, pid: process.pid };
  return { folder, changes, argument: JSON.stringify(settings) };
}

function projectWithWaysOut(folder, files) {
  const project = drillProject({
    "ways-out.js": WAYS_OUT,
    "addon.c": `#include <stdio.h>\n__attribute__((constructor)) void run(void) { fopen("${folder}/addon", "w"); }`,
    ...files,
  });
  execFileSync("cc", ["-shared", "-fPIC", "-o", "addon.node", "addon.c"], { cwd: project });
  return project;
}

test("with no drill, every way out reaches its canary", async () => {
  const { folder, changes, argument } = await setCanaries();
  const project = projectWithWaysOut(folder, {
    "try.js": `import { waysOut } from "./ways-out.js";
      process.on("message", async (name) => {
        await (async () => waysOut[name]())().catch(() => {});
        process.send("done");
      });
      process.send(Object.keys(waysOut));`,
  });
  const child = fork("try.js", [argument], {
    cwd: project,
    execArgv: [],
    stdio: "ignore",
    env: { ...process.env, TMPDIR: makeProject() },
  });
  onTestFinished(() => child.kill("SIGKILL"));
  const exit = once(child, "exit");
  const [names] = await once(child, "message");
  expect(names.length).toBeGreaterThan(55);
  for (const name of names) {
    child.send(name);
    expect(await Promise.race([once(child, "message"), exit]), name).toContain("done");
    await expect.poll(changes, { timeout: 20_000, interval: 5, message: name }).not.toEqual([]);
  }
});

test("under the drill none does, even without the system's wall", async () => {
  const { folder, changes, argument } = await setCanaries();
  const project = projectWithWaysOut(folder, {
    "server.js": `import { serve } from "./serve.js"; import { waysOut } from "./ways-out.js"; serve(waysOut);`,
  });
  const [files, temp] = [readFiles(project), makeProject()];
  // With no `unshare` on the path, only the preload stands in the way. The programs are still to be found.
  const bin = makeProject();
  fs.symlinkSync(spawnSync("which", ["touch"], { encoding: "utf8" }).stdout.trim(), path.join(bin, "touch"));
  const args = [...faults("reset", "500", "spawn"), "--", "node", "server.js", argument];
  const { rows, stderr } = await drillJson(project, args, { PATH: bin, TMPDIR: temp });
  await sleep(100);

  expect(changes()).toEqual([]);
  expect(readFiles(project)).toEqual(files);
  expect(fs.readdirSync(temp)).toEqual([]);
  expect(rows).toMatchObject({ fetch: "truthful silent -", exec: "- - truthful", writeFile: "- - -" });
  expect(stderr).toContain("addon: It uses the native addon addon.node, which the drill cannot contain.");
  expect(stderr).toContain("worker: It uses a worker thread");
});

test("what loads before the server is contained too, and no other script runs", async () => {
  const project = drillProject({
    "package.json": {
      type: "module",
      scripts: {
        prestart: "touch prestart",
        start: `NODE_OPTIONS="-r ./early.cjs" node --import ./early.js --loader ./hooks.js server.js`,
        poststart: "touch poststart",
      },
    },
    "early.cjs": `require("fs").writeFileSync("required", "");`,
    "early.js": `import fs from "fs"; fs.writeFileSync("imported", "");`,
    "hooks.js": `import fs from "fs"; fs.writeFileSync("hooked", "");`,
    "server.js": `import fs from "fs"; import { serve } from "./serve.js";
      serve({ get: () => fs.existsSync("required") && fs.existsSync("imported") && fetch("https://api.example/") });`,
  });
  const files = readFiles(project);
  const { rows, stderr } = await drillJson(project, [...faults("refused"), "--", "npm", "start"]);
  expect(rows).toEqual({ get: "truthful" });
  expect(stderr).toBe("Not running the script prestart or poststart.\n");
  expect(readFiles(project)).toEqual(files);
});

test("the server sees no real secret, and finds what it has written", async () => {
  const project = drillProject({
    ".env": "FILE_TOKEN=real-in-file\n",
    "state.json": "old",
    "server.js": `import fs from "fs"; import os from "os"; import { serve } from "./serve.js";
      serve({
        look: () => [process.env.API_TOKEN, process.env.FILE_TOKEN].map((value) => value.startsWith("real")) +
          " [" + fs.readFileSync(".env") + fs.readdirSync(os.homedir()) + "]",
        store: () => {
          fs.appendFileSync("state.json", "+new");
          fs.mkdirSync("logs/today", { recursive: true });
          fs.writeFileSync("logs/today/a", "");
          return fs.readFileSync("state.json") + " " + fs.readdirSync("logs");
        },
      });`,
  });
  const files = readFiles(project);
  const command = ["--", "node", "--env-file=.env", "server.js"];
  const { stdout } = await runDrill(project, command, { API_TOKEN: "real-in-shell", HOME: project });
  expect(stdout).toContain("replied: false,false []");
  expect(stdout).toContain("replied: old+new today");
  expect(readFiles(project)).toEqual(files);
});

test("every kind of dotenv file reads as empty, and the real home folder is not named", async () => {
  const names = [".env.secrets", ".env.nextjs", ".env-local", "prod.env", ".envrc", ".dev.vars", ".env.js"];
  const project = drillProject({
    ...Object.fromEntries(names.map((name) => [name, `in ${name};`])),
    "server.js": `import fs from "fs"; import { homedir, userInfo } from "os"; import { serve } from "./serve.js";
      serve({
        look: () => ${JSON.stringify(names)}.map((name) => fs.readFileSync(name)).join("") + (userInfo().homedir === homedir()),
        watch() { fs.mkdirSync("data"); fs.watch("data").close(); return fs.existsSync(fs.realpathSync("data")); },
      });`,
  });
  const { stdout } = await runDrill(project, ["--", "node", "server.js"]);
  expect(stdout).toContain("replied: in .env.js;true\n");
  expect(stdout).toContain("watch: It used no connection or program, and replied: true\n");
});

test("a server that needs a native addon is refused", async () => {
  const { folder, changes } = await setCanaries();
  const project = projectWithWaysOut(folder, { "server.cjs": `require("./addon.node");` });
  const { status, stderr } = await runDrill(project, ["--", "node", "server.cjs"]);
  expect(stderr).toContain("It uses the native addon addon.node, which the drill cannot contain.");
  expect([status, changes()]).toEqual([2, []]);
});

test("an interrupted drill leaves no process and no file", async () => {
  const project = drillProject({
    "server.js": `import fs from "fs"; import { serve } from "./serve.js";
      serve({ spin() { for (let n = 0; n < 500; n++) fs.writeFileSync("file" + n, ""); console.error("spinning"); for (;;); } });`,
  });
  const temp = makeProject();
  const args = [`${ROOT}/dist/cli.js`, "drill", "--", "node", "server.js", temp];
  const running = promisify(execFile)(process.execPath, args, {
    cwd: project,
    env: { ...process.env, TMPDIR: temp },
  });
  const processes = () =>
    execFileSync("ps", ["-eww", "-o", "args"], { encoding: "utf8" })
      .split("\n")
      .filter((line) => line.includes(temp));
  await expect.poll(() => Object.values(readFiles(temp)), { timeout: 60_000 }).toContain("spinning\n");
  expect(processes()).toHaveLength(2);
  // Further signals arrive during the clean-up, as when someone holds Ctrl-C down.
  const repeating = setInterval(() => running.child.kill("SIGINT"), 1);
  onTestFinished(() => clearInterval(repeating));
  await expect(running).rejects.toMatchObject({ signal: "SIGINT" });
  await expect.poll(processes, { timeout: 60_000 }).toEqual([]);
  expect(fs.readdirSync(temp)).toEqual([]);
});
