import type { Check, Finding, Fix } from "../check.ts";
import { memoized } from "../maps.ts";
import { dependsOnMcp } from "../mcp/libraries.ts";
import { runsInServer } from "../mcp/server-process.ts";
import type { SourceFile, SourceText } from "../source-file.ts";
import { hasOtherWork, leavesWorkRunning } from "../startup/bystanders.ts";
import { functionsOf, runsOnLoad } from "../startup/calls.ts";
import { endInFatal, endInRethrow, failInstead } from "../startup/fatal-edits.ts";
import { CRASH_EVENT, crashListenersOf, guardsOf, type Guard } from "../startup/guards.ts";
import { mayFail } from "../startup/harmless.ts";
import { isEscalatedLater } from "../startup/late-escalation.ts";
import { lossBy } from "../startup/losses.ts";
import { isConditional, statementsAfter } from "../startup/order.ts";
import { isProcessExit } from "../startup/process.ts";
import { hasExports, mayLeadToStart } from "../startup/quick-look.ts";
import { reactionOf, type Reaction } from "../startup/reactions.ts";
import { startsIn } from "../startup/start-paths.ts";
import { fateAfter } from "../startup/swallowed-starts.ts";
import { isLiteral, unwrap } from "../syntax/expressions.ts";
import { canComplete, ownNodesOf } from "../syntax/functions.ts";
import { contains, fileOf, textOf, type Node } from "../syntax/tree.ts";

type MessageId =
  "swallowed" | "mixed" | "beforeCleanUp" | "exitsZero" | "incomplete" | "listener" | "makeFatal";

export const noSwallowedStartup: Check<MessageId> = {
  name: "no-swallowed-startup",
  description: "Require a server that fails to start to exit with an error",
  messages: {
    swallowed:
      "A failed start ends here, so the process exits 0 or idles without a server, and the host cannot tell why. End this handler with fatal(error).",
    mixed:
      "A failed start ends here, so the process exits 0 or idles without a server. Errors that the server survives may end here too: give those steps their own catch, then end this one with fatal(error).",
    beforeCleanUp:
      "A failed start ends here, so the process exits 0 or idles without a server. Rethrow the error: fatal(error) would exit before the clean-up that follows.",
    exitsZero:
      "A failed start exits with code 0 here, which hosts and supervisors take for a clean stop. Exit with code 1, or call fatal(error).",
    incomplete:
      "When this fails, the server starts without {{what}}, so calls fail later and for no clear reason. End this handler with fatal(error), or provide a fallback.",
    listener:
      "This '{{event}}' listener replaces Node's crash and never exits with an error, so a broken server lingers or exits 0. End it with fatal(error), or remove it.",
    makeFatal: "Exit with an error.",
  },
  mayApply: (file) => mayGuardStart(file) || mayListen(file),
  run: (file) => [
    ...(mayGuardStart(file) ? guardsOf(file).flatMap((guard) => checkGuard(guard) ?? []) : []),
    ...(mayListen(file) && runsInServer(file) ? checkListeners(file) : []),
  ],
};

const mayGuardStart = memoized(
  (file: SourceText): boolean => /\b(?:catch|then)\b/.test(file.text) && mayLeadToStart(file),
);

function mayListen(file: SourceText): boolean {
  if (!CRASH_EVENT.test(file.text)) return false;
  // A module that installs listeners for the server need not import any of it. A script stands alone.
  return mayLeadToStart(file) || (hasExports(file) && dependsOnMcp(file));
}

