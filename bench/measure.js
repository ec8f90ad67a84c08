// Comparing contenders on a machine whose speed drifts.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

/** A temporary folder, removed when the process ends. */
export function scratchFolder() {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "mcp-harden-bench-")));
  process.on("exit", () => fs.rmSync(folder, { recursive: true }));
  return folder;
}

/** A whole process's CPU time and peak memory, which other work on the machine disturbs less than the clock. */
export function timeProcess(command, cwd, expectedStatus = [0]) {
  const { stdout, stderr, status, error } = spawnSync("/usr/bin/time", ["-f", "%U %S %M", ...command], {
    cwd,
    // Reading extra certificates can double the time that Node takes to start, which would flatter every ratio to it.
    env: { ...process.env, NODE_EXTRA_CA_CERTS: undefined },
    encoding: "utf8",
    maxBuffer: Infinity,
  });
  if (error) throw error;
  // A crash is quick, and would look like a win.
  if (!expectedStatus.includes(status)) throw new Error(`${command[1]} exited with ${status}:\n${stderr}`);
  const [user, system, kilobytes] = stderr.trimEnd().split("\n").at(-1).split(" ").map(Number);
  return { seconds: user + system, megabytes: kilobytes / 1024, stdout };
}

/** The mean of ten runs, for a process too short for `time`, which counts hundredths of a second. */
export function timeShortProcess(command, cwd, expectedStatus) {
  const tenTimes = ["sh", "-c", 'for run in 1 2 3 4 5 6 7 8 9 10; do "$@"; done', "sh", ...command];
  const result = timeProcess(tenTimes, cwd, expectedStatus);
  return { ...result, seconds: result.seconds / 10 };
}

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/**
 * Takes one sample from each of `samplers` in every round, starting each round with the next of them.
 * Returns the rounds after the warm-up, each an object with the same keys as `samplers`.
 */
export async function interleave(samplers, { rounds, warmUp = 0 }) {
  const names = Object.keys(samplers);
  const results = [];
  for (let round = 0; round < warmUp + rounds; round++) {
    const samples = {};
    for (let turn = 0; turn < names.length; turn++) {
      const name = names[(round + turn) % names.length];
      samples[name] = await samplers[name]();
    }
    results.push(samples);
  }
  return results.slice(warmUp);
}

/** A row of `ratioTable`, from two functions that call `timeProcess`, with the last run of each. */
export async function compare({ what, beside, goal, rounds = Number(process.env.ROUNDS ?? 3) }, ours, peer) {
  const runs = await interleave({ ours, peer }, { rounds });
  const middle = (side, figure) => median(runs.map((run) => run[side][figure]));
  const shown = (side) =>
    `${middle(side, "seconds").toPrecision(3)} s, ${middle(side, "megabytes").toFixed(0)} MB`;
  const ratio = middle("ours", "seconds") / middle("peer", "seconds");
  return { what, beside, goal, ratio, ours: shown("ours"), theirs: shown("peer"), last: runs.at(-1) };
}

/** Rows of `{ what, beside, ours, theirs, ratio, goal }` as Markdown. A ratio meets a goal by not exceeding it. */
export function ratioTable(rows) {
  const cells = [
    ["what", "beside", "mcp-harden", "the other", "ratio", "goal", "met"],
    ...rows.map(({ what, beside, ours, theirs, ratio, goal }) => [
      what,
      beside,
      ours,
      theirs,
      ratio.toFixed(ratio < 0.3 ? 3 : 2),
      ...(goal ? [`≤ ${+goal.toFixed(3)}`, ratio <= goal ? "yes" : "no"] : ["", ""]),
    ]),
  ];
  const widths = cells[0].map((_, column) => Math.max(...cells.map((row) => row[column].length)));
  cells.splice(
    1,
    0,
    widths.map((width) => "-".repeat(width)),
  );
  return cells
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`)
    .join("\n");
}
