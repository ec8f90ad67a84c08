// `fetch` resolves on a 500 too, so a body that is sent on unseen may be an error page.
import type { Fix } from "../check.ts";
import { insertAfter, styleOf } from "../edits/layout.ts";
import { isGlobal, readsOf, type Variable } from "../syntax/bindings.ts";
import { keyOf, withWrappers } from "../syntax/expressions.ts";
import { fileOf, type Node } from "../syntax/tree.ts";
import { isExternal } from "../values/expressions.ts";
import { createTracer } from "./flow.ts";
import { sourcesAt, type Source } from "./payload.ts";
import { leadsTo } from "./quick-look.ts";
import type { ReturnSite } from "./return-sites.ts";
import { isExamined } from "./scrutiny.ts";

const leadsToFetch = leadsTo(3, /\bfetch\b/, /\. (?:json|text) \( \)/);

/** The calls of `fetch` whose body a site sends, with no look at the status or at the body. */
export function uncheckedFetchesAt(site: ReturnSite): Node[] {
  // On an error's body, `data.items[0]` throws, so that failure is not silent.
  return sourcesAt(site, leadsToFetch).flatMap((source) =>
    source.path.length > 1 || isExamined(source) ? [] : fetchesBehind(source),
  );
}

function fetchesBehind(source: Source): Node[] {
  const { node } = source;
  if (node.type !== "CallExpression" || node.callee.type !== "MemberExpression") return [];
  if (
    !/^(?:json|text)$/.test(keyOf(node.callee) ?? "") ||
    /^(?:map|flatMap|filter|join)$/.test(source.path[0] ?? "")
  )
    return [];
  return createTracer("promises")
    .originsOf({ ...source, node: node.callee.object, heldBy: [] })
    .filter((response) => isFetch(response.node) && response.heldBy.every(isOnlyRead))
    .map((response) => response.node);
}

const isFetch = (node: Node): boolean =>
  node.type === "CallExpression" &&
  (isGlobal(node.callee, "fetch") ||
    isExternal(node.callee, /^(?:node-fetch|cross-fetch|undici)$/, /^(?:fetch)?$/));

/** Whether a response is only asked for its body and headers, or else only handed on to where that is done. */
function isOnlyRead(response: Variable): boolean {
  const keys = readsOf(response).map((use) => keyOf(withWrappers(use).parent ?? use));
  return keys.length === 1 || keys.every((key) => /^(?:json|text|headers)$/.test(key ?? ""));
}

/** Adds a test after `const response = await fetch(…)`. */
export function checkStatusOf(call: Node): Fix | undefined {
  const declarator = call.parent?.type === "AwaitExpression" ? call.parent.parent : undefined;
  if (declarator?.type !== "VariableDeclarator" || declarator.id.type !== "Identifier") return undefined;
  const statement = declarator.parent;
  if (!/^(?:BlockStatement|SwitchCase)$/.test(statement.parent.type)) return undefined;
  const { name } = declarator.id;
  const test = `if (!${name}.ok) throw new Error(\`The request failed with status \${${name}.status}\`)`;
  return { edits: [insertAfter(statement, test + styleOf(fileOf(call)).semicolon)], imports: [] };
}