function checkGuard(guard: Guard): Finding<MessageId> | undefined {
  const { handler, range } = guard;
  // Most handlers are settled by this, without the search for a start.
  if (ownNodesOf(handler).some(isPlainFailure)) return undefined;
  const isAroundStart = startsIn(guard.guarded).length > 0;
  const lost = isAroundStart ? undefined : lossBy(guard);
  if (!isAroundStart && !lost) return undefined;
  const reaction = reactionOf(handler.type === "CatchClause" ? handler.body : handler);
  if (reaction.escalates || isEscalatedLater(guard)) return undefined;
  const fate = lost?.fate ?? fateAfter(guard, reaction);
  if (!fate) return undefined;

  const isCertain =
    fate === "dead" &&
    !reaction.acts &&
    !leavesEarly(handler) &&
    !leavesWorkRunning(handler) &&
    !hasOtherWork(guard) &&
    !goesOnBelow(guard) &&
    !GOES_ON.test(textOf(handler));
  if (reaction.cleanExits.length > 0) {
    return offer(
      { range, messageId: "exitsZero" },
      fixOfExit(handler, reaction),
      isAroundStart || fate === "dead",
    );
  }
  // This exit would come before the one that `fatal` makes.
  if (guard.finalizers.some((code) => reactionOf(code).cleanExits.length > 0))
    return { range, messageId: "exitsZero" };
  if (fate === "dead" && guard.finalizers.some(cleansUp)) {
    return offer(
      { range, messageId: "beforeCleanUp" },
      endInRethrow(handler),
      isCertain && runsOnLoad(guard.node),
    );
  }
  const finding: Finding<MessageId> = lost?.what
    ? { range, messageId: "incomplete", data: { what: lost.what } }
    : { range, messageId: fate === "dead" ? "swallowed" : "mixed" };
  return offer(finding, endInFatal(handler), isCertain);
}

function cleansUp(finalizer: Node): boolean {
  if (finalizer.type === "BlockStatement") return mayFail(finalizer);
  const functions = functionsOf(finalizer);
  return functions.length === 0 || functions.some(({ body }) => mayFail(body));
}

/** The author's own word that the process is meant to live on, or to end quietly. */
const GOES_ON = /continuing|anyway|ing without|optional|degraded|disabled|already running/i;

const isPlainFailure = (node: Node): boolean =>
  node.type === "ThrowStatement" || (isProcessExit(node) && isLiteral(node.arguments[0], 1));

function checkListeners(file: SourceFile): Finding<MessageId>[] {
  const listeners = crashListenersOf(file).map((found) => ({
    ...found,
    reaction: reactionOf(found.handler),
  }));
  return listeners
    .filter(({ event }) => !listeners.some((other) => other.event === event && other.reaction.escalates))
    .map(({ event, handler, range, reaction }) => {
      const fix = reaction.cleanExits.length > 0 ? fixOfExit(handler, reaction) : endInFatal(handler);
      // The listener also keeps the running server alive, which may be just what it is for.
      return offer({ range, messageId: "listener", data: { event } }, fix, false);
    });
}

/** An exit in a shared helper also serves signals, and one under a condition was meant for that case. */
function fixOfExit(handler: Node, { cleanExits: [exit, ...others] }: Reaction): Fix | undefined {
  if (!exit || others.length > 0 || fileOf(exit) !== fileOf(handler) || !contains(handler, exit))
    return undefined;
  if (isConditional(exit, handler)) return undefined;
  return failInstead(handler, exit);
}

/** A `return` under a condition marks errors that the author expects, and would skip a call at the end. */
function leavesEarly(handler: Node): boolean {
  return ownNodesOf(unwrap(handler)).some(
    (node) => node.type === "ReturnStatement" && isConditional(node, handler),
  );
}

/** After a `try` block that returns, what follows is the rest of the handler, and would become unreachable. */
function goesOnBelow({ node }: Guard): boolean {
  return node.type === "TryStatement" && !canComplete(node.block) && statementsAfter(node).length > 0;
}

function offer(finding: Finding<MessageId>, fix: Fix | undefined, isCertain: boolean): Finding<MessageId> {
  if (!fix) return finding;
  return isCertain ? { ...finding, fix } : { ...finding, suggestion: { ...fix, messageId: "makeFatal" } };
}
