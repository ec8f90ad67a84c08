// A transaction inside one call, on a pool, with the usual COMMIT, catch and ROLLBACK.

const topic = "pooled transaction";

export const pool = {
  store: "postgres",

  plan(dice) {
    const jobs = dice.some(2, 4, () => {
      const names = dice.some(1, 3, dice.name);
      const fault = dice.pick([
        {},
        {},
        { isDropped: true },
        { lostAnswer: "COMMIT" },
        { lostAnswer: names[0] },
      ]);
      return { topic, tool: dice.pick(["transfer", "settle"]), names, ...fault };
    });
    return { isComparable: jobs.every(({ isDropped, lostAnswer }) => !isDropped && !lostAnswer), jobs };
  },

  async play({ jobs }, { server, proxy, prefix, history }) {
    for (const { tool, names, isDropped, lostAnswer } of jobs) {
      await server.revive();
      if (isDropped) await proxy.cut();
      if (lostAnswer) proxy.cutAfter(lostAnswer);
      const { status, result } = await server.call(tool, { rows: names.map((name) => prefix + name) });
      const expect = status === "ok" ? "must" : "may";
      history.writes.push(...names.map((name) => ({ name, topic, expect, reply: result })));
      history.replies.push({ key: names[0], topic, result, from: "write" });
    }
  },
};
