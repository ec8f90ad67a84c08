import { availableParallelism } from "node:os";
import manifest from "../package.json" with { type: "json" };
import { Refusal } from "../project/refusal.ts";
import { Client, reportsOf, type Activity, type Reply } from "./client.ts";
import type { Launch } from "./launcher.ts";
import type { Conditions } from "./protocol.ts";
import { Sandbox } from "./sandbox.ts";
import type { Variables } from "./variables.ts";

const START_MS = 300_000;
/** For connections that the server opens in the background. */
const SETTLE_MS = 10_000;
const MAX_PAGES = 1000;
const MAX_STARTS = 40;
const MAX_SPARES = Math.min(availableParallelism(), 6);
const STDERR_LINES = 30;

export interface Started {
  readonly client: Client;
  /** As the server sent them, valid or not. */
  readonly tools: readonly unknown[];
  readonly activity: Activity;
}

interface Attempt extends Started {
  /** Why the server is of no use. */
  readonly problem?: string;
}

interface Spare {
  readonly sandbox: Sandbox;
  readonly attempt: Promise<Attempt>;
}

/** Starts the server as often as it is needed, and learns what it takes. */
export class Starter {
  readonly #launch: Launch;
  readonly #variables: Variables;
  readonly #spares: Spare[] = [];
  #conditions: Conditions = {};
  #lastSetup = "";

  constructor(launch: Launch, variables: Variables) {
    this.#launch = launch;
    this.#variables = variables;
  }

  /** Tries until the server has the variables that it wants. Throws a `Refusal` if it does not start. */
  async start(): Promise<Started> {
    const variables = this.#variables;
    let refusal: Refusal | undefined;
    for (let starts = 1; starts <= MAX_STARTS; starts++) {
      const attempt = await this.#nextAttempt();
      const { problem, activity, tools } = attempt;
      const complaint = problem || tools.length === 0 ? `${problem ?? ""}\n${activity.stderr}` : undefined;
      const hasLearnt = variables.learn(activity.reports, complaint);
      if (complaint === undefined && !hasLearnt) return attempt;
      attempt.client.sandbox.close();
      if (hasLearnt) continue;
      // The remaining attempts are guesses. If they fail too, this first failure is the one to show.
      refusal ??= this.#refusal(attempt);
      // A server that chokes on a made-up answer may well start with its network down.
      const wasAnswered = reportsOf(activity.reports, "answered").length > 0;
      if (wasAnswered && !this.#conditions.fault) this.#conditions = { fault: "refused" };
      else if (!variables.withdraw(complaint ?? "") && !variables.stopGuessing()) break;
    }
    throw refusal ?? new Refusal(`The server keeps asking for variables. ${variables.advice()}`);
  }

  /** Once a restart repeats the last setup, more are likely, so spare processes are started ahead of need. */
  #nextAttempt(): Promise<Attempt> {
    const setup = JSON.stringify([this.#variables.values, this.#conditions]);
    const isRepeat = setup === this.#lastSetup;
    this.#lastSetup = setup;
    if (!isRepeat) for (const spare of this.#spares.splice(0)) spare.sandbox.close();
    const wanted = isRepeat ? Math.min(this.#spares.length + 1, MAX_SPARES) : 0;
    while (this.#spares.length <= wanted) {
      const sandbox = new Sandbox(this.#launch, this.#variables.values);
      const attempt = this.#attempt(sandbox);
      // A spare that is never used must not end the drill with an unhandled rejection.
      attempt.catch(() => {});
      this.#spares.push({ sandbox, attempt });
    }
    return (this.#spares.shift() as Spare).attempt;
  }

  async #attempt(sandbox: Sandbox): Promise<Attempt> {
    const { reports, stderr } = await sandbox.step();
    if (reportsOf(reports, "contained").length === 0) {
      throw new Refusal(`The containment did not report in, so the server was not run.\n${stderr.trim()}`);
    }
    const client = new Client(sandbox);
    const tools: unknown[] = [];
    const problem = await this.#greet(client, tools);
    return { client, tools, problem, activity: client.takeActivity() };
  }

  async #greet(client: Client, tools: unknown[]): Promise<string | undefined> {
    const problemWith = (method: string, reply?: Reply): string =>
      (client.sandbox.isStuck ? "was stuck in a loop" : client.sandbox.ending) ??
      (reply ? `refused ${method}: ${reply.error?.message}` : `never answered ${method}`);
    const clientInfo = { name: "mcp-harden-drill", version: manifest.version };
    const hello = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo };
    const order = {
      conditions: this.#conditions,
      secrets: this.#variables.secrets.map(({ value }) => value),
    };
    const greeting = await client.request("initialize", hello, START_MS, order);
    if (!greeting?.result) return problemWith("initialize", greeting);
    client.send({ method: "notifications/initialized" });
    await client.run({ runMs: SETTLE_MS });

    const cursors = new Set<unknown>();
    for (let cursor: unknown; !cursors.has(cursor) && cursors.size < MAX_PAGES;) {
      cursors.add(cursor);
      const page = await client.request("tools/list", { cursor }, START_MS);
      if (!page?.result) return problemWith("tools/list", page);
      if (Array.isArray(page.result.tools)) tools.push(...(page.result.tools as unknown[]));
      cursor = page.result.nextCursor || undefined;
    }
    return undefined;
  }

  #refusal({ problem, activity: { reports, stderr } }: Attempt): Refusal {
    const blocked = new Set(reportsOf(reports, "blocked").map(({ what }) => what));
    const lastLines = this.#variables.hide(stderr).trim().split("\n").slice(-STDERR_LINES);
    return new Refusal(
      [
        problem
          ? `The server did not start: it ${this.#variables.hide(problem)}.`
          : "The server lists no tools.",
        ...Array.from(blocked, (what) => `It uses ${what}, which the drill cannot contain.`),
        reportsOf(reports, "answered").some(({ isProgram }) => isProgram) &&
          "It starts another program, which the drill does not run. If that is the server, name its script.",
        reportsOf(reports, "listened").length > 0 && "It listens on a port, and the drill speaks only stdio.",
        this.#variables.advice(),
        stderr.trim() && `Its stderr:\n${lastLines.map((line) => `  | ${line}`).join("\n")}`,
      ]
        .filter(Boolean)
        .join("\n"),
    );
  }
}
