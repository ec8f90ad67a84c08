import path from "node:path";
import type { Check, Finding } from "../check.ts";
import { specifiersIn } from "../imports.ts";
import { memoized } from "../maps.ts";
import { forwardedBy } from "../results/forwarded.ts";
import { mayReturnFailure } from "../results/quick-look.ts";
import { returnSitesIn, type ReturnSite } from "../results/return-sites.ts";
import { unflaggedAt } from "../results/unflagged.ts";
import type { SourceFile } from "../source-file.ts";
import { fileOf } from "../syntax/tree.ts";

type MessageId =
  "failure" | "likelyFailure" | "plain" | "blank" | "misplaced" | "mixed" | "forwarded" | "flag";

export const requireIsError: Check<MessageId> = {
  name: "require-is-error",
  description: "Require a failure to be returned with isError",
  messages: {
    failure:
      "This failure is returned as a success, so the model reads it as data. Set isError: true; in a catch block, return failure(error, result).",
    likelyFailure:
      "This reads like a failure but is returned as a success, so the model takes it as data. Set isError: true, or isError: false if it is an answer.",
    plain:
      "This failure is returned as a plain value, which is sent as a success. Throw an error with this text instead.",
    blank:
      "This catch answers with a blank success, so the model concludes that there is nothing. Return failure(error, result) or rethrow.",
    misplaced:
      "The error is marked on the content item, where no client looks, so this is a success. Give the item type 'text' and put isError: true beside content.",
    mixed:
      "This return serves both success and failure, and both are sent as a success. Set isError from the condition that tells them apart.",
    forwarded:
      "A catch in {{file}} returns its error as data, and this return sends that as a success. Test the result and set isError: true, or let the error be thrown.",
    flag: "Mark the result as an error.",
  },
  mayApply: mayReturnFailure,
  run: (file) => returnSitesIn(file).flatMap((site) => checkSite(file, site) ?? []),
};

function checkSite(file: SourceFile, site: ReturnSite): Finding<MessageId> | undefined {
  const found = unflaggedAt(site);
  if (!found) return checkForwarding(site);
  const { kind, certainty, isPlain, fix } = found;
  const sureOrNot = certainty === "certain" ? "failure" : "likelyFailure";
  const messageId = isPlain && kind !== "mixed" ? "plain" : kind === "failure" ? sureOrNot : kind;
  const range = rangeOfSite(site);
  if (!fix) return { range, messageId };
  if (certainty === "certain" && mayBeMcpPackage(file)) return { range, messageId, fix };
  return { range, messageId, suggestion: { ...fix, messageId: "flag" } };
}

function checkForwarding(site: ReturnSite): Finding<MessageId> | undefined {
  const failure = forwardedBy(site);
  if (!failure) return undefined;
  return {
    range: rangeOfSite(site),
    messageId: "forwarded",
    data: { file: path.basename(fileOf(failure).path) },
  };
}

/** From the `return` keyword, which is where a reader and an `eslint-disable-next-line` comment look. */
function rangeOfSite({ node: { parent, start, end } }: ReturnSite): Finding["range"] {
  return [parent?.type === "ReturnStatement" ? parent.start : start, end];
}

/** Other agent libraries use the same shape of result, and know nothing of `isError`. */
const mayBeMcpPackage = memoized((file: SourceFile): boolean => {
  const names = Object.keys(file.host.dependenciesOf(file.path));
  const isMcp = (name: string): boolean => /mcp|modelcontextprotocol|claude-agent-sdk/i.test(name);
  return names.length === 0 || names.some(isMcp) || specifiersIn(file).some(isMcp);
});
