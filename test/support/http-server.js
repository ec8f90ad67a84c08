import { spawn } from "node:child_process";
import { once } from "node:events";

/** Starts a program that prints `listening on <url>` to stderr. `stop()` ends it. */
export async function startHttpServer(project, args, { env = {}, command = process.execPath } = {}) {
  const child = spawn(command, args, { cwd: project, env, stdio: ["ignore", "ignore", "pipe"] });
  const closed = once(child, "close");
  let stderr = "";
  const url = await new Promise((resolve, reject) => {
    child.stderr.setEncoding("utf8").on("data", (chunk) => {
      stderr += chunk;
      const url = /listening on (\S+)\n/.exec(stderr)?.[1];
      if (url) resolve(new URL(url));
    });
    closed.then(() => reject(new Error(`The server did not start:\n${stderr}`)), reject);
  });
  return { url, stderr: () => stderr, stop: () => (child.kill(), closed) };
}
