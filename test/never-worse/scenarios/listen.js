// A cache that a LISTEN keeps fresh. A success must carry the value that is in the database.

import { textOf } from "../../support/stdio-server.js";

const topic = "LISTEN";

export const listen = {
  store: "postgres",

  plan(dice) {
    const jobs = dice.some(3, 5, () => ({ topic, name: dice.name(), isDropped: dice.chance(0.25) }));
    return { isComparable: jobs.every(({ isDropped }) => !isDropped), jobs };
  },

  async play({ jobs }, { server, proxy, store, prefix, history }) {
    for (const [index, { name, isDropped }] of jobs.entries()) {
      await server.revive();
      if (isDropped) await proxy.cut();
      await store.query(`INSERT INTO items VALUES ('${prefix}${name}'); NOTIFY stock, '${prefix}'`);
      // Postgres hands over a notification between two statements at the latest. A lost connection shows
      // within a few turns of the event loop, and must be noticed with no statement to reveal it.
      for (let turn = 0; turn < 4; turn++) await (isDropped ? server.catchUp() : server.call("health"));
      const { status, result } = await server.call("stock");
      history.replies.push({ key: name, topic, result, from: "read" });
      if (status === "ok" && result.content[0].text !== String(index + 1)) {
        history.problems.push({ harm: "stale reply", topic, detail: `${textOf(result)}, not ${index + 1}` });
      }
    }
  },
};
