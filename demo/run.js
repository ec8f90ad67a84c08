// `npm run demo`: hardens a temporary copy of fixtures/demo and shows what changes. Every reply and
// figure comes from the built CLI and from the running server.
import { execFileSync, execSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { structuredPatch } from "diff";
import picocolors from "picocolors";
import { CALLS, sendCalls } from "./calls.js";
import { startShopApi } from "./shop-api.js";
import { runWeek } from "./week.js";

const ROOT = path.resolve(import.meta.dirname, "..");
const CLI = path.join(ROOT, "dist/cli.js");
const WIDTH = Math.min(process.stdout.columns || 120, 120);
const GUTTER = "  before  success  ".length;
const LOG_WIDTH = WIDTH - "  log     ".length;
const colors = picocolors.createColors(Boolean(process.stdout.isTTY) && picocolors.isColorSupported);

if (!fs.existsSync(CLI)) {
  console.log(colors.dim("Building mcp-harden…"));
  execSync("npm run build", { cwd: ROOT, stdio: "pipe" });
}

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "mcp-harden-demo-"));
process.on("exit", () => fs.rmSync(scratch, { recursive: true, force: true }));
process.on("SIGINT", () => process.exit(130));
fs.symlinkSync(path.join(ROOT, "node_modules"), path.join(scratch, "node_modules"), "junction");
const [fragile, hardened] = ["fragile", "hardened"].map((name) => path.join(scratch, name));
for (const copy of [fragile, hardened])
  fs.cpSync(path.join(ROOT, "fixtures/demo"), copy, { recursive: true });
const shop = await startShopApi();

heading("1. Harden a copy of a fragile server (fixtures/demo)");
mcpHarden();
printDiff("index.js");

heading("2. Send the same calls to both, with a real client");
const before = await sendCalls(fragile, shop, { isFragile: true });
const after = await sendCalls(hardened, shop);
CALLS.forEach((call, index) => printComparison(call, before[index], after[index]));

heading("3. Run the hardened server for a week, on a simulated clock, and ask its log what went wrong");
await runWeek(hardened, shop, path.join(hardened, "calls.log"));
shop.close();
mcpHarden("logs", "calls.log");

function heading(text) {
  console.log(`\n${colors.bold(colors.cyan(text))}`);
}

function mcpHarden(...args) {
  console.log(colors.dim(`\n$ ${["mcp-harden", ...args].join(" ")}`));
  execFileSync(process.execPath, [CLI, ...args], {
    cwd: hardened,
    stdio: "inherit",
  });
}

function printDiff(file) {
  const [old, migrated] = [fragile, hardened].map((project) =>
    fs.readFileSync(path.join(project, file), "utf8"),
  );
  const { hunks } = structuredPatch(file, file, old, migrated, "", "", { context: 0 });
  console.log(colors.dim(`\nThe changed lines of ${file}:`));
  for (const line of hunks.flatMap(({ lines }) => lines)) {
    console.log(line.startsWith("+") ? colors.green(line) : colors.red(line));
  }
}

function printComparison({ title, tool, args }, before, after) {
  console.log(`\n${colors.bold(title)}  ${colors.dim(`${tool} ${JSON.stringify(args)}`)}`);
  for (const [label, { verdict, text, crashed }] of Object.entries({ before, after })) {
    const paint = label === "after" ? colors.green : colors.yellow;
    const [first, ...rest] = wrapped(crashed ? `${text} [and then the server crashed]` : text);
    console.log(`  ${label.padEnd(8)}${paint(verdict.padEnd(9))}${first}`);
    for (const line of rest) console.log(" ".repeat(GUTTER) + line);
  }
  // A healthy call's line is shown whole, and of the others only what is new.
  const news = after.logLines.filter((line) => !line.includes('"outcome":"succeeded"')).map(gistOf);
  for (const line of news.length > 0 ? news : after.logLines) {
    const rows = line.match(new RegExp(`.{1,${LOG_WIDTH}}`, "g"));
    console.log(colors.dim(`  log     ${rows.join("\n          ")}`));
  }
}

function gistOf(line) {
  const { event, outcome, attempts, error } = JSON.parse(line);
  const head = event === "tool_call" ? { outcome, attempts } : { event };
  const gist = JSON.stringify({ ...head, error: { kind: error?.kind, message: error?.message } }).slice(
    1,
    -2,
  );
  return `… ${gist.slice(0, LOG_WIDTH - 4)} …`;
}

function wrapped(text) {
  const line = new RegExp(`\\S.{0,${WIDTH - GUTTER - 1}}(?=\\s|$)|\\S+`, "g");
  return text.match(line) ?? [""];
}
