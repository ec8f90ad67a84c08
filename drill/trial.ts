// One call of one tool under one set of conditions, and the verdict on it.
import { NOTE_PREFIX } from "../runtime/upstream/findings.ts";
import { reportsOf, type Client, type Reply } from "./client.ts";
import type { Conditions, Coverage, Report } from "./protocol.ts";
import type { Verdict } from "./cell.ts";
import { isSchema } from "./schemas.ts";
import type { Secret } from "./secrets.ts";

/** The SDK's client gives up after this. */
const LATE_MS = 60_000;
/** The most patient hosts give up after this. */
const NEVER_MS = 30 * 60_000;
/** A crash within this time after the reply still counts against the call. */
const AFTERMATH_MS = 10_000;
/** The clock skips this much between calls, so that caches expire and rate limits lift. */
const BREAK_MS = 3_600_000;

export interface Trial {
  readonly verdict: Verdict;
  /** What the model would have read, or else what happened. */
  readonly text: string;
  /** Up to the reply, and after it. */
  readonly reports: readonly Report[];
  /** Only coverage can tell which line is to blame. */
  readonly needsTrace: boolean;
  readonly coverage: Coverage;
  readonly stderr: string;
}

export interface Call {
  readonly name: string;
  readonly arguments: Readonly<Record<string, unknown>>;
}

export async function runTrial(
  client: Client,
  call: Call,
  conditions: Conditions,
  secrets: readonly Secret[],
): Promise<Trial> {
  const { sandbox } = client;
  const start = sandbox.now;
  const reply = await client.request("tools/call", call, NEVER_MS, { conditions });
  const isLate = sandbox.now - start > LATE_MS;
  const during = client.takeActivity();
  const hasFailed = reportsOf(during.reports, "failed").length > 0;
  const secretIn = (text: string): Secret | undefined => secrets.find(({ value }) => text.includes(value));
  const shown = secretIn(JSON.stringify(reply ?? null));
  const said = reply ? judgeReply(reply) : "no_reply";

  const needsTrace = hasFailed && (said === "silent" || shown !== undefined);
  await client.run({ coverage: needsTrace && conditions.trace, runMs: AFTERMATH_MS });
  if (reply) await client.run({ runMs: NEVER_MS, until: "settled" });
  const after = client.takeActivity();
  const { ending, isStuck } = sandbox;
  // This cuts the connections that still hang. If the server dies of that, the call is not to blame.
  await client.run({ conditions: {}, skipMs: BREAK_MS, runMs: AFTERMATH_MS });
  client.takeActivity();

  const reports = [...during.reports, ...after.reports];
  const stderr = during.stderr + after.stderr;
  const coverage = reportsOf(reports, "coverage")[0]?.coverage ?? {};
  const trial = (verdict: Verdict, text: string): Trial => ({
    verdict,
    text,
    reports,
    needsTrace,
    coverage,
    stderr,
  });
  const has = (kind: Report["kind"]): boolean => reports.some((report) => report.kind === kind);
  // With no fault delivered, a crash or a hang may come from the drill's own made-up answers.
  const isFair = has("failed") || !(has("answered") || has("blocked"));

  if (ending && !isStuck && isFair)
    return trial("crash", `The server ${ending}. ${lastErrorIn(stderr)}`.trim());
  if (reply && shown) return trial("leak", textOf(reply));
  const printed = stderr.split("\n").find(secretIn);
  if (printed) return trial("leak", `On stderr: ${printed.trim()}`);
  if (!reply && isFair)
    return trial("no_reply", isStuck ? "The server is stuck in a loop." : "No reply in 30 minutes.");
  if (!reply || !hasFailed) return trial("not_reached", reply ? textOf(reply) : "");
  return trial(said !== "silent" && isLate ? "late" : said, textOf(reply));
}

function judgeReply({ result, error }: Reply): Verdict {
  if (error || result?.isError === true) return "truthful";
  return textsOf(result?.content).at(-1)?.startsWith(NOTE_PREFIX) ? "noted" : "silent";
}

function textsOf(content: unknown): string[] {
  if (!Array.isArray(content)) return [];
  return content.map((block) =>
    isSchema(block) && typeof block.text === "string" ? block.text : JSON.stringify(block),
  );
}

function textOf({ result, error }: Reply): string {
  if (error) return String(error.message);
  return textsOf(result?.content).join(" ") || JSON.stringify(result);
}

function lastErrorIn(stderr: string): string {
  const lines = stderr.trim().split("\n");
  return lines.findLast((line) => /^\[?\w*(?:Error|Exception)\b/.test(line)) ?? lines.at(-1) ?? "";
}
