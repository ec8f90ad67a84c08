// A write fails, its catch only logs, and the handler goes on to say that it worked.
import { variableOf } from "../syntax/bindings.ts";
import { calleeNameOf } from "../syntax/expressions.ts";
import { ownNodesOf, type FunctionNode } from "../syntax/functions.ts";
import { fileOf, type Node } from "../syntax/tree.ts";
import { attemptBehind, attemptIn, stepIn, type Attempt } from "./attempts.ts";
import { looksForFile } from "./doubts.ts";
import { changedBy, loadsWhatIsChanged, otherEffectsOf } from "./effects.ts";
import { plainFunctionsOf } from "./plain-results.ts";
import { repliesOf } from "./replies.ts";
import { isPerItem, purposeOf, type ReturnSite } from "./return-sites.ts";
import { partsBehind, usesParameterOf, variableIn } from "./sources.ts";
import { textsOf, type Text } from "./texts.ts";
import { JUDGES, NAMES_FAILURE, openingOf, SAYS_DONE, SAYS_NO_RESULTS } from "./vocabulary.ts";
import { carriesResult, isNamedAsExtra, isWholeJob, onlyPrepares, onlyReads } from "./whole-job.ts";
import { isAction } from "./work.ts";

export interface ConfirmedWrite {
  readonly handler: Node;
  /** The statement of the site's own function that holds the write, or calls the helper that does. */
  readonly statement: Node;
  readonly text: Text;
  /** The write is all that the tool does, so that its failure can only be the call's. */
  readonly isCertain: boolean;
}

const FILE_WRITE = /^(?:writeFile|appendFile|writeJson|outputFile|rename|copyFile)(?:Sync)?$/i;
/** As SQLite's drivers have them. */
const SYNC_WRITE = /^(?:run|exec)$/;
const PAST_TENSE = /\b(?:\w{3,}ed|wrote|set)\b/i;
/** These fail when there is nothing left to do, which their caller may rightly ignore. */
const TIDIES = /^(?:close|disconnect|end|quit|stop|kill|destroy|dispose|abort|mkdir)/;

export function confirmedWriteAt(site: ReturnSite): ConfirmedWrite | undefined {
  const statement = site.caught || isPerItem(site.fn) ? undefined : lastStepBefore(site.node);
  if (!statement) return undefined;
  // After other work, what fails may be an extra, such as an audit line. Changing a copy in memory is no such work.
  const others = otherEffectsOf(site, statement).filter((effect) => !onlyPrepares(effect));
  const work = others.filter((effect) => !isLookupFor(site, effect));
  if (!work.every((effect) => changedBy(effect) ?? loadsWhatIsChanged(effect, others))) return undefined;
  const text = confirmationAt(site, statement);
  const own = attemptIn(statement);
  const attempt = text && (own ?? attemptBehind(statement));
  const write = attempt && kindOfWrite(attempt);
  if (!write || (write !== "file" && work.length > 0)) return undefined;
  const mayBeExtra = isNamedAsExtra(site, statement, text);
  if (mayBeExtra && (others.length > 0 || !SAYS_DONE.test(text.words))) return undefined;

  const { handler } = attempt;
  const isSilent = !ownNodesOf(handler).some(({ type }) => /^(?:Call|Member)Expression$/.test(type));
  if (isSilent && write === "removal") return undefined;
  // An empty catch is a decision to ignore the error.
  const isOversight = !isSilent && write !== "removal";
  const isWhole = !!own && statement.type !== "ForOfStatement" && others.length === 0;
  const isCertain = isWhole && isOversight && !mayBeExtra && isWholeJob(site, attempt, text);
  return { handler, statement, text, isCertain };
}

/** A read whose result the reply does not carry. */
const isLookupFor = ({ node, fn }: ReturnSite, effect: Node): boolean =>
  onlyReads(effect) && !partsBehind(node, fn).includes(effect);

function lastStepBefore({ parent: exit }: Node): Node | undefined {
  const block = exit?.type === "ReturnStatement" ? exit.parent : undefined;
  const siblings =
    block?.type === "BlockStatement" ? block.body : block?.type === "SwitchCase" ? block.consequent : [];
  return siblings.findLast((each) => each.start < (exit?.start ?? 0) && (attemptIn(each) ?? stepIn(each)));
}

const namesIn = (code: Node): string[] =>
  ownNodesOf(code)
    .filter(isAction)
    .map((call) => calleeNameOf(call) ?? "");

function kindOfWrite({ code }: Attempt): "file" | "removal" | "request" | undefined {
  const names = namesIn(code);
  if (names.some((name) => FILE_WRITE.test(name))) return "file";
  if (names.every((name) => TIDIES.test(name))) return undefined;
  if (looksForFile(code)) return "removal";
  const waits =
    code.type !== "BlockStatement" || ownNodesOf(code).some(({ type }) => type === "AwaitExpression");
  return waits || names.some((name) => SYNC_WRITE.test(name)) ? "request" : undefined;
}

/** The text of a reply that says "done", and is the same whether the write worked or not. */
function confirmationAt(site: ReturnSite, statement: Node): Text | undefined {
  const { node, fn } = site;
  const [reply, ...others] = repliesOf(node, plainFunctionsOf(fileOf(fn)).has(fn));
  const [item] =
    reply?.flag === "absent" && others.length === 0 && reply.texts.length === 1 ? reply.texts : [];
  const [text, ...alternatives] = item ? textsOf(item) : [];
  if (!text || alternatives.length > 0 || dependsOn(node, statement, fn)) return undefined;
  const { words, data, holes } = text;
  if (NAMES_FAILURE.test(words) || SAYS_NO_RESULTS.test(openingOf(words))) return undefined;
  if (data)
    return data.get("success") === "true" || data.get("ok") === "true" || SAYS_DONE.test(words)
      ? text
      : undefined;
  if (SAYS_DONE.test(words)) return text;
  // A few words with no result in them acknowledge the write, in any language, unless the tool is a check.
  if (!/^.{1,60}$/.test(words) || !usesParameterOf(fn, statement) || JUDGES.test(purposeOf(site)))
    return undefined;
  // "Recorded ${id}" confirms, where "Hello, ${name}" answers.
  const isAcknowledgement = holes.length === 0 || (PAST_TENSE.test(words) && !carriesResult(site, text));
  return isAcknowledgement ? text : undefined;
}

/** Whether a reply may tell what became of a statement: it reads something that is set there. */
function dependsOn(reply: Node, statement: Node, fn: FunctionNode): boolean {
  const changed = ownNodesOf(statement)
    .flatMap((node) => changedBy(node) ?? [])
    .map(variableOf);
  return partsBehind(reply, fn).some((part) => {
    const variable = variableIn(part);
    return !!variable && changed.includes(variable);
  });
}
