import type * as Ast from "yuku";
import { isGlobal } from "../syntax/bindings.ts";
import { keyOf, stringOf } from "../syntax/expressions.ts";
import { textOf, type Node } from "../syntax/tree.ts";
import { appendedJustBefore, appendsTo, createTracer, type Traced, type Tracer } from "./flow.ts";
import { FAILURE_KEY } from "./vocabulary.ts";

/** Stands in a text for each part that is only known at run time. */
export const HOLE = "\uFFFC";

/** One thing that a reply may say. */
export interface Text {
  /** For data, its strings joined. */
  readonly words: string;
  /** The top level of an object that is sent as JSON: each value as a string, "true", "null" or `HOLE`. */
  readonly data?: ReadonlyMap<string, string>;
  /** The expressions behind the holes. For data, only those under keys that do not describe a failure. */
  readonly holes: readonly Node[];
  /** The words are only the end of a longer text, whose start may be a result. */
  readonly isAppended?: boolean;
}

/** Everything that a content item's text may be. */
export function textsOf(text: Traced): Text[] {
  const tracer = createTracer("file");
  const appended = appendedJustBefore(text.node).map((node) => partOf(text, node, tracer));
  if (appended.length > 0) return [{ ...joined(appended), isAppended: true }];
  return contentsOf(text, tracer).map((found) =>
    found.node.type === "ObjectExpression" ? dataOf(found, found.node, tracer) : wholeOf(found, tracer),
  );
}

/** A text as a finding quotes it. One with no words of its own is left out, as its code says more. */
export function quoteOf(text: Text | undefined): { text?: string } {
  const { words = "", data } = text ?? {};
  const whole = data ? `{ ${Array.from(data, ([key, value]) => `${key}: ${value}`).join(", ")} }` : words;
  return /\p{L}/u.test(whole) ? { text: whole.replaceAll(HOLE, "…").replace(/\s+/g, " ").trim() } : {};
}

/** The expressions that a text comes from, looking through `JSON.stringify`. */
export function contentsOf(text: Traced, tracer: Tracer): Traced[] {
  return tracer.originsOf({ ...text, heldBy: [] }).flatMap((origin) => {
    const [data] = isStringify(origin.node) ? origin.node.arguments : [];
    return data ? tracer.originsOf({ ...origin, node: data }) : [origin];
  });
}

export function isStringify(node: Node): node is Ast.CallExpression {
  if (node.type !== "CallExpression" || node.callee.type !== "MemberExpression") return false;
  return (
    keyOf(node.callee) === "stringify" &&
    (isGlobal(node.callee.object, "JSON") || node.callee.object.type === "Identifier")
  );
}

function dataOf(origin: Traced, object: Ast.ObjectExpression, tracer: Tracer): Text {
  const parts = object.properties.map((property): [string, Text] =>
    property.type === "Property"
      ? [keyOf(property) ?? HOLE, partOf(origin, property.value, tracer)]
      : ["...", unknown(property)],
  );
  return {
    words: parts.map(([, { words }]) => words).join("\n"),
    holes: parts.flatMap(([key, { holes }]) => (FAILURE_KEY.test(key) ? [] : holes)),
    data: new Map(parts.map(([key, { words }]) => [key, words])),
  };
}

const fixed = (words: string): Text => ({ words, holes: [] });
const unknown = (...holes: Node[]): Text => ({ words: HOLE, holes });

const joined = (parts: readonly Text[], separator = ""): Text => ({
  words: parts.map(({ words }) => words).join(separator),
  holes: parts.flatMap(({ holes }) => holes),
});

/** A part that can be several things counts as unknown. */
function partOf(origin: Traced, node: Node, tracer: Tracer): Text {
  const origins = tracer.originsOf({ ...origin, node, heldBy: [] });
  const [only, ...others] = origins;
  if (only && others.length === 0) return wholeOf(only, tracer);
  return unknown(...origins.map((each) => each.node).filter(({ type }) => type !== "Literal"));
}

/** A text with all that may be appended to it on its way. */
function wholeOf(origin: Traced, tracer: Tracer): Text {
  const appended = tracer.isSpent() ? [] : origin.heldBy.flatMap(appendsTo);
  const rest = appended.map(({ right }) => partOf(origin, right, tracer));
  const opening = wordsOf(origin, tracer);
  // Which of them comes first in a text that starts out empty is only known at run time.
  return joined([opening.words === "" && rest.length > 0 ? unknown(origin.node) : opening, ...rest]);
}

function wordsOf(origin: Traced, tracer: Tracer): Text {
  const { node } = origin;
  const part = (inner: Node | null | undefined): Text => (inner ? partOf(origin, inner, tracer) : fixed(""));
  if (tracer.isSpent()) return unknown(node);
  switch (node.type) {
    case "Literal":
      return fixed(stringOf(node) ?? textOf(node));
    case "TemplateLiteral":
      return joined(
        node.quasis.flatMap(({ value }, index) => [fixed(value.cooked ?? ""), part(node.expressions[index])]),
      );
    case "BinaryExpression":
      return node.operator === "+" ? joined([part(node.left), part(node.right)]) : unknown(node);
    case "ArrayExpression":
      return node.elements.length === 0 ? { words: "[]", holes: [node] } : unknown(node);
    case "CallExpression": {
      // `[line, line].join("\n")`
      const list =
        node.callee.type === "MemberExpression" && keyOf(node.callee) === "join" && node.callee.object;
      return list && list.type === "ArrayExpression" ? joined(list.elements.map(part), "\n") : unknown(node);
    }
    default:
      return unknown(node);
  }
}
