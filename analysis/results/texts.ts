import type * as Ast from "yuku";
import { isGlobal } from "../syntax/bindings.ts";
import { keyOf, stringOf } from "../syntax/expressions.ts";
import { textOf, type Node } from "../syntax/tree.ts";
import { appendedJustBefore, createTracer, type Traced, type Tracer } from "./flow.ts";

/** Stands in a text for each part that is only known at run time. */
export const HOLE = "\uFFFC";

/** One thing that a reply may say. */
export interface Text {
  /** For data, its strings joined. */
  readonly words: string;
  /** The top level of an object that is sent as JSON: each value as a string, "true", "null" or `HOLE`. */
  readonly data?: ReadonlyMap<string, string>;
  /** The words are only the end of a longer text, whose start may be a result. */
  readonly isAppended?: boolean;
}

/** Everything that a content item's text may be. */
export function textsOf(text: Traced): Text[] {
  const tracer = createTracer(false);
  const appended = appendedJustBefore(text.node).map((node) => partOf(text, node, tracer));
  if (appended.length > 0) return [{ words: appended.join(""), isAppended: true }];
  return contentsOf(text, tracer).map((found) =>
    found.node.type === "ObjectExpression"
      ? dataOf(found, found.node, tracer)
      : { words: wordsOf(found, tracer) },
  );
}

/** The expressions that a text comes from, looking through `JSON.stringify`. */
export function contentsOf(text: Traced, tracer: Tracer): Traced[] {
  return tracer.originsOf(text).flatMap((origin) => {
    const [data] = isStringify(origin.node) ? origin.node.arguments : [];
    return data ? tracer.originsOf({ ...origin, node: data }) : [origin];
  });
}

function isStringify(node: Node): node is Ast.CallExpression {
  if (node.type !== "CallExpression" || node.callee.type !== "MemberExpression") return false;
  return (
    keyOf(node.callee) === "stringify" &&
    (isGlobal(node.callee.object, "JSON") || node.callee.object.type === "Identifier")
  );
}

function dataOf(origin: Traced, object: Ast.ObjectExpression, tracer: Tracer): Text {
  const data = new Map<string, string>();
  for (const property of object.properties) {
    if (property.type === "Property")
      data.set(keyOf(property) ?? HOLE, partOf(origin, property.value, tracer));
    else data.set("...", HOLE);
  }
  return { words: [...data.values()].join("\n"), data };
}

/** A part that can be several things counts as unknown. */
function partOf(origin: Traced, node: Node, tracer: Tracer): string {
  const [only, ...others] = tracer.originsOf({ ...origin, node });
  return only && others.length === 0 ? wordsOf(only, tracer) : HOLE;
}

function wordsOf(origin: Traced, tracer: Tracer): string {
  const { node } = origin;
  if (tracer.isSpent()) return HOLE;
  switch (node.type) {
    case "Literal":
      return stringOf(node) ?? textOf(node);
    case "TemplateLiteral":
      return node.quasis
        .map(({ value }, index) => {
          const hole = node.expressions[index];
          return (value.cooked ?? "") + (hole ? partOf(origin, hole, tracer) : "");
        })
        .join("");
    case "BinaryExpression":
      return node.operator === "+"
        ? partOf(origin, node.left, tracer) + partOf(origin, node.right, tracer)
        : HOLE;
    case "ArrayExpression":
      return node.elements.length === 0 ? "[]" : HOLE;
    case "CallExpression": {
      // `[line, line].join("\n")`
      const list =
        node.callee.type === "MemberExpression" && keyOf(node.callee) === "join" && node.callee.object;
      if (!list || list.type !== "ArrayExpression") return HOLE;
      return list.elements.map((line) => (line ? partOf(origin, line, tracer) : "")).join("\n");
    }
    default:
      return HOLE;
  }
}
