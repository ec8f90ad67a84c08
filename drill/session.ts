// Takes every tool through every fault, in as few processes as will give each call a fair start.
import { Refusal } from "../project/refusal.ts";
import { Blame } from "./blame.ts";
import { isBad, isReached, VERDICTS, type Cell } from "./cell.ts";
import { reportsOf, type Client } from "./client.ts";
import type { Conditions, Fault } from "./protocol.ts";
import { sampleArguments } from "./sample-arguments.ts";
import type { Place, Sources } from "./sources.ts";
import type { Starter } from "./startup.ts";
import { runTrial, type Call, type Trial } from "./trial.ts";
import type { Variables } from "./variables.ts";

export interface Tool {
  readonly name: string;
  readonly inputSchema?: unknown;
  /** From `--args`. */
  readonly given?: Readonly<Record<string, unknown>>;
}

export interface Setting {
  readonly starter: Starter;
  readonly variables: Variables;
  readonly sources: Sources;
  readonly faults: readonly Fault[];
  readonly sampleFile: string;
}

interface Tried {
  readonly call: Call;
  readonly trial: Trial;
}

/** A tool may also name a variable in its help text, which is no reason to set it. */
const SAYS_MISSING = /requir|missing|configur|\b(?:not?|set|must)\b|undefined|invalid|expected/i;

const touches = ({ reports }: Trial): boolean => reports.some(({ kind }) => kind === "touched");
const conditionsOf = (fault: Fault): Conditions => ({ fault: fault === "spawn" ? "missing" : fault });

export class Session {
  readonly #setting: Setting;
  readonly #blame: Blame;
  readonly #tracedFaults = new Set<Conditions["fault"]>();
  #client: Client;
  /** An earlier call may have left this process with a dead connection, a full cache or an open breaker. */
  #isUsed = false;

  constructor(setting: Setting, client: Client) {
    this.#setting = setting;
    this.#blame = new Blame(setting.sources);
    this.#client = client;
  }

  async run(tools: readonly Tool[], onProgress: (done: number) => void): Promise<Cell[]> {
    const cells = await this.#drillTools(tools, onProgress);
    // A guessed variable may have switched the server to another way of logging in.
    if (cells.some(isReached) || !this.#setting.variables.stopGuessing()) return cells;
    try {
      await this.#restart();
      const again = await this.#drillTools(tools, onProgress);
      return again.some(isReached) ? again : cells;
    } catch (error) {
      if (error instanceof Refusal) return cells;
      throw error;
    }
  }

  async #drillTools(tools: readonly Tool[], onProgress: (done: number) => void): Promise<Cell[]> {
    const rows = new Map<Tool, Cell[]>();
    // Tools that seem to depend on nothing wait until the end, where they can share one fresh process.
    for (const mayWait of [true, false]) {
      for (const tool of tools.filter((one) => !rows.has(one))) {
        onProgress(rows.size);
        const row = await this.#drillTool(tool, mayWait);
        if (row) rows.set(tool, row);
      }
    }
    return tools.flatMap((tool) => rows.get(tool) ?? []);
  }

