// Writes that are acknowledged first and made afterwards, in a chain of promises. The write that fails is
// lost on both sides. Those after it must not be.

const topic = "write queue";

export const queue = {
  losesWrites: true,

  plan(dice) {
    const jobs = dice.some(3, 7, () => ({
      topic,
      tool: dice.pick(["add", "put"]),
      name: dice.name(),
      fault: dice.chance(0.2) ? dice.pick(["overloaded", "reset"]) : undefined,
    }));
    return { isComparable: jobs.every(({ fault }) => !fault), jobs };
  },

  async play({ jobs }, { server, upstream, history }) {
    for (const { tool, name, fault } of jobs) {
      await server.revive();
      // The upstream answers only once the client has its reply.
      const reply = server.call(tool, { name });
      upstream.prepare(name, { fault, discards: true, after: reply });
      const { status, result } = await reply;
      await server.finishWork();
      history.writes.push({ name, topic, expect: status === "ok" ? "must" : "may", reply: result });
      history.replies.push({ key: name, topic, result, from: "write" });
    }
  },
};
