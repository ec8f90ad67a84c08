import { execSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

const ROOT = path.resolve(import.meta.dirname, "..");
const CLI = path.join(ROOT, "dist/cli.js");

export const DRILL = ["drill", "--", "node", "index.js"];

/** Copies fixtures/demo to a temporary folder, and returns a function that runs the built CLI there. */
export function copyFragileServer() {
  if (!fs.existsSync(CLI)) execSync("npm run build", { cwd: ROOT, stdio: "pipe" });
  const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "mcp-harden-demo-"));
  process.on("exit", () => fs.rmSync(scratch, { recursive: true, force: true }));
  process.on("SIGINT", () => process.exit(130));
  fs.symlinkSync(path.join(ROOT, "node_modules"), path.join(scratch, "node_modules"), "junction");
  const cwd = path.join(scratch, "orders");
  fs.cpSync(path.join(ROOT, "fixtures/demo"), cwd, { recursive: true });

  return (args, options = { stdio: "inherit" }) => {
    const { status, stdout, stderr } = spawnSync(process.execPath, [CLI, ...args], {
      cwd,
      encoding: "utf8",
      ...options,
    });
    // 1 means findings, which the demo is there to show.
    if (status === 0 || status === 1) return stdout;
    if (stderr) console.error(stderr);
    process.exit(status ?? 130);
  };
}
