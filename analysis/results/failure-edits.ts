import type * as Ast from "yuku";
import type { Fix } from "../check.ts";
import { appendProperty, surround } from "../edits/layout.ts";
import { runtimeName } from "../edits/runtime-import.ts";
import { SDK } from "../mcp/libraries.ts";
import { assignedValuesOf, variableAt, variableOf } from "../syntax/bindings.ts";
import { keyOf, unwrap, withWrappers } from "../syntax/expressions.ts";
import { returnedBy, type FunctionNode } from "../syntax/functions.ts";
import { fileOf, textOf, type Node } from "../syntax/tree.ts";
import { functionOf } from "../values/expressions.ts";
import { basesOf, signaturesOf, valuesOfType } from "../values/types.ts";
import type { Value } from "../values/value.ts";
import { resolvedBy } from "./flow.ts";
import type { Catch, ReturnSite } from "./return-sites.ts";

/** Puts `failure(error, …)` around a result or a new error, if the caught error has a name there. */
export function routeThroughFailure(node: Node, caught: Catch | undefined, prefix = ""): Fix | undefined {
  const error = caught?.error;
  if (!error || variableAt(node, error.name) !== variableOf(error)) return undefined;
  const failure = runtimeName(fileOf(node), "failure");
  return { edits: surround(node, `${failure}(${error.name}, ${prefix}`, ")"), imports: ["failure"] };
}

export function routeSite(site: ReturnSite): Fix | undefined {
  const prefix = awaitFor(site);
  return prefix === undefined ? undefined : routeThroughFailure(resultIn(site), site.caught, prefix);
}

/** Sets `isError` on a site's result with no call into the runtime, if its declared type has room for it. */
export function flagSite(site: ReturnSite): Fix | undefined {
  const node = unwrap(resultIn(site));
  if (!acceptsFlag(site.fn, node)) return undefined;
  if (node.type === "ObjectExpression") return { edits: appendProperty(node, "isError: true"), imports: [] };
  const prefix = awaitFor(site);
  if (prefix === undefined) return undefined;
  const [open, close] = resultIn(site) === site.fn.body ? ["(", ")"] : ["", ""];
  return {
    edits: surround(resultIn(site), `${open}{ ...${prefix}`, `, isError: true }${close}`),
    imports: [],
  };
}

const resultIn = ({ node }: ReturnSite): Node => resolvedBy(node) ?? node;

/** What must stand before the site's expression to get its result; nothing where `await` is not allowed. */
function awaitFor(site: ReturnSite): string | undefined {
  const node = resultIn(site);
  if (node.type === "SequenceExpression") return undefined;
  if (!mayBePromise(node, 0)) return "";
  return site.fn.async && (node.type === "CallExpression" || node.type === "Identifier")
    ? "await "
    : undefined;
}

function mayBePromise(expression: Node, depth: number): boolean {
  const node = unwrap(expression);
  const any = (nodes: readonly Node[]): boolean =>
    depth > 4 || nodes.some((next) => mayBePromise(next, depth + 1));
  switch (node.type) {
    case "CallExpression": {
      const fn = functionOf(node.callee);
      return fn ? fn.async || any(returnedBy(fn)) : keyOf(node.callee) !== "stringify";
    }
    case "Identifier": {
      const variable = variableOf(node);
      return !!variable && any(assignedValuesOf(variable));
    }
    case "ConditionalExpression":
      return any([node.consequent, node.alternate]);
    case "LogicalExpression":
      return any([node.left, node.right]);
    default:
      return false;
  }
}

/** TypeScript rejects a property that a declared type does not list. */
function acceptsFlag(fn: FunctionNode, result: Node): boolean {
  const types: Node[] = fn.returnType ? [fn.returnType.typeAnnotation] : [];
  for (let node = withWrappers(result); node !== result; node = (node as Ast.TSAsExpression).expression) {
    if (node.type === "TSSatisfiesExpression") types.push(node.typeAnnotation);
  }
  const call = withWrappers(result).parent;
  if (call?.type === "CallExpression" && resolvedBy(call)) types.push(...(call.typeArguments?.params ?? []));
  return types.every((type) => {
    const values = valuesOfType(type);
    return values.length > 0 ? values.some(hasFlag) : /\b(?:any|unknown|object)>*$/.test(textOf(type));
  });
}

function hasFlag(value: Value): boolean {
  if (value.kind === "external") return SDK.test(value.module) || /mcp/.test(value.module);
  if (value.kind !== "shape") return false;
  const isListed = signaturesOf(value.type).some(
    (member) => member.type === "TSIndexSignature" || keyOf(member) === "isError",
  );
  return isListed || basesOf(value.type).some(hasFlag);
}
