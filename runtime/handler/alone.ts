// A call that came through no hardened server, as under a framework. `harden` is then its owner.
import { openCall, optionOf, type Call } from "../call/call.ts";
import { finishCall } from "../call/ending.ts";
import { dig, safely } from "../fields.ts";
import { guarded } from "../log/guard.ts";
import { textBlock } from "../reply/blocks.ts";
import { reviewResult, withNotes } from "../reply/result.ts";
import { returnOrThrow } from "../reply/rethrow.ts";
import { watchProgress } from "./context.ts";
import { comesFromSdk, type Invocation } from "./invocation.ts";

/** Opens a call, has `run` take it, and ends it. */
export function runAlone(
  tool: string,
  invocation: Invocation,
  run: (call: Call) => Promise<unknown>,
): Promise<unknown> {
  const { args = {}, context, dispatched, extra, signal } = invocation;
  return new Promise((resolve, reject) => {
    const call: Call = openCall(tool, args, {
      hasClient: dispatched || signal !== undefined,
      answerNow: (reply) => resolve(new Promise((settle) => settle(returnOrThrow(call, reply)))),
    });
    guarded(() => watchProgress(call, context ?? extra));
    run(call).then(
      (result) => {
        const reply = guarded(() => reviewAlone(call, invocation, result)) ?? result;
        finishCall(call, call.failure?.reply !== undefined);
        resolve(reply);
      },
      (error) => {
        finishCall(call, true);
        reject(error);
      },
    );
  });
}

function reviewAlone(call: Call, invocation: Invocation, result: unknown): unknown {
  if (comesFromSdk(invocation) && !optionOf(call, "rethrow")) return reviewResult(call, result);
  // fastmcp takes a string for one block of text. What other frameworks take, only they know.
  const isText = typeof result === "string" && invocation.context?.reportProgress;
  const full = isText ? { content: [textBlock(result)] } : result;
  const noted = safely(() => dig(full, "content")) ? withNotes(call, full, false) : full;
  return noted === full ? result : noted;
}
