import type * as Ast from "yuku";
import { codePattern } from "../code-pattern.ts";
import { memoized } from "../maps.ts";
import type { SourceFile } from "../source-file.ts";
import { calleeNameOf, keyOf, lastNameOf, propertyOf, stringOf, unwrap } from "../syntax/expressions.ts";
import { fileOf, nodesOf, textOf, type Node } from "../syntax/tree.ts";
import { isExternal, isKnown, valuesOf } from "../values/expressions.ts";
import { onlyNodeOf } from "../values/value.ts";
import { dependsOn, LIBRARIES, SDK, type Library, type RegisteringCall } from "./libraries.ts";
import type { Registration } from "./registration.ts";
import { externalsBehind, SERVER_NAME } from "./servers.ts";

interface Shape extends RegisteringCall {
  readonly library: Library;
}

const SHAPES: readonly Shape[] = LIBRARIES.flatMap((library) =>
  (library.calls ?? []).map((call) => ({ ...call, library })),
);

export const REGISTERING_NAMES = new Set(SHAPES.map(({ callee }) => callee));
const BOUND_METHOD = codePattern(new RegExp(`\\b(?:${[...REGISTERING_NAMES].join("|")}) \\. bind\\b`));

/** The handlers that a file passes to registering calls. */
export function registeringCallsOf(file: SourceFile): Registration[] {
  const hasAliases = BOUND_METHOD.test(file.text);
  const candidates = nodesOf(file, "CallExpression").filter(
    (call) =>
      REGISTERING_NAMES.has(calleeNameOf(call) ?? "") || (hasAliases && call.callee.type === "Identifier"),
  );
  return candidates.flatMap((call) => {
    const name = calleeNameOf(call);
    const known = SHAPES.find((shape) => takesHandler(call, shape) && isCallOf(call, shape));
    const shape = known ?? SHAPES.find((shape) => shape.callee === name && looksLike(call, shape));
    if (!shape) return [];
    const callee = unwrap(call.callee);
    const isPatched = patchedMethodsOf(file).has(shape.callee);
    // This is the patch passing on a handler that is wrapped where it is written.
    if (isPatched && callee.type === "Identifier") return [];
    const base = {
      library: shape.library,
      at: callee.type === "MemberExpression" ? callee.property : callee,
      // Whatever the author put around the method must still see the handler throw.
      rethrow: shape.rethrow || isPatched,
      misleadsInference: !!shape.overloadKey && textOf(call.arguments[1] ?? call).includes(shape.overloadKey),
      isGuess: !known && shape.handler.at !== "request",
    };
    return holdersIn(call, shape).map((holder) => ({ ...base, ...holder }));
  });
}

const patchedMethodsOf = memoized(
  (file: SourceFile) =>
    new Set(
      nodesOf(file, "AssignmentExpression")
        .map(({ left }) => unwrap(left))
        .filter((left) => left.type === "MemberExpression")
        .filter((left) => REGISTERING_NAMES.has(keyOf(left) ?? "") && SERVER_NAME.test(textOf(left.object)))
        .map(keyOf),
    ),
);

function takesHandler({ arguments: args }: Ast.CallExpression, { handler, callee }: Shape): boolean {
  const [first] = args;
  const last = args.at(-1);
  if (!first || !last || last.type === "SpreadElement") return false;
  if (handler.at === "property") return callee !== "update" || /\bcallback\b/.test(textOf(last));
  if (first === last) return false;
  if (handler.at === "last") return unwrap(last).type !== "ObjectExpression";
  return (
    stringOf(onlyNodeOf(valuesOf(first))) === "tools/call" ||
    isExternal(first, SDK, /^CallToolRequestSchema$/)
  );
}

function isCallOf(call: Ast.CallExpression, { library, callee, on }: Shape): boolean {
  // A subclass's own override is a facade, and shows up here as the project's function.
  return valuesOf(call.callee)
    .flatMap(externalsBehind)
    .some(({ module, path }) => {
      if (!library.module.test(module)) return false;
      return on ? path.endsWith(`.${callee}`) && on.test(path.slice(0, -callee.length - 1)) : path === callee;
    });
}

/** JavaScript passes servers from file to file with no types, so there the call's looks must do. */
function looksLike(call: Ast.CallExpression, shape: Shape): boolean {
  const callee = unwrap(call.callee);
  if (callee.type !== "MemberExpression" || !shape.on || shape.callee === "update") return false;
  if (!takesHandler(call, shape)) return false;
  // Nothing but a server is given a handler for `tools/call`.
  if (shape.handler.at === "request")
    return !valuesOf(callee).some((value) => value.kind === "node" && isKnown(value));
  const receiver = unwrap(callee.object);
  const name = lastNameOf(receiver);
  const isNamedLikeOne = SERVER_NAME.test(name ?? "") || shape.callee === "registerToolTask";
  return isNamedLikeOne && !valuesOf(callee.object).some(isKnown) && dependsOn(fileOf(call), shape.library);
}

type Holder = Pick<Registration, "holder" | "key" | "name">;

function holdersIn(call: Ast.CallExpression, { handler }: Shape): Holder[] {
  const last = call.arguments.at(-1) as Node;
  if (handler.at === "request") return [{ holder: last }];
  const named = handler.name === undefined ? undefined : call.arguments[handler.name];
  if (handler.at === "last") return [{ holder: last, name: nameIn(named) }];
  return holdersOfProperty(last, handler.key, named);
}

/** tmcp takes the name inside an options object. */
function nameIn(node: Node | undefined): Node | undefined {
  const found = node && onlyNodeOf(valuesOf(node));
  if (found?.type !== "ObjectExpression") return node;
  const name = propertyOf(found, "name")?.value;
  return found === node || stringOf(name) !== undefined ? name : undefined;
}

function holdersOfProperty(node: Node, key: string, name: Node | undefined): Holder[] {
  const found = onlyNodeOf(valuesOf(node));
  const literal = found && fileOf(found) === fileOf(node) ? found : undefined;
  if (literal?.type === "ArrayExpression") {
    return literal.elements.flatMap((element) => (element ? holdersOfProperty(element, key, name) : []));
  }
  const property = literal?.type === "ObjectExpression" ? propertyOf(literal, key) : undefined;
  if (!property) return [{ holder: node, key }];
  return [
    {
      holder: property,
      name: name ?? propertyOf(property.parent as Ast.ObjectExpression, "name")?.value,
    },
  ];
}
