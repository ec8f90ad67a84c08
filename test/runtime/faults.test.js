import { describe, expect, onTestFinished, test } from "vitest";
import { textOf } from "../support/stdio-server.js";
import { faultProject, startFaultServer } from "./fault-servers.js";
import { faultTable } from "./fault-table.js";

const MODES = ["stdio", "sessions", "stateless"];
const cellsOf = (sdk, alias, entries, modes, modern = false) =>
  entries.flatMap((entry) => modes.map((mode) => ({ sdk, alias, entry, mode, modern })));
const CELLS = [
  ...cellsOf("0.6", "sdk-0.6", ["v1-low.js"], ["stdio"]),
  ...cellsOf("1.12", "sdk-1.12", ["v1-high.js", "v1-low.js"], MODES),
  ...cellsOf("v1", undefined, ["v1-high.js", "v1-low.js"], MODES),
  ...cellsOf("v2", undefined, ["v2-high.js", "v2-low.js"], MODES),
  ...cellsOf("v2 on 2026-07-28", undefined, ["v2-high.js", "v2-low.js"], ["stdio", "stateless"], true),
];

describe.each(CELLS)("migrated $entry on SDK $sdk over $mode", faultTable);

// The "before" column of docs/faults.md.
describe.each([
  [
    "v1-high.js",
    {
      throws_null: "null",
      throws_aggregate: "",
      returns_nothing: -32602,
      healthy: "order 7, limit undefined",
    },
  ],
  [
    "v1-low.js",
    { throws_null: -32001, throws_aggregate: -32603, returns_nothing: -32602, throws_error: -32603 },
  ],
])("%s before its migration", (entry, own) => {
  const NO_REPLY = -32001;
  const CLOSED = -32000;
  const common = {
    returns_rows: "",
    returns_bigint: NO_REPLY,
    prints: NO_REPLY,
    returns_huge: CLOSED,
    crashes: CLOSED,
  };

  test.each(Object.entries({ ...common, ...own }))("%s gives %j", async (tool, expected) => {
    const server = await startFaultServer(faultProject(), { entry, mode: "stdio" });
    onTestFinished(server.stop);
    const timeout = expected === NO_REPLY ? 300 : 60_000;
    const seen = await server.call(tool, { id: 7, limt: 1 }, { timeout }).then(textOf, (error) => error.code);
    expect(typeof expected === "number" && /^MCP error/.test(seen) ? Number(/-\d+/.exec(seen)) : seen).toBe(
      expected,
    );
  });
});
