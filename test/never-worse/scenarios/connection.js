// One shared connection. A job is a few steps by themselves, in a transaction, or on other session state.
// The client gives a job up when the server dies or a step fails, but a stubborn one carries on after a
// failure inside a transaction, which a database makes safe.

import { setTimeout } from "node:timers/promises";
import { DIALECTS } from "./dialects.js";

/** Long enough for a runtime to lose patience with a slow answer. No verdict depends on it. */
const SLOW_ANSWER_MS = 1500;
const TRIES = 4;

export function connection(store) {
  return {
    store,
    plan: (dice) => plan(dice, DIALECTS[store]),
    play: (...args) => play(DIALECTS[store], ...args),
  };
}

function plan(dice, dialect) {
  const isCalm = dice.chance(0.3);
  const names = () => dice.some(1, 2, dice.name);
  const ordinary = () => ({ act: dice.pick(["write", "write", "health", "together"]), names: names() });
  const cancellation = () => ({
    act: dice.pick(["cancelRead", "cancelWrite", "cancelBehind"]),
    names: [dice.name(), dice.name(), dice.name()],
  });
  const loss = () => ({
    act: dice.pick(["drop", "drop", "dropUnnoticed", "loseAnswer"]),
    names: names(),
    reset: dice.chance(0.5),
  });
  const jobs = dice.some(2, 3, () => {
    const trouble = isCalm || dice.chance(0.15) ? cancellation : loss;
    const steps = [...dice.some(0, 2, ordinary), ...(dice.chance(0.7) ? [trouble()] : [])];
    steps.push(...dice.some(1, 3, ordinary));
    const kind = dice.pick(["plain", "transaction", "transaction", "state", "state"]);
    const cancels = steps.some(({ act }) => act.startsWith("cancel"));
    const topic = cancels
      ? "cancellation"
      : ({ plain: "single write", state: "session state" }[kind] ?? kind);
    if (kind === "plain") return { kind, topic, steps };
    if (kind === "state") return { kind, topic, opening: dice.pick(dialect.elsewhere), steps };
    const ending = dice.pick(["commit", "commit", "rollback", isCalm ? "commit" : "lost commit"]);
    return { kind, topic, opening: dice.pick(dialect.begin), isStubborn: dice.chance(0.5), steps, ending };
  });
  return { isComparable: isCalm, jobs };
}

async function play(dialect, { jobs }, world) {
  const { server, history } = world;
  for (const [index, job] of jobs.entries()) {
    await server.revive();
    await new Job(job, index, dialect, world).run();
  }
  if (!world.isMigrated) return;
  // A restart cures the unmigrated server, so the migrated one may not stay broken either.
  for (let tries = 0; tries < TRIES; tries++) {
    await server.revive();
    if ((await server.call("execute", { statements: [dialect.read("last")] })).status === "ok") return;
  }
  history.problems.push({ harm: "no recovery", topic: jobs.at(-1).topic, detail: `${TRIES} reads failed` });
}

class Job {
  #writes = [];
  #calls = 0;
  #isOver = false;

  constructor(job, index, dialect, world) {
    Object.assign(this, { job, index, dialect }, world);
  }

  async run() {
    const { kind, opening, steps, ending } = this.job;
    if (opening && (await this.#execute([opening])).status !== "ok") this.#isOver = true;
    for (const step of steps) if (!this.#isOver) await this[step.act](step);

    let commit;
    if (kind === "transaction" && ending !== "rollback" && !this.#isOver) {
      if (ending === "lost commit") this.proxy.cutAfter(this.dialect.commit);
      commit = await this.#execute([this.dialect.commit]);
    }
    if (kind === "transaction" && commit?.status !== "ok") await this.#tidy([this.dialect.rollback]);
    if (kind === "state") await this.#tidy(this.dialect.back);

    for (const { name, status, result } of this.#writes) {
      const isAcknowledged = status === "ok" && (kind === "plain" || commit?.status === "ok");
      const expect = kind !== "plain" && !commit ? "never" : isAcknowledged ? "must" : "may";
      this.history.writes.push({ name, topic: this.job.topic, expect, reply: commit?.result ?? result });
    }
  }

  async write({ names }, signal) {
    const statements = names.map((name) => this.dialect.write(this.prefix, name));
    const reply = await this.#execute(statements, signal);
    this.#writes.push(...names.map((name) => ({ name, ...reply })));
  }

  /** The tool catches its own errors. */
  health() {
    return this.#call("health");
  }

  together({ names }) {
    return this.server.atOnce(() => names.map((name) => this.write({ names: [name] })));
  }

  dropUnnoticed({ reset }) {
    return this.proxy.cut({ reset });
  }

  async drop(step) {
    await this.dropUnnoticed(step);
    await this.server.catchUp();
  }

  loseAnswer(step) {
    this.proxy.cutAfter(step.names.at(-1));
    return this.write(step);
  }

  cancelRead({ names: [slow, next] }) {
    const start = (signal) => this.#execute([this.dialect.read(slow)], signal);
    return this.#whileSlow(slow, next, start, (controller) => controller.abort());
  }

  cancelWrite({ names: [slow, second, next] }) {
    const start = (signal) => this.write({ names: [slow, second] }, signal);
    return this.#whileSlow(slow, next, start, (controller) => controller.abort());
  }

  /** The call that is cancelled waits behind another's write. */
  cancelBehind({ names: [slow, waiting, next] }) {
    const start = () => this.write({ names: [slow] });
    return this.#whileSlow(slow, next, start, async (controller) => {
      // Whether it is answered before it is cancelled is up to the runtime, so its reply is not compared.
      const reply = this.server.call(
        "execute",
        { statements: [this.dialect.read(waiting)] },
        controller.signal,
      );
      await this.server.catchUp();
      controller.abort();
      await reply;
    });
  }

  /** Holds back the answer to `slow`, cancels a call, and writes `next` before the answer comes. */
  async #whileSlow(slow, next, start, cancel) {
    const hold = this.proxy.holdAfter(slow);
    const controller = new AbortController();
    const calls = [start(controller.signal)];
    if (await Promise.race([hold.reached.then(() => true), calls[0].then(() => false)])) {
      await cancel(controller);
      await this.server.catchUp();
      calls.push(this.write({ names: [next] }));
      await Promise.race([calls[1], setTimeout(SLOW_ANSWER_MS)]);
    }
    hold.release();
    await Promise.all(calls);
    await this.server.finishWork();
  }

  /** Leaves the session as the job found it, by a restart if nothing else works. */
  async #tidy(statements) {
    for (let tries = 0; tries < TRIES; tries++) {
      const { status, result } = await this.#execute(statements);
      if (status !== "error" || JSON.stringify(result).includes("DISCARD without MULTI")) return;
    }
    if (this.isMigrated) {
      this.history.problems.push({
        harm: "no recovery",
        topic: this.job.topic,
        detail: `${statements} failed`,
      });
    }
    await this.server.stop();
  }

  #execute(statements, signal) {
    return this.#call("execute", { statements }, signal);
  }

  async #call(tool, args, signal) {
    const key = `job ${this.index}, call ${this.#calls++}: ${args?.statements ?? tool}`;
    const reply = await this.server.call(tool, args, signal);
    this.history.replies.push({ key, topic: this.job.topic, result: reply.result, from: "write" });
    if (reply.status === "died" || (reply.status === "error" && !this.job.isStubborn)) this.#isOver = true;
    return reply;
  }
}
