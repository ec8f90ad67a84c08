import { memoized } from "../maps.ts";
import { dependsOn, dependsOnMcp, LIBRARIES } from "../mcp/libraries.ts";
import { handlerValuesOf, libraryOfToolClass, registrationsOf } from "../mcp/registrations.ts";
import type { SourceFile } from "../source-file.ts";
import { keyOf, propertyOf, withWrappers } from "../syntax/expressions.ts";
import { isFunction, type FunctionNode } from "../syntax/functions.ts";
import { nodesOf, textOf } from "../syntax/tree.ts";
import { valuesOf } from "../values/expressions.ts";
import { handlerFunctionsOf } from "./handler-functions.ts";

/**
 * How a bare string or object that a function returns reaches the client. "direct" is a framework's own
 * handler; "indirect" is one step further away, where an edit could change what other code receives.
 */
export type PlainUse = "direct" | "indirect";

const HANDLER_KEY = /^(?:execute|handler|handle|run|callback|cb)$/;
const SCHEMA_KEYS = ["inputSchema", "parameters", "schema"];

export const plainFunctionsOf = memoized((file: SourceFile) => {
  const uses = new Map<FunctionNode, PlainUse>();
  for (const fn of [...toolClassMethodsOf(file), ...definedHandlersOf(file)]) uses.set(fn, "indirect");
  for (const registration of registrationsOf(file).filter(({ library }) => library.plainResults)) {
    const [handler, ...helpers] = handlerFunctionsOf(handlerValuesOf(registration));
    for (const fn of helpers) if (!uses.has(fn)) uses.set(fn, "indirect");
    if (handler) uses.set(handler, "direct");
  }
  return uses;
});

/** The methods that a tool class, or its base in this file, uses to build its answer. */
function toolClassMethodsOf(file: SourceFile): FunctionNode[] {
  if (!LIBRARIES.some((library) => library.toolClass && dependsOn(file, library))) return [];
  return nodesOf(file, "MethodDefinition")
    .filter(({ parent }) => libraryOfToolClass(parent.parent))
    .flatMap(({ value }) => (isFunction(value) && /\bthis\./.test(textOf(value)) ? [value] : []));
}

/** The handlers in objects like `{ name, inputSchema, handler }`, which a facade in another file registers. */
function definedHandlersOf(file: SourceFile): FunctionNode[] {
  const handlers = nodesOf(file, "Property")
    .filter((property) => isFunction(property.value) && HANDLER_KEY.test(keyOf(property) ?? ""))
    .flatMap(({ parent: object, value }) => {
      if (object.type !== "ObjectExpression" || !isFunction(value)) return [];
      if (!SCHEMA_KEYS.some((key) => propertyOf(object, key))) return [];
      const call = withWrappers(object).parent;
      const isForeign =
        call?.type === "CallExpression" && valuesOf(call.callee).some(({ kind }) => kind === "external");
      return isForeign ? [] : [value];
    });
  return handlers.length > 0 && dependsOnMcp(file) ? handlers : [];
}
