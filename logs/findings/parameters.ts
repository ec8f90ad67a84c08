import { errorOf, isFields, textOf, type LogRecord } from "../record.ts";
import { Tally } from "../tally.ts";
import { keyOf, type ToolStats } from "../tool-stats.ts";
import { counted, figure } from "../wording.ts";
import { chanceOfAtLeast } from "./chance.ts";
import type { Finding } from "./finding.ts";

const MAX_PARAMETERS = 5000;
const MAX_FINDINGS_PER_TOOL = 5;
const MIN_COUNT = 3;
/** Models slip now and then. A parameter is reported once it is surely wrong more often than this. */
const USUAL_SLIP_RATE = 0.01;
/** A parameter this bad is reported even if the tool's others are no better. */
const HIGH_SLIP_RATE = 0.05;
const MAX_CHANCE = 1e-4;

interface Slip {
  toolKey: string;
  parameter: string;
  /** Calls, however many of their array items were wrong. */
  count: number;
  /** Those of them that were refused for it. */
  refused: number;
  latest: Example & { time: number; id: string | undefined };
}

interface Example {
  invented: boolean;
  refused: boolean;
  expected?: string | undefined;
  received?: string | undefined;
  suggestion?: string | undefined;
}

/** The parameters that callers got wrong or invented. */
export class Parameters {
  readonly #slips = new Tally<Slip>(MAX_PARAMETERS);

  add(call: LogRecord): void {
    if (call.fields.error === undefined && call.fields.unknownArgs === undefined) return;
    const toolKey = keyOf(call);
    for (const [parameter, example] of slipsIn(call)) {
      const key = `${toolKey}\0${parameter}`;
      const latest = { ...example, time: call.time, id: call.id };
      const slip =
        this.#slips.get(key) ?? this.#slips.insert(key, { toolKey, parameter, count: 0, refused: 0, latest });
      slip.count++;
      if (example.refused) slip.refused++;
      if (call.time > slip.latest.time) slip.latest = latest;
    }
  }

  findings(tools: readonly ToolStats[]): Finding[] {
    const ranked = this.#slips.ranked();
    return tools.flatMap((stats) => {
      const toolKey = keyOf(stats);
      const slips = ranked.filter((slip) => slip.toolKey === toolKey);
      // Where slips are spread over many parameters, one must also stand out from the rest.
      const median = slips.length >= 3 ? (slips[slips.length >> 1]?.count ?? 0) : 0;
      const usual = Math.max(USUAL_SLIP_RATE, Math.min((2 * median) / stats.count, HIGH_SLIP_RATE));
      return slips
        .filter((slip) => slip.count >= MIN_COUNT && isFrequent(slip, stats, usual))
        .slice(0, MAX_FINDINGS_PER_TOOL)
        .map((slip) => describe(slip, stats));
    });
  }
}

function slipsIn(call: LogRecord): Map<string, Example> {
  const slips = new Map<string, Example>();
  for (const name of listOf(call.fields.unknownArgs)) {
    const parameter = parameterOf(name);
    if (parameter) slips.set(parameter, { invented: true, refused: false });
  }
  for (const problem of listOf(errorOf(call).params)) {
    if (!isFields(problem)) continue;
    const parameter = parameterOf(problem.path);
    if (!parameter) continue;
    slips.set(parameter, {
      invented: slips.get(parameter)?.invented === true || problem.received === "an unknown name",
      refused: true,
      expected: textOf(problem.expected),
      received: textOf(problem.received),
      suggestion: textOf(problem.suggestion),
    });
  }
  return slips;
}

function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** `edits[0].text` and `edits[3].text` are one parameter. */
function parameterOf(path: unknown): string | undefined {
  // The runtime marks where it cut a long list.
  if (typeof path === "string" && path.startsWith("…")) return undefined;
  return textOf(path)?.replace(/\[\d+\]/g, "[]");
}

/** Often wrong, or seldom but behind most of the failures of a busy tool. */
function isFrequent(slip: Slip, stats: ToolStats, usual: number): boolean {
  return (
    chanceOfAtLeast(slip.count, Math.max(stats.count, slip.count), usual) < MAX_CHANCE ||
    chanceOfAtLeast(slip.refused, Math.max(stats.failed, slip.refused), 0.5) < MAX_CHANCE
  );
}

function describe({ parameter, count, latest }: Slip, { server, tool, count: calls }: ToolStats): Finding {
  const { invented, expected, received, suggestion, id } = latest;
  const share = `${figure(count)} of ${counted(calls, "call")}`;
  const meant = suggestion === undefined ? "" : `, probably for "${suggestion}"`;
  const mismatch = expected && received ? `: expected ${expected}, last got ${received}` : "";
  return {
    type: "parameter",
    server,
    tool,
    predicate: invented
      ? `was sent the invented parameter "${parameter}" in ${share}${meant}.`
      : `was sent a wrong "${parameter}" in ${share}${mismatch}.`,
    evidence: {
      parameter,
      problem: invented ? "invented" : "wrong",
      count,
      calls,
      expected,
      received,
      suggestion,
      id,
    },
  };
}
