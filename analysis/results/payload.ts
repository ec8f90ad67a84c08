// What a tool sends as its answer, followed back to where the value was made.
import { basename } from "node:path";
import { memoized } from "../maps.ts";
import type { SourceText } from "../source-file.ts";
import { isGlobal } from "../syntax/bindings.ts";
import { keyOf, propertyOf, unwrap } from "../syntax/expressions.ts";
import { enclosingFunctionOf, type FunctionNode } from "../syntax/functions.ts";
import { positionOf } from "../syntax/positions.ts";
import { contains, fileOf, type Node, type NodeOf } from "../syntax/tree.ts";
import { createTracer, traced, type Traced } from "./flow.ts";
import { plainFunctionsOf } from "./plain-results.ts";
import { repliesOf } from "./replies.ts";
import { isPerItem, purposeOf, type ReturnSite } from "./return-sites.ts";
import { isInput, partsBehind } from "./sources.ts";
import { isStringify } from "./texts.ts";
import { JUDGES } from "./vocabulary.ts";
import { waitsBetween } from "./work.ts";

/** One value that a tool's whole answer may be made from. */
export interface Source extends Traced {
  /** The properties and methods that lead from it to the answer. None if it is sent whole. */
  readonly path: readonly string[];
  /** The answer is an object that has it under some key. */
  readonly isNested?: boolean;
}

/**
 * The sources of what a site sends as a success. None in a probe, whose answer may well be a failure.
 * Following them means parsing other files, so `mayHoldFault` first takes a quick look at those.
 */
export function sourcesAt(site: ReturnSite, mayHoldFault: (file: SourceText) => boolean): Source[] {
  return !site.caught && mayCarryData(site) && mayHoldFault(fileOf(site.node)) ? allSourcesAt(site) : [];
}

const isPlainAt = ({ fn }: ReturnSite): boolean => plainFunctionsOf(fileOf(fn)).has(fn);

const allSourcesAt = memoized((site: ReturnSite): Source[] => {
  const text = isPerItem(site.fn) ? undefined : answerAt(site, isPlainAt(site));
  return text && !JUDGES.test(purposeOf(site)) ? sourcesOf(text, site.fn) : [];
});

/** Whether a site puts something that its function waited for into a result. */
const mayCarryData = memoized((site: ReturnSite): boolean => {
  const { node, fn } = site;
  if (isPlainAt(site)) return true;
  const inner = unwrap(node);
  if (inner.type === "ObjectExpression" && !propertyOf(inner, "content")) return false;
  if (!/^(?:(?:Object|Call|Await)Expression|Identifier)$/.test(inner.type)) return false;
  if (waitsBetween(fn, 0, node.end) === 0) return false;
  const built = inner.type === "AwaitExpression" ? inner.argument : inner;
  return partsBehind(built, fn).some(({ type }) => type === "AwaitExpression");
});

function answerAt({ node }: ReturnSite, isPlain: boolean): Traced | undefined {
  const replies = repliesOf(node, isPlain);
  if (isPlain && replies.every((reply) => reply?.texts[0] === reply?.origin)) return traced(node);
  const [reply, ...others] = replies;
  if (reply?.flag !== "absent" || reply.markedItem || others.length > 0) return undefined;
  // An async helper on the way gets a finding of its own.
  if (reply.origin.through.some((returned) => enclosingFunctionOf(returned)?.async)) return undefined;
  const [text, ...moreItems] = reply.texts;
  return text && moreItems.length === 0 ? { ...text, through: [], heldBy: [] } : undefined;
}

/** Methods whose result is empty when what they are called on is. */
const RESHAPES = /^(?:map|flatMap|filter|slice|sort|join|trim|toString)$/;

function sourcesOf(text: Traced, fn: FunctionNode): Source[] {
  const tracer = createTracer("promises");

  function behind(from: Traced, path: readonly string[]): Source[] {
    const node = unwrap(from.node);
    if (tracer.isSpent()) return [];
    // The object itself may say that it is a failure, which its property does not.
    const owners = node.type === "MemberExpression" ? ownersOf(from, node, path) : [];
    return [...owners, ...tracer.originsOf(from).flatMap((origin) => at(origin, path, origin.node === node))];
  }

  const ownersOf = (from: Traced, member: NodeOf<"MemberExpression">, path: readonly string[]): Source[] =>
    behind({ ...from, node: member.object }, [keyOf(member) ?? "", ...path]);

  function at(origin: Traced, path: readonly string[], isStart: boolean): Source[] {
    const { node } = origin;
    const here = { ...origin, path };
    if (node.type === "MemberExpression") return isStart ? [] : ownersOf(origin, node, path);
    if (node.type === "CallExpression") {
      const {
        callee,
        arguments: [first],
      } = node;
      if (first && (isStringify(node) || isGlobal(callee, "String")))
        return behind({ ...origin, node: first }, path);
      const isReshaped = callee.type === "MemberExpression" && RESHAPES.test(keyOf(callee) ?? "");
      return isReshaped
        ? ownersOf(
            origin,
            callee,
            path.filter((step) => !RESHAPES.test(step)),
          )
        : [here];
    }
    if (path.length > 0 || fileOf(node) !== fileOf(fn) || !contains(fn, node)) return [here];
    const isNested = node.type === "ObjectExpression";
    return [
      here,
      ...sharedBy(origin, piecesOf(node)).map((source) => (isNested ? { ...source, isNested } : source)),
    ];
  }

  /** The sources that all the pieces have in common, leaving out fixed text and what the caller sent. */
  function sharedBy(whole: Traced, pieces: readonly Node[]): Source[] {
    const [first = [], ...others] = pieces
      .filter((piece) => piece.type !== "Literal" && !isInput(piece, fn))
      .map((node) => behind({ ...whole, node }, []));
    return first.filter(({ node }) =>
      others.every((sources) => sources.some((other) => other.node === node)),
    );
  }

  return behind(text, []);
}

function piecesOf(node: Node): readonly Node[] {
  if (node.type === "TemplateLiteral") return node.expressions;
  if (node.type === "BinaryExpression") return node.operator === "+" ? [node.left, node.right] : [];
  return node.type === "ObjectExpression"
    ? node.properties.map((each) => ("value" in each ? each.value : each.argument))
    : [];
}

/** A file's name and a line, for a message about something that is elsewhere. */
export function placeOf(node: Node): string {
  const file = fileOf(node);
  return `${basename(file.path)}:${positionOf(file, node.start).line}`;
}
