import type * as Ast from "yuku";
import { codePattern } from "../code-pattern.ts";
import { parsed, programOf } from "../importers.ts";
import { memoized } from "../maps.ts";
import type { SourceFile } from "../source-file.ts";
import { calleeNameOf, keyOf, lastNameOf, stringOf, unwrap } from "../syntax/expressions.ts";
import { fileOf, nodesOf, textOf, type Node } from "../syntax/tree.ts";
import { isExternal, isKnown, valuesOf } from "../values/expressions.ts";
import { membersOf } from "../values/members.ts";
import { onlyNodeOf, type Value } from "../values/value.ts";
import { holdersIn } from "./holders.ts";
import {
  dependsOn,
  librariesImportedBy,
  LIBRARIES,
  SDK,
  type Library,
  type RegisteringCall,
} from "./libraries.ts";
import { passedValuesOf } from "./passed-values.ts";
import type { Registration } from "./registration.ts";
import { isServed } from "./served-tools.ts";
import { externalsBehind, SERVER_NAME } from "./servers.ts";

interface Shape extends RegisteringCall {
  readonly library: Library;
}

/** How a call was recognised. */
type Match = Pick<Registration, "isGuess" | "isShared"> & { readonly shape: Shape };

const SHAPES: readonly Shape[] = LIBRARIES.flatMap((library) =>
  (library.calls ?? []).map((call) => ({ ...call, library })),
);

export const REGISTERING_NAMES = new Set(SHAPES.map(({ callee }) => callee));
const ALIAS = codePattern(new RegExp(`\\b(?:${[...REGISTERING_NAMES].join("|")})\\b (?:\\. bind|as)\\b`));

/** The handlers that a file passes to registering calls. */
export function registeringCallsOf(file: SourceFile): Registration[] {
  const hasAliases = ALIAS.test(file.text);
  const candidates = nodesOf(file, "CallExpression").filter(
    (call) =>
      REGISTERING_NAMES.has(calleeNameOf(call) ?? "") || (hasAliases && call.callee.type === "Identifier"),
  );
  return candidates.flatMap((call) => {
    const match = matchOf(call);
    if (!match) return [];
    const { shape, ...doubts } = match;
    const callee = unwrap(call.callee);
    const isPatched = patchedMethodsOf(file).has(shape.callee);
    // This is the patch passing on a handler that is wrapped where it is written.
    if (isPatched && callee.type === "Identifier") return [];
    const base = {
      ...doubts,
      library: shape.library,
      at: callee.type === "MemberExpression" ? callee.property : callee,
      // Whatever the author put around the method must still see the handler throw.
      rethrow: shape.rethrow || isPatched || (hookedLibrariesOf(file).includes(shape.library) && "thrown"),
      mistypedFrom: firstMistypedIn(call, shape),
      tool: shape.losesContextType && call.parent.type === "VariableDeclarator" ? call.parent : undefined,
      isOptional: !!shape.isOptional,
    } as const;
    return holdersIn(call, shape.handler).map((holder) => ({ ...base, ...holder }));
  });
}

