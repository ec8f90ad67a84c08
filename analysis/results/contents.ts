// The result of a resource or a prompt. Neither has an `isError`, so a failure must be thrown.
import type { Fix } from "../check.ts";
import { runtimeName } from "../edits/runtime-import.ts";
import { callsInProgram } from "../mcp/passed-values.ts";
import { readsOf, variableAt, variableOf } from "../syntax/bindings.ts";
import {
  calleeNameOf,
  lastNameOf,
  propertyOf,
  stringOf,
  unwrap,
  withWrappers,
} from "../syntax/expressions.ts";
import { enclosingFunctionOf, ownNodesOf, type FunctionNode } from "../syntax/functions.ts";
import { contains, fileOf, textOf, type Node } from "../syntax/tree.ts";
import { usesOf } from "../values/variables.ts";
import { holdsNoResult } from "./evidence.ts";
import { createTracer, traced, type Traced } from "./flow.ts";
import type { Reply } from "./replies.ts";
import { isPerItem, type ReturnSite } from "./return-sites.ts";
import { variableIn } from "./sources.ts";
import { commentsIn, throwInPlaceOf } from "./swallowed.ts";
import { contentsOf, type Text } from "./texts.ts";

export interface Contents {
  readonly of: "resource" | "prompt";
  readonly reply: Reply;
  readonly text: Traced;
}

/** The one text that a site returns as a resource's contents, or as a prompt's message. */
export function contentsAt({ node, fn }: ReturnSite): Contents | undefined {
  const tracer = createTracer("project");
  const only = (origins: readonly Traced[]): Traced | undefined =>
    origins.length === 1 ? origins[0] : undefined;
  const at = (object: Traced | undefined, key: string): Traced | undefined =>
    object && only(tracer.originsOfProperty(object, key));
  const itemIn = (list: Traced | undefined): Traced | undefined => {
    const [item, ...others] = list?.node.type === "ArrayExpression" ? list.node.elements : [];
    return list && item && others.length === 0 ? only(tracer.originsOf({ ...list, node: item })) : undefined;
  };

  const origin = only(tracer.originsOf(traced(node)));
  // An async helper on the way gets a finding of its own.
  if (origin?.through.some((returned) => enclosingFunctionOf(returned)?.async)) return undefined;
  const resource = itemIn(at(origin, "contents"));
  // A chat request has `messages` too.
  const item = resource ?? (servesPrompt(fn) ? at(itemIn(at(origin, "messages")), "content") : undefined);
  if (!origin || item?.node.type !== "ObjectExpression" || (resource && !propertyOf(item.node, "uri")))
    return undefined;
  const value = propertyOf(item.node, "text")?.value;
  const text = value && { ...item, node: value };
  return (
    text && {
      of: resource ? "resource" : "prompt",
      text,
      reply: { origin, form: "result", flag: "absent", texts: [text] },
    }
  );
}

function servesPrompt(fn: FunctionNode): boolean {
  if (fn.returnType && /\bGetPromptResult\b/.test(textOf(fn.returnType))) return true;
  return usesOf(fn).some(({ parent: call }) => {
    if (call?.type !== "CallExpression") return false;
    const [first] = call.arguments;
    const request = first && (stringOf(first) ?? lastNameOf(unwrap(first)));
    return (
      /^(?:prompt|registerPrompt)$/.test(calleeNameOf(call) ?? "") ||
      /^(?:prompts\/get|GetPromptRequestSchema)$/.test(request ?? "")
    );
  });
}

/** Whether a text goes on past its failure, as a prompt does that still asks the model to do the job. */
export function mayBeFallback(site: ReturnSite, { of }: Contents, text: Text): boolean {
  if (text.data) return false;
  const { words } = text;
  const end = words.search(of === "prompt" ? /[.!?\uFFFC]\W|\n/ : /\n\r?\n/);
  // "Please try again" is too short to be a task or a document.
  const goesOn = end >= 0 && (words.slice(end).match(/\p{L}+/gu) ?? []).length > 4;
  return goesOn || !holdsNoResult(site, text);
}

/** Whether each caller only returns a function's result. One that gathers several would lose them all to a throw. */
export function isOnlySent(fn: FunctionNode): boolean {
  return callsInProgram(fn).every((call) => {
    const outer = withWrappers(call).parent;
    const user = outer?.type === "AwaitExpression" ? outer.parent : outer;
    const caller = enclosingFunctionOf(call);
    return !!caller && !isPerItem(caller) && (user === caller || user?.type === "ReturnStatement");
  });
}

/** Throws the author's own text, so that the client is told no more and no less than it was. */
export function throwText(site: ReturnSite, { text }: Contents): { fix: Fix; isClean: boolean } | undefined {
  const statement = site.node.parent;
  const [kept, message] = messageIn(site, text) ?? [];
  if (statement?.type !== "ReturnStatement") return undefined;
  const name = site.caught?.error;
  const error = name && variableAt(statement, name.name) === variableOf(name) ? name.name : undefined;
  if (!kept) return error ? { fix: throwInPlaceOf(statement, error), isClean: false } : undefined;
  const file = fileOf(statement);
  const thrown = `new Error(${commentsIn(file, [statement.start, kept.start])}${message}${commentsIn(file, [kept.end, statement.end])})`;
  const fix: Fix = error
    ? {
        ...throwInPlaceOf(statement, `${runtimeName(file, "failure")}(${error}, ${thrown})`),
        imports: ["failure"],
      }
    : throwInPlaceOf(statement, thrown);
  return { fix, isClean: losesNothing(statement, kept) };
}

/** The part of a site that is its text, and code for that text. */
function messageIn({ node }: ReturnSite, text: Traced): [Node, string] | undefined {
  if (contains(node, text.node) && fileOf(node) === fileOf(text.node)) return [text.node, textOf(text.node)];
  // The text is an argument of a helper, or data that the helper prints.
  const [origin, ...others] = contentsOf(text, createTracer("project"));
  const kept = origin?.node;
  if (!kept || others.length > 0 || fileOf(kept) !== fileOf(node) || !contains(node, kept)) return undefined;
  if (kept.type === "ObjectExpression") return [kept, `JSON.stringify(${textOf(kept)})`];
  return [kept, /^(?:Template)?Literal$/.test(kept.type) ? textOf(kept) : `String(${textOf(kept)})`];
}

/** Whether the code around the text can go, with no variable left unused. */
function losesNothing(statement: Node, kept: Node): boolean {
  const isDropped = (part: Node): boolean =>
    part.start >= statement.start &&
    part.end <= statement.end &&
    (part.end <= kept.start || part.start >= kept.end);
  const isOrphaned = (node: Node): boolean => {
    const variable = isDropped(node) && variableIn(node);
    return !!variable && readsOf(variable).every(isDropped);
  };
  return !ownNodesOf(statement).some(isOrphaned);
}