  async #drillTool(tool: Tool, mayWait: boolean): Promise<Cell[] | undefined> {
    const { faults } = this.#setting;
    let { call, trial: first } = await this.#findArguments(tool);
    if (!touches(first) && this.#isUsed && !this.#client.sandbox.isStuck) {
      if (mayWait) return undefined;
      await this.#restart();
      ({ call, trial: first } = await this.#findArguments(tool));
    }
    const cells: Cell[] = [];
    for (const fault of faults) {
      // A tool that used no dependency does the same under every fault, so its first trial stands for all.
      const isKnown = fault === faults[0] || !touches(first);
      let trial = isKnown ? first : await this.#tryAfresh(call, conditionsOf(fault));
      if (trial.verdict === "not_reached" && fault !== "spawn" && onlyFetchedTokens(trial)) {
        trial = await this.#tryAfresh(call, { fault, failTokens: true });
      }
      const variant = variantOf(fault, trial);
      if (variant) {
        const other = await this.#tryAfresh(call, variant);
        if (VERDICTS.indexOf(other.verdict) < VERDICTS.indexOf(trial.verdict)) trial = other;
      }
      const text = this.#setting.variables.hide(
        trial.verdict === "not_reached" ? whyNotReached(trial) : trial.text,
      );
      cells.push({ tool: tool.name, fault, verdict: trial.verdict, place: this.#placeOf(trial), text });
    }
    return cells;
  }

  /** The first arguments that lead to a dependency, or else the plainest. */
  async #findArguments({ name, inputSchema, given }: Tool): Promise<Tried> {
    const { faults, sampleFile } = this.#setting;
    let plainest: Tried | undefined;
    for (const sample of sampleArguments(inputSchema, sampleFile)) {
      const call = { name, arguments: { ...sample, ...given } };
      const trial = await this.#try(call, conditionsOf(faults[0] as Fault));
      if (touches(trial)) return { call, trial };
      plainest ??= { call, trial };
      // Each further try could cost another minute.
      if (this.#client.sandbox.isStuck) break;
    }
    return plainest as Tried;
  }

  /** For a call that is known to lead to a dependency. If it no longer does, the server is restarted. */
  async #tryAfresh(call: Call, conditions: Conditions): Promise<Trial> {
    const trial = await this.#try(call, conditions);
    if (touches(trial) || !this.#isUsed) return trial;
    await this.#restart();
    return this.#try(call, conditions);
  }

  async #try(call: Call, conditions: Conditions): Promise<Trial> {
    const { variables } = this.#setting;
    const trace = this.#tracedFaults.has(conditions.fault);
    for (;;) {
      if (this.#client.sandbox.ending) await this.#restart();
      const trial = await runTrial(this.#client, call, { ...conditions, trace }, variables.secrets);
      this.#isUsed ||= touches(trial);
      const said = `${trial.text}\n${trial.stderr}`;
      const complaint = !touches(trial) && SAYS_MISSING.test(said) ? said : undefined;
      if (variables.learn(trial.reports, complaint)) await this.#restart();
      else return trial.needsTrace && !trace ? this.#retrace(call, conditions, trial) : trial;
    }
  }

  /** Tracing is slow, so it starts for a fault only when a tool first hides it. That call is made again. */
  async #retrace(call: Call, conditions: Conditions, trial: Trial): Promise<Trial> {
    this.#tracedFaults.add(conditions.fault);
    const traced = await this.#tryAfresh(call, conditions);
    return traced.verdict === trial.verdict ? traced : trial;
  }

  async #restart(): Promise<void> {
    this.#client.sandbox.close();
    this.#client = (await this.#setting.starter.start()).client;
    this.#isUsed = false;
  }

  #placeOf({ verdict, reports, coverage }: Trial): Place | undefined {
    if (!isBad(verdict) && verdict !== "late") return undefined;
    const { sources } = this.#setting;
    const framesOf = (kind: "failed" | "died" | "leaked") =>
      reportsOf(reports, kind).flatMap(({ frames }) => frames);
    const request = framesOf("failed");
    let place: Place | undefined;
    if (verdict === "silent") place = this.#blame.hidingPlace(request, coverage);
    if (verdict === "crash") place = sources.firstPlaceOf(framesOf("died"));
    if (verdict === "leak")
      place = sources.firstPlaceOf(framesOf("leaked")) ?? this.#blame.wordingPlace(request, coverage);
    return place ?? sources.firstPlaceOf(request);
  }
}

/** The second form of a fault that has two. The worse result counts. */
function variantOf(fault: Fault, { reports, verdict }: Trial): Conditions | undefined {
  const [failure] = reportsOf(reports, "failed");
  if (failure && fault === "spawn") return { fault: "exit" };
  // A time limit for connecting is no time limit for the query.
  return failure?.isLogin && fault === "hang" && !isBad(verdict) ? { fault, allowLogins: true } : undefined;
}

function onlyFetchedTokens({ reports }: Trial): boolean {
  const answers = reportsOf(reports, "answered");
  return answers.length > 0 && answers.every(({ isToken }) => isToken);
}

function whyNotReached(trial: Trial): string {
  const [blocked] = reportsOf(trial.reports, "blocked");
  if (blocked) return `It uses ${blocked.what}, which the drill cannot contain.`;
  if (reportsOf(trial.reports, "failed").length > 0) return "It replied without waiting for its request.";
  if (touches(trial)) return "The fault does not apply to what it depends on.";
  return `It used no connection or program, and replied: ${trial.text}`;
}
