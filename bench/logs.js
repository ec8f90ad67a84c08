// Times `mcp-harden logs` beside jq computing the same counts: `npm run build && node bench/logs.js [lines]`.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { writeLog } from "./generated-log.js";
import { scratchFolder, timeProcess } from "./measure.js";

const LINES = Number(process.argv[2] ?? 1_000_000);
const ROUNDS = 3;
const CLI = path.resolve(import.meta.dirname, "../dist/cli.js");
// Calls by tool and outcome, with failures by kind. Leaving out latencies and findings favours jq, and so
// does counting with awk, which takes half the time of jq's own `reduce`.
const JQ_COUNTS = `jq -r '.tool + " " + if .outcome == "failed" then .error.kind else .outcome end' "$1" |
  awk '{ counts[$0]++ } END { for (key in counts) print key, counts[key] }'`;

function countsOf(json) {
  return JSON.parse(json).tools.flatMap(({ tool, succeeded, failedByKind }) =>
    Object.entries({ succeeded, ...failedByKind }).map(([ending, count]) => `${tool} ${ending} ${count}`),
  );
}

const ours = (file) =>
  timeProcess([process.execPath, "--max-old-space-size=128", CLI, "logs", "--json", file]);
const folder = scratchFolder();
const whole = writeLog(path.join(folder, "whole.log"), LINES);
const tenth = writeLog(path.join(folder, "tenth.log"), LINES / 10);
const rounds = Array.from({ length: ROUNDS }, () => ({
  logs: ours(whole),
  jq: timeProcess(["sh", "-c", JQ_COUNTS, "sh", whole]),
  tenth: ours(tenth),
}));
assert.deepEqual(countsOf(rounds[0].logs.stdout).sort(), rounds[0].jq.stdout.trim().split("\n").sort());

const best = (name) => Math.min(...rounds.map((round) => round[name].seconds));
const megabytes = Math.round(fs.statSync(whole).size / 1e6);
console.log(
  `${LINES.toLocaleString("en-US")} lines, ${megabytes} MB, in a 128 MB heap; CPU time, best of ${ROUNDS}`,
);
console.log(`mcp-harden logs  ${best("logs").toFixed(2)} s`);
console.log(
  `jq               ${best("jq").toFixed(2)} s, ${(best("jq") / best("logs")).toFixed(1)} times as long`,
);
console.log(`ten times the lines take ${(best("logs") / best("tenth")).toFixed(1)} times as long`);
