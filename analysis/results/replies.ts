import type * as Ast from "yuku";
import { readsOf, variableOf } from "../syntax/bindings.ts";
import { isLiteral, keyOf, propertyOf, stringOf, withWrappers } from "../syntax/expressions.ts";
import { textOf, type Node } from "../syntax/tree.ts";
import { isRuntimeCall } from "../values/expressions.ts";
import { createTracer, traced, type Traced, type Tracer } from "./flow.ts";

/** What a result says about `isError`. "unknown" is a flag that is computed, or that a spread may bring. */
export type Flag = "true" | "false" | "absent" | "unknown";

/** One value that a return may send to the client. */
export interface Reply {
  readonly origin: Traced;
  /** `{ content: […] }`, or a bare string, item or data that a framework will put into one. */
  readonly form: "result" | "plain";
  readonly flag: Flag;
  /** The expression for the text of each content item. */
  readonly texts: readonly Traced[];
  /** A content item that tries to carry the flag itself. */
  readonly markedItem?: Ast.ObjectExpression | undefined;
}

/** With these, an object with `content` is a chat message or a document node. */
const FOREIGN_KEYS = ["role", "type", "tool_use_id"];
const CONTENT_TYPE = /^(?:text|error|image|audio|resource|resource_link)$/;

/**
 * What an expression may evaluate to, as replies; `undefined` for each value that is not one.
 * `isPlain` says that a framework sends whatever this function returns.
 */
export function repliesOf(node: Node, isPlain = false): (Reply | undefined)[] {
  const tracer = createTracer("project");
  return tracer.originsOf(traced(node)).map((origin) => {
    if (isRuntimeCall(origin.node, "failure")) return { origin, form: "result", flag: "true", texts: [] };
    return resultAt(origin, tracer) ?? (isPlain ? plainAt(origin, tracer) : undefined);
  });
}

export const isFlagged = (reply: Reply | undefined): boolean => reply?.flag === "true";

function resultAt(origin: Traced, tracer: Tracer): Reply | undefined {
  const { node } = origin;
  if (node.type !== "ObjectExpression" || FOREIGN_KEYS.some((key) => propertyOf(node, key))) return undefined;
  const flag = flagOf(origin, node, tracer);
  const lists = tracer.originsOfProperty(origin, "content");
  const [list] = lists;
  const content = list && lists.length === 1 ? contentIn(list, tracer) : undefined;
  // `{ ...result, isError: true }` is a result whatever its content.
  if (!content) return flag === "true" ? { origin, form: "result", flag, texts: [] } : undefined;
  return { origin, form: "result", flag, ...content };
}

function plainAt(origin: Traced, tracer: Tracer): Reply {
  const content = contentIn(origin, tracer) ?? itemsIn([origin], tracer) ?? { texts: [origin] };
  return { origin, form: "plain", flag: "absent", ...content };
}

type Content = Pick<Reply, "texts" | "markedItem">;

function contentIn(list: Traced, tracer: Tracer): Content | undefined {
  if (list.node.type !== "ArrayExpression") return undefined;
  const items = list.node.elements.flatMap((node) => (node ? tracer.originsOf({ ...list, node }) : []));
  return items.length === 0 ? { texts: [] } : itemsIn(items, tracer);
}

function itemsIn(items: readonly Traced[], tracer: Tracer): Content | undefined {
  const typeOf = (item: Traced): string => {
    const type = tracer.originsOfProperty(item, "type")[0]?.node;
    // An enum's member, such as `ContentType.Text`, is named after its value.
    return (type && (stringOf(type) ?? keyOf(type)?.toLowerCase())) ?? "";
  };
  if (!items.some((item) => CONTENT_TYPE.test(typeOf(item)))) return undefined;
  const marked = items.find(
    (item) =>
      typeOf(item) === "error" ||
      tracer.originsOfProperty(item, "isError").some(({ node }) => isLiteral(node, true)),
  );
  return {
    texts: items.map((item) => {
      const text = item.node.type === "ObjectExpression" && propertyOf(item.node, "text");
      return text ? { ...item, node: text.value } : item;
    }),
    markedItem: marked?.node as Ast.ObjectExpression | undefined,
  };
}

function flagOf(origin: Traced, object: Ast.ObjectExpression, tracer: Tracer): Flag {
  const last = object.properties.findLast(
    (property) => property.type !== "Property" || keyOf(property) === "isError",
  );
  if (last?.type === "SpreadElement") return flagOfSpread({ ...origin, node: last.argument }, tracer);
  if (!last) return mayBeFlaggedLater(object) ? "unknown" : "absent";
  const values = tracer.originsOf({ ...origin, node: last.value });
  if (values.every(({ node }) => isLiteral(node, true))) return "true";
  // A helper's `isError = false` or `isError?: boolean` that this call leaves out is no decision by the caller.
  const isLeftOut = ({ node, passed }: Traced): boolean => {
    const variable = variableOf(node);
    if (variable) return passed.has(variable) && !passed.get(variable);
    return node.parent?.type === "AssignmentPattern" && isLiteral(node, false);
  };
  if (values.every(isLeftOut)) return "absent";
  return values.every(({ node }) => isLiteral(node, false)) ? "false" : "unknown";
}

function flagOfSpread(spread: Traced, tracer: Tracer): Flag {
  const flags = new Set(
    tracer.originsOf(spread).map((origin): Flag => {
      if (origin.node.type !== "ObjectExpression") return "unknown";
      const flag = flagOf(origin, origin.node, tracer);
      // `...(failed && { isError: true })`
      return flag !== "absent" && spread.node.type === "LogicalExpression" ? "unknown" : flag;
    }),
  );
  const [flag = "unknown"] = flags;
  const holder = spread.node.parent?.parent as Ast.ObjectExpression;
  return flags.size > 1 || (flag === "absent" && propertyOf(holder, "isError")) ? "unknown" : flag;
}

/** `const result = { … }; if (failed) result.isError = true`, or content that is pushed afterwards. */
function mayBeFlaggedLater(object: Node): boolean {
  const { parent } = withWrappers(object);
  const variable =
    parent?.type === "VariableDeclarator" && parent.id.type === "Identifier" && variableOf(parent.id);
  if (!variable) return false;
  return readsOf(variable).some((use) => {
    const member = withWrappers(use).parent;
    return member?.type === "MemberExpression" && /isError|content/.test(textOf(member.property));
  });
}
