import type { Check, Finding } from "../check.ts";
import { appendedFailuresIn } from "../results/appended.ts";
import { DOUBTS } from "../results/doubts.ts";
import { forwardedBy } from "../results/forwarded.ts";
import { mayBeMcpPackage } from "../results/mcp-package.ts";
import { placeOf } from "../results/payload.ts";
import { mayReturnFailure } from "../results/quick-look.ts";
import { rangeOfSite, returnSitesIn, type ReturnSite } from "../results/return-sites.ts";
import { quoteOf, textsOf } from "../results/texts.ts";
import { unflaggedAt } from "../results/unflagged.ts";
import type { Verdict } from "../results/verdict.ts";
import type { SourceFile } from "../source-file.ts";
import { rangeOf } from "../syntax/tree.ts";

type MessageId =
  | "failure"
  | "likelyFailure"
  | "plain"
  | "blank"
  | "misplaced"
  | "mixed"
  | "forwarded"
  | "noRoom"
  | "appended"
  | "flag";

const FORWARDED = "the same return also sends the successes";

export const requireIsError: Check<MessageId> = {
  name: "require-is-error",
  description: "Require a failure to be returned with isError",
  messages: {
    failure:
      "This failure is returned as a success, so the model reads it as data. Set isError: true; in a catch block, return failure(error, result).",
    likelyFailure:
      "This reads like a failure but is returned as a success, so the model takes it as data. It is not fixed because {{why}}. Set isError: true, or isError: false if it is an answer.",
    plain:
      "This failure is returned as a plain value, which is sent as a success. Throw an error with this text instead.",
    blank:
      "This catch answers with a blank success, so the model concludes that there is nothing. Return failure(error, result) or rethrow.",
    misplaced:
      "The error is marked on the content item, where no client looks, so this is a success. Give the item type 'text' and put isError: true beside content.",
    mixed:
      "This return serves both success and failure, and both are sent as a success. Set isError from the condition that tells them apart.",
    forwarded:
      "The code at {{place}} gives its error as data, and this return sends that as a success. Test the result and set isError: true, or let the error be thrown.",
    noRoom:
      "This failure is returned as a success, and isError cannot be set here: the declared type lacks it, or the result is a promise. Add isError?: boolean to the type, or await the result.",
    appended:
      "This failure is written to the response, which is sent as a success. Throw an error with this text instead.",
    flag: "Mark the result as an error.",
  },
  mayApply: mayReturnFailure,
  run: (file) => [
    ...returnSitesIn(file).flatMap((site) => checkSite(file, site) ?? []),
    ...appendedFailuresIn(file).map(({ exit, text }) => ({
      range: rangeOf(exit),
      messageId: "appended" as const,
      data: quoteOf(text),
    })),
  ],
};

function checkSite(file: SourceFile, site: ReturnSite): Finding<MessageId> | undefined {
  const found = unflaggedAt(site);
  if (!found) return checkForwarding(site);
  const { kind, isPlain, fix, text } = found;
  const doubt = found.doubt ?? (mayBeMcpPackage(file) ? undefined : "foreign");
  const why = fix || kind === "failure" ? doubt && DOUBTS[doubt] : undefined;
  const data = { ...quoteOf(text), ...(why && { why }) };
  const finding = { range: rangeOfSite(site), messageId: messageIdOf(kind, isPlain, !!doubt, !!fix), data };
  if (!fix) return finding;
  return doubt ? { ...finding, suggestion: { ...fix, messageId: "flag" } } : { ...finding, fix };
}

function messageIdOf(
  kind: Verdict["kind"],
  isPlain: boolean,
  isInDoubt: boolean,
  hasEdit: boolean,
): MessageId {
  if (isPlain && kind !== "mixed") return "plain";
  if (kind !== "failure") return kind;
  if (isInDoubt) return "likelyFailure";
  return hasEdit ? "failure" : "noRoom";
}

function checkForwarding(site: ReturnSite): Finding<MessageId> | undefined {
  const failure = forwardedBy(site);
  if (!failure) return undefined;
  const data = { place: placeOf(failure.node), ...quoteOf(textsOf(failure)[0]), why: FORWARDED };
  return { range: rangeOfSite(site), messageId: "forwarded", data };
}
