import type { Check, Finding } from "../check.ts";
import { isOfFailure, isOfLack } from "../results/conditions.ts";
import { contentsAt, isOnlySent, mayBeFallback, throwText } from "../results/contents.ts";
import { DOUBTS } from "../results/doubts.ts";
import { createTracer } from "../results/flow.ts";
import { mayBeMcpPackage } from "../results/mcp-package.ts";
import { leadsTo, usingHelperOf } from "../results/quick-look.ts";
import {
  catchAround,
  clausesAt,
  rangeOfSite,
  returnSitesIn,
  type ReturnSite,
} from "../results/return-sites.ts";
import { contentsOf, quoteOf, textsOf } from "../results/texts.ts";
import { verdictOn } from "../results/verdict.ts";
import { openingOf, SAYS_FAILED } from "../results/vocabulary.ts";
import { unwrap } from "../syntax/expressions.ts";
import { fileOf } from "../syntax/tree.ts";

type MessageId = "resource" | "prompt" | "mixed" | "throw";

const buildsContents = leadsTo(0, /\bcontents["']? [:,}]/, /\buri\b/);
const usesContentsHelper = usingHelperOf(buildsContents);
const mayReturnPrompt = leadsTo(0, /[pP]rompt \(|GetPrompt|prompts\/get/);

export const noErrorAsContents: Check<MessageId> = {
  name: "no-error-as-contents",
  description: "Disallow returning a failure as a resource's contents or a prompt's message",
  messages: {
    resource:
      "This failure is returned as the resource's contents, so the client takes it for the data. Throw it, and the read ends in a protocol error.",
    prompt:
      "This failure is returned as the prompt's message, so the model is asked to act on it. Throw it, and the request ends in a protocol error.",
    mixed:
      "A catch puts its error into this text, which is returned as if it were the data. Throw the error there, and the request ends in a protocol error.",
    throw: "Throw an error with this text.",
  },
  mayApply: (file) => buildsContents(file) || mayReturnPrompt(file) || usesContentsHelper(file),
  run: (file) => returnSitesIn(file).flatMap((site) => checkSite(site) ?? []),
};

function checkSite(site: ReturnSite): Finding<MessageId> | undefined {
  // Anywhere else, a text about an error is what was asked for: a log, or a prompt for debugging.
  if (!site.caught && !clausesAt(site).some((clause) => isOfFailure(clause) || isOfLack(clause)))
    return checkAssigned(site);
  const contents = contentsAt(site);
  if (!contents) return undefined;
  const verdict = verdictOn(site, [contents.reply]);
  if (!verdict?.text || verdict.kind !== "failure") return undefined;

  const doubt =
    verdict.doubt ??
    (mayBeFallback(site, contents, verdict.text) ? "partial" : undefined) ??
    (mayBeMcpPackage(fileOf(site.node)) ? undefined : "foreign");
  const edit = throwText(site, contents);
  const why = doubt ? DOUBTS[doubt] : "a throw cannot take the place of this return without other changes";
  const finding = {
    range: rangeOfSite(site),
    messageId: contents.of,
    data: { ...quoteOf(verdict.text), why },
  };
  if (!edit) return finding;
  return !doubt && edit.isClean && isOnlySent(site.fn)
    ? { ...finding, fix: edit.fix }
    : { ...finding, suggestion: { ...edit.fix, messageId: "throw" } };
}

/** A catch assigns the text, with one return after it for both outcomes. */
function checkAssigned(site: ReturnSite): Finding<MessageId> | undefined {
  const contents = unwrap(site.node).type === "ObjectExpression" ? contentsAt(site) : undefined;
  const failure = (contents ? contentsOf(contents.text, createTracer("file")) : [])
    .filter(({ node }) => catchAround(node))
    .flatMap(textsOf)
    .find(({ words }) => SAYS_FAILED.test(openingOf(words)));
  return failure && { range: rangeOfSite(site), messageId: "mixed", data: quoteOf(failure) };
}
