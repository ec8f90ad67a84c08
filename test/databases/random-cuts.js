import fc from "fast-check";
import { setTimeout } from "node:timers/promises";
import { expect } from "vitest";

const CUTS = fc.sample(fc.record({ reset: fc.boolean(), afterMs: fc.nat(6) }), { seed: 4, numRuns: 200 });

/** The other row of a transaction's pair, or the row itself. */
const twinOf = (id) => id.replace(/[ab]$/, (half) => (half === "a" ? "b" : "a"));

/** Cuts the connections of a busy server again and again, then checks what it said against what was stored. */
export async function cutAtRandom({ server, proxy }, { name, connections = 1, sql = false }) {
  const confirmed = [];
  let sent = 0;
  let isCutting = true;

  async function work(tool) {
    while (isCutting) {
      const value = `w${sent++}`;
      const { isError } = await server.call(tool, { value });
      if (isError || tool === "read") continue;
      confirmed.push(...(tool === "write" ? [value] : [`${value}a`, `${value}b`]));
    }
  }

  async function cut() {
    for (const [index, { reset, afterMs }] of CUTS.entries()) {
      // Most cuts wait for the driver to recover, so that they land among requests. The rest hit its handshake.
      const progress = confirmed.length;
      const isReady = index % 20 === 9 ? () => proxy.open > 0 : () => confirmed.length > progress;
      await expect.poll(isReady, { interval: 1, message: `${name} recovers from cut ${index}` }).toBe(true);
      await setTimeout(afterMs);
      await proxy.cut({ reset });
    }
  }

  const tools = ["read", "write", "write", sql ? "write_pair" : "read"];
  await Promise.all([...tools.map(work), cut().finally(() => (isCutting = false))]);

  await server.catchUp();
  await expect.poll(async () => (await server.call("read")).isError).toBeUndefined();
  const ids = await server.json("ids");
  const rows = new Set(ids);
  const failures = server.calls().filter(({ error }) => error);
  expect({
    name,
    repeated: ids.length - rows.size,
    lost: confirmed.filter((id) => !rows.has(id)),
    halves: ids.filter((id) => !rows.has(twinOf(id))),
    misjudged: failures.filter(({ error }) => error.kind !== "connection"),
  }).toEqual({ name, repeated: 0, lost: [], halves: [], misjudged: [] });
  expect(server.stderr(), name).not.toContain('"stray_error"');
  expect(failures.length, name).toBeGreaterThan(20);
  await expect.poll(() => proxy.open, { message: name }).toBeLessThanOrEqual(connections);
}
