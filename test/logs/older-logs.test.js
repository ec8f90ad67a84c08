import { expect, test } from "vitest";
import { CLI, readFile, ROOT, runNode } from "../support/project.js";

/** Release 0.1.0 wrote this file, under a real client. It must never be edited. */
const FILE = "fixtures/logs/0.1.0.log";
const logs = (...args) => JSON.parse(runNode(ROOT, [CLI, "logs", FILE, ...args]).stdout);

test("every line that 0.1.0 wrote is counted", () => {
  expect(logs("--json")).toMatchObject({
    skipped: { unrelated: 0, damaged: 0, tooLong: 0, unknownEvents: 0 },
    reconnects: { succeeded: 1, failed: 0 },
    tools: [
      {
        tool: "ship",
        succeeded: 3,
        failedByKind: { invalid_argument: 4, internal: 3, connection: 1, rejected: 1, fatal: 2 },
      },
      { tool: "find", calls: 7, succeeded: 5, retried: 1, cancelled: 1 },
    ],
    findings: [
      { type: "fatal", error: "FatalError: The disk is gone." },
      { type: "internal_error", count: 3 },
      { type: "stray_error", tool: "find" },
      { type: "parameter", parameter: "count", count: 4 },
    ],
  });
});

test("--id prints a record of 0.1.0 whole", () => {
  const lines = readFile(ROOT, FILE).trim().split("\n");
  const bug = lines.map((line) => JSON.parse(line)).find(({ error }) => error?.kind === "internal");
  expect(logs("--id", bug.id)).toEqual(bug);
});
