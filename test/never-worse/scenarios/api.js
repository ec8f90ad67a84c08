// Tools in front of an HTTP service. Each request's fate is planned, so the two sides can always be compared.

import { HTTP_FAULTS } from "../upstream.js";
import { errorResult, privateInput } from "./payloads.js";

const OUTAGE_CALLS = 50;

const JOBS = [
  (dice) => ({ topic: "HTTP write", tool: "create", ...writes(dice) }),
  (dice) => ({ topic: "idempotentHint", tool: "update", ...writes(dice) }),
  (dice) => {
    const tool = dice.pick(["find", "find_patiently"]);
    const order = { fault: dice.pick(["overloaded", "rate limit", "reset"]), times: dice.pick([1, 3, 99]) };
    const retries = tool === "find" && order.fault !== "rate limit" ? 2 : 0;
    return { topic: "retries", tool, from: "read", names: [dice.name()], order, retries };
  },
  (dice) => ({
    topic: "retries in an outage",
    tool: "find",
    from: "read",
    names: [dice.name()],
    order: { fault: "overloaded" },
    calls: OUTAGE_CALLS,
    // A tenth of the calls, and a reserve.
    retries: OUTAGE_CALLS / 10 + 20,
  }),
  (dice) => richError("relay", { names: [dice.name()], order: { body: JSON.stringify(errorResult(dice)) } }),
  (dice) => richError("explain", { names: [dice.name()], order: { fault: dice.pick(HTTP_FAULTS) } }),
  (dice) =>
    richError("calculate", { args: { formula: dice.pick(["prise * 2", "null.total", "1 +", "6 * 7"]) } }),
  ...Array(2).fill((dice) => {
    const secret = dice.secret();
    const args = {
      input: privateInput(dice, secret),
      ending: dice.pick(["succeed", "throw", "return", "bug"]),
    };
    const from = { throw: "write", bug: "bug" }[args.ending] ?? "author";
    return { topic: "private arguments", tool: "run", from, args, secret };
  }),
];

function writes(dice) {
  const order = dice.chance(0.8) ? { fault: dice.pick(HTTP_FAULTS), times: dice.pick([1, 99]) } : {};
  return { from: "write", names: dice.some(1, 2, dice.name), order };
}

const richError = (tool, fields) => ({ topic: "rich error result", tool, from: "author", ...fields });

export const api = {
  plan(dice) {
    const jobs = dice.some(6, 10, () => dice.pick(JOBS)(dice));
    return { isComparable: true, jobs, secrets: jobs.flatMap(({ secret }) => secret ?? []) };
  },

  async play({ jobs }, { server, upstream, history }) {
    for (const [index, job] of jobs.entries()) {
      const { topic, tool, from, names = [], args = { names }, order, calls = 1, retries = 0 } = job;
      await server.revive();
      const name = names.at(-1);
      if (order) upstream.prepare(name, order);
      const replies = await Promise.all(Array.from({ length: calls }, () => server.call(tool, args)));
      const [{ status, result }] = replies;
      history.replies.push({ key: `job ${index}: ${tool}`, topic, result, from });
      if (from === "write") {
        const expect = status === "ok" ? "must" : "may";
        history.writes.push(...names.map((name) => ({ name, topic, expect, reply: result })));
      } else if (name) {
        history.reads.push({ name, topic, requests: upstream.requestsFor(name), retries });
      }
    }
  },
};
