import type { Check, Finding, Fix, Range } from "../check.ts";
import { quoted } from "../edits/layout.ts";
import { confirmedWriteAt } from "../results/confirmed-writes.ts";
import { emptyFallbacksAt, type EmptyFallback } from "../results/empty-fallbacks.ts";
import { mayBeMcpPackage } from "../results/mcp-package.ts";
import { placeOf } from "../results/payload.ts";
import { mayReturnFailure } from "../results/quick-look.ts";
import { rangeOfSite, returnSitesIn, type ReturnSite } from "../results/return-sites.ts";
import { variableIn } from "../results/sources.ts";
import { letThrough, rangeOfHandler, throwInPlaceOf } from "../results/swallowed.ts";
import { quoteOf } from "../results/texts.ts";
import { checkStatusOf, uncheckedFetchesAt } from "../results/unchecked-status.ts";
import { parametersOf } from "../syntax/bindings.ts";
import { ownNodesOf } from "../syntax/functions.ts";
import { fileOf, rangeOf, type Node } from "../syntax/tree.ts";

type MessageId =
  | "confirmed"
  | "likelyConfirmed"
  | "confirmedElsewhere"
  | "status"
  | "statusElsewhere"
  | "empty"
  | "emptyElsewhere"
  | "throw";

export const noSwallowedFailure: Check<MessageId> = {
  name: "no-swallowed-failure",
  description: "Disallow dropping a failure and answering as if all went well",
  messages: {
    confirmed:
      "This catch only logs, and the tool then confirms a write that was not made. End the catch by throwing the error.",
    likelyConfirmed:
      "This catch drops its error, and the tool then confirms a write that may not have been made. Throw the error, unless the write is optional.",
    confirmedElsewhere:
      "The catch at {{place}} drops its error, and the tool then confirms a write that may not have been made. Throw the error there, or return the outcome and test it.",
    status:
      "This response's body becomes the tool's answer with no look at its status, so an error page is sent as a success. Throw when response.ok is false.",
    statusElsewhere:
      "The body of the fetch at {{place}} is sent here with no look at its status, so an error page is sent as a success. Throw there when response.ok is false.",
    empty:
      "This turns a failure into {{value}}, which the tool sends as its answer, so the model concludes that there is nothing. Throw the error instead.",
    emptyElsewhere:
      "The code at {{place}} turns a failure into {{value}}, which is sent here as the answer, so the model concludes that there is nothing. Throw the error there instead.",
    throw: "Throw when this fails.",
  },
  mayApply: mayReturnFailure,
  run(file) {
    // Many tools may share one helper, which is one fault.
    const causes = new Map<Node, Finding<MessageId>>();
    for (const site of returnSitesIn(file)) {
      const found = [
        ...checkWrite(site),
        ...uncheckedFetchesAt(site).map((call) => checkFetch(site, call)),
        ...emptyFallbacksAt(site).map((each) => checkFallback(site, each)),
      ];
      for (const [cause, finding] of found) if (!causes.has(cause)) causes.set(cause, finding);
    }
    return [...causes.values()];
  },
};

/** Why a finding is left to a person. */
const REASONS = {
  write: "the write may be optional, a part of it may have been made, or other code may rely on the catch",
  status: "the body of an error may be just what the caller needs",
  empty: "an empty answer may be the fallback that you intend",
};

type Found = readonly [cause: Node, finding: Finding<MessageId>];

const suggesting = (range: Range, messageId: MessageId, fix: Fix | undefined): Finding<MessageId> => ({
  range,
  messageId,
  ...(fix && { suggestion: { ...fix, messageId: "throw" } }),
});

function checkWrite(site: ReturnSite): Found[] {
  const write = confirmedWriteAt(site);
  if (!write) return [];
  const { handler, statement, isCertain } = write;
  const file = fileOf(statement);
  const data = { ...quoteOf(write.text), place: placeOf(handler), why: REASONS.write };
  if (fileOf(handler) !== file)
    return [[handler, { range: rangeOf(statement), messageId: "confirmedElsewhere", data }]];
  const range = rangeOfHandler(handler);
  const fix = letThrough(handler);
  const isFixed =
    fix && isCertain && mayBeMcpPackage(file) && (handler.type === "CatchClause" || usesOnlyConsole(handler));
  return [
    [
      handler,
      {
        ...(isFixed ? { range, messageId: "confirmed", fix } : suggesting(range, "likelyConfirmed", fix)),
        data,
      },
    ],
  ];
}

/** Taking any other callback away could leave its logger unused. */
const usesOnlyConsole = (callback: Node): boolean =>
  ownNodesOf(callback).every((node) => {
    const variable = variableIn(node);
    return !variable || parametersOf(callback).includes(variable);
  });

function checkFetch(site: ReturnSite, call: Node): Found {
  const data = { place: placeOf(call), why: REASONS.status };
  if (fileOf(call) === fileOf(site.node))
    return [call, { ...suggesting(rangeOf(call), "status", checkStatusOf(call)), data }];
  return [call, { range: rangeOfSite(site), messageId: "statusElsewhere", data }];
}

function checkFallback(site: ReturnSite, { at, value }: EmptyFallback): Found {
  const file = fileOf(at);
  const data = {
    place: placeOf(at),
    why: REASONS.empty,
    value: value.type === "ArrayExpression" ? "[]" : value.type === "ObjectExpression" ? "{}" : "null",
  };
  if (file !== fileOf(site.node))
    return [at, { range: rangeOfSite(site), messageId: "emptyElsewhere", data }];
  const finding =
    at.type === "ReturnStatement"
      ? suggesting(
          rangeOf(at),
          "empty",
          throwInPlaceOf(at, `new Error(${quoted(file, "The request failed")})`),
        )
      : suggesting(rangeOfHandler(at), "empty", letThrough(at));
  return [at, { ...finding, data }];
}
