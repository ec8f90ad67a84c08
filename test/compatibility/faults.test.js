import { describe } from "vitest";
import { faultTable } from "../runtime/fault-table.js";
import { BUN, DENO } from "./platforms.js";

describe.each([BUN, DENO])("on $name", (platform) => {
  describe.each([
    { entry: "v1-high.js", mode: "stdio" },
    { entry: "v1-low.js", mode: "sessions" },
    { entry: "v2-low.js", mode: "stdio", modern: true },
    { entry: "v2-high.js", mode: "stateless", modern: true },
  ])("migrated $entry over $mode", (cell) => faultTable({ ...cell, platform }));
});
