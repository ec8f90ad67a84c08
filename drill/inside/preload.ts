// Node loads this before any of the server's code. If it throws, the server never runs.
import { syncBuiltinESMExports } from "node:module";
import { isMainThread } from "node:worker_threads";
import { SCRATCH_VARIABLE } from "../protocol.ts";
import { replaceClock } from "./clock.ts";
import { conditions } from "./conditions.ts";
import { hasUsedDatabase } from "./connection.ts";
import { startCoverage } from "./coverage.ts";
import { containFiles } from "./files.ts";
import { followQueuedCallbacks } from "./frames.ts";
import { containNetwork } from "./network.ts";
import { containOtherExits } from "./other-exits.ts";
import { startPacing } from "./pace.ts";
import { containPrograms } from "./programs.ts";
import { watchForDeath, watchVariables } from "./witness.ts";

const scratch = process.env[SCRATCH_VARIABLE];
if (!scratch) throw new Error("Only `mcp-harden drill` loads this file.");

containFiles(scratch);
containNetwork();
containPrograms();
containOtherExits();

// Node also loads it in the thread of module hooks, which needs the containment but no clock.
if (isMainThread) {
  replaceClock();
  // Jitter in a back-off would make one run differ from the next.
  let seed = 1;
  Math.random = () => (seed = (seed * 48271) % 0x7fffffff) / 0x7fffffff;
  // HTTP needs no such help, and recording stacks is slow.
  followQueuedCallbacks(() => conditions.fault !== undefined && hasUsedDatabase);
  watchVariables();
  watchForDeath();
  startCoverage();
}
syncBuiltinESMExports();
if (isMainThread) startPacing();