function firstMistypedIn(call: Ast.CallExpression, shape: Shape): number | undefined {
  const options = call.arguments[1] ?? call;
  if (shape.overloadKey) return textOf(options).includes(shape.overloadKey) ? 0 : undefined;
  if (!shape.schemaKey || call.typeArguments) return shape.losesContextType ? 1 : undefined;
  return membersOf(valuesOf(options), shape.schemaKey).some(({ kind }) => kind === "external")
    ? undefined
    : 1;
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

/** The libraries to which a file's program gives middleware or an error handler of its own. */
const hookedLibrariesOf = memoized((file: SourceFile) =>
  LIBRARIES.filter((library) => {
    const { errorHook, module } = library;
    if (!errorHook || !dependsOn(file, library)) return false;
    return programOf(file)
      .filter((other) => other === file || librariesImportedBy(other).includes(library))
      .flatMap((other) => parsed(other) ?? [])
      .flatMap((other) => nodesOf(other, "CallExpression"))
      .some((call) => errorHook.test(calleeNameOf(call) ?? "") && isExternal(call.callee, module, /./));
  }),
);

function matchOf(call: Ast.CallExpression): Match | undefined {
  const callee = unwrap(call.callee);
  const shapes = SHAPES.filter(
    (shape) =>
      (callee.type === "Identifier" || shape.callee === calleeNameOf(call)) && fitsArguments(call, shape),
  );
  const shapeOf = (methods: readonly Value[]): Shape | undefined =>
    shapes.find((shape) => isMethod(methods, shape) && holdersIn(call, shape.handler).length > 0);
  if (shapes.length === 0) return undefined;
  if (callee.type !== "MemberExpression" || /^(?:update|createTool)$/.test(keyOf(callee) ?? "")) {
    const shape = shapeOf(valuesOf(callee));
    const served = shape && (!shape.onlyIfServed || isServed(call));
    return served ? { shape, isShared: served === "maybe" } : undefined;
  }

  const receivers = passedValuesOf(callee.object);
  const methodsOf = (receiver: Value): Value[] => membersOf([receiver], keyOf(callee) ?? "");
  const shape = shapeOf(receivers.flatMap(methodsOf)) ?? shapeOf(valuesOf(callee));
  if (!shape) return guessAt(call, callee, shapes, receivers);
  const others = receivers.filter((receiver) => !isMethod(methodsOf(receiver), shape));
  return {
    shape,
    isGuess: others.length > 0 && !isMethod(valuesOf(callee), shape),
    // An object of the project's own may call the handler itself, and expect it to throw.
    isShared: others.some((other) => other.kind === "instance" || (other.kind === "node" && isKnown(other))),
  };
}

function fitsArguments({ arguments: args }: Ast.CallExpression, { handler, callee }: Shape): boolean {
  const [first] = args;
  if (!first) return false;
  if (callee === "update") return /\bcallback\b/.test(textOf(first));
  if (handler.at === "property") return args.length > handler.index;
  return args.length > 1 && (handler.at === "argument" || namesToolCalls(first));
}

function namesToolCalls(request: Node): boolean {
  return (
    stringOf(onlyNodeOf(valuesOf(request))) === "tools/call" ||
    isExternal(request, SDK, /^CallToolRequestSchema$/)
  );
}

function isMethod(values: readonly Value[], { library, callee, on }: Shape): boolean {
  // A subclass's own override is a facade, and shows up here as the project's function.
  return values.flatMap(externalsBehind).some(({ module, path }) => {
    if (!library.module.test(module)) return false;
    return on ? path.endsWith(`.${callee}`) && on.test(path.slice(0, -callee.length - 1)) : path === callee;
  });
}

/** Where a receiver has no type and no caller in sight, the call is judged by its shape. */
function guessAt(
  call: Ast.CallExpression,
  callee: Ast.MemberExpression,
  shapes: readonly Shape[],
  receivers: readonly Value[],
): Match | undefined {
  const shape = shapes.find((shape) => {
    if (!shape.on) return false;
    // Nothing but a server is given a handler for `tools/call`.
    if (shape.handler.at === "request")
      return !valuesOf(callee).some((value) => value.kind === "node" && isKnown(value));
    const isNamedLikeOne =
      SERVER_NAME.test(lastNameOf(unwrap(callee.object)) ?? "") || shape.callee === "registerToolTask";
    return (
      isNamedLikeOne &&
      !valuesOf(callee.object).some(isKnown) &&
      dependsOn(fileOf(call), shape.library) &&
      holdersIn(call, shape.handler).length > 0
    );
  });
  if (!shape || shape.handler.at === "request") return shape && { shape };
  return {
    shape,
    isGuess: true,
    isShared: receivers.some((each) => each.kind !== "external" && isKnown(each)),
  };
}
