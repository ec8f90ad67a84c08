#!/usr/bin/env node
import { run } from "./run.ts";

process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  // `mcp-harden --dry-run | head` closes the pipe early, which is no failure.
  if (error.code === "EPIPE") return;
  console.error(`mcp-harden: Cannot write the output: ${error.message}`);
  process.exit(2);
});

try {
  process.exitCode = await run(process.argv.slice(2));
} catch (error) {
  console.error(error);
  // Node's own code for a crash is 1, which a hook would take for findings.
  process.exitCode = 2;
}
