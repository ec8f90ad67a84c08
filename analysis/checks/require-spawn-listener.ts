import type { Check } from "../check.ts";
import { rejectOnError } from "../children/reject-on-error.ts";
import { unheardSpawnsOf } from "../children/spawns.ts";
import { runsInServer } from "../mcp/server-process.ts";
import { rangeOf } from "../syntax/tree.ts";

export const requireSpawnListener: Check<"unheard" | "reject"> = {
  name: "require-spawn-listener",
  description: "Require an error listener on a spawned process",
  messages: {
    unheard:
      'Nothing listens for this child\'s "error" event, so a missing program crashes the server, past any catch. Add child.on("error", reject) to the promise that waits for it, or write await once(child, "spawn").',
    reject: "Reject when the program cannot start.",
  },
  mayApply: ({ text }) => /\bspawn\b/.test(text) && /child_process|cross-spawn/.test(text),
  run(file) {
    const spawns = unheardSpawnsOf(file);
    if (spawns.length === 0 || !runsInServer(file)) return [];
    return spawns.map((spawn) => {
      const finding = { range: rangeOf(spawn.callee), messageId: "unheard" } as const;
      const rejection = rejectOnError(spawn);
      if (!rejection) return finding;
      const fix = { edits: rejection.edits, imports: [] };
      return rejection.isCertain
        ? { ...finding, fix }
        : { ...finding, suggestion: { ...fix, messageId: "reject" } };
    });
  },
};
