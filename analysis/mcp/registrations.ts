import { codePattern } from "../code-pattern.ts";
import { memoized } from "../maps.ts";
import type { SourceFile, SourceText } from "../source-file.ts";
import { keyOf, propertyOf, unwrap } from "../syntax/expressions.ts";
import { isFunction, type ClassNode } from "../syntax/functions.ts";
import { nodesOf, type Node } from "../syntax/tree.ts";
import { isExternal, valuesOf } from "../values/expressions.ts";
import { lineageOf, membersOf } from "../values/members.ts";
import { exportOf } from "../values/modules.ts";
import { nodeValue, onlyNodeOf, type Value } from "../values/value.ts";
import { natureOf } from "./handler-argument.ts";
import { dependsOn, LIBRARIES, type Library } from "./libraries.ts";
import { REGISTERING_NAMES, registeringCallsOf } from "./registering-calls.ts";
import type { Registration } from "./registration.ts";
import { isToolFile } from "./tool-folder.ts";

const [SDK_LIBRARY] = LIBRARIES as [Library];
const FALLBACK = "fallbackRequestHandler";

/** Every handler that a file hands to an SDK or framework. */
export const registrationsOf = memoized((file: SourceFile): Registration[] => [
  ...[...registeringCallsOf(file), ...fallbackHandlersOf(file)].filter(
    ({ holder, key }) => key || natureOf(expressionIn(holder)) !== "data",
  ),
  ...LIBRARIES.flatMap((library) => [...toolMethodsOf(file, library), ...toolFileOf(file, library)]),
]);

// Spelt out, because a search for a literal is several times faster than one for a list of names.
const REGISTERS = codePattern(
  /([tT]ool(?:s|Task)?|setRequestHandler)\b (?:[(<]|\?\.|\. bind|as\b)|fallbackRequestHandler|RegisteredTool/g,
);
const REGISTERING_WORD = new RegExp(`\\b(?:${[...REGISTERING_NAMES, "Tool"].join("|")})$`);
const UPDATES_HANDLER = codePattern(/\bupdate \( \{/);

/** A quick look at the text: false promises that `registrationsOf` is empty. */
export const mayRegister = memoized((file: SourceText): boolean => {
  const { text } = file;
  for (const { index, 1: name } of text.matchAll(REGISTERS)) {
    if (!name || REGISTERING_WORD.test(text.slice(Math.max(0, index - 20), index + name.length))) return true;
  }
  if (text.includes("callback") && UPDATES_HANDLER.test(text)) return true;
  return LIBRARIES.some((library) => mayHaveToolClass(file, library) || isToolFile(file, library));
});

/** The code that a holder holds: a member's value, what is exported, or the holder itself. */
export function expressionIn(holder: Node): Node {
  if (holder.type === "ExportDefaultDeclaration") return holder.declaration;
  const isMember =
    holder.type === "Property" || holder.type === "MethodDefinition" || holder.type === "PropertyDefinition";
  return (isMember && holder.value) || holder;
}

/** What a registration's handler may be. */
export function handlerValuesOf({ holder, key }: Registration): Value[] {
  return key ? membersOf(valuesOf(holder), key) : valuesOf(expressionIn(holder));
}

/** The library whose tools are classes like this one. */
export function libraryOfToolClass(node: ClassNode): Library | undefined {
  const base = node.superClass && lineageOf(node).at(-1);
  if (base?.kind !== "external") return undefined;
  return LIBRARIES.find(({ module, toolClass }) => module.test(base.module) && toolClass?.base === base.path);
}

function fallbackHandlersOf(file: SourceFile): Registration[] {
  // A fallback that never mentions the method only answers what is unknown, and a client has one too.
  if (!file.text.includes(FALLBACK) || !file.text.includes("tools/call")) return [];
  return nodesOf(file, "AssignmentExpression").flatMap(({ left, right }) => {
    const target = unwrap(left);
    if (target.type !== "MemberExpression" || keyOf(target) !== FALLBACK) return [];
    if (isExternal(target.object, /./, /^Client\./)) return [];
    return [{ library: SDK_LIBRARY, at: target.property, holder: right, isOptional: true }];
  });
}

function mayHaveToolClass(file: SourceText, library: Library): boolean {
  const { toolClass } = library;
  return (
    !!toolClass &&
    dependsOn(file, library) &&
    file.text.includes(toolClass.method) &&
    file.text.includes("extends")
  );
}

function toolMethodsOf(file: SourceFile, library: Library): Registration[] {
  const { module, toolClass, decorator } = library;
  if (!(decorator && file.text.includes("@")) && !mayHaveToolClass(file, library)) return [];
  return [...nodesOf(file, "MethodDefinition"), ...nodesOf(file, "PropertyDefinition")].flatMap((member) => {
    if (member.static || !member.value || member.value.type === "TSEmptyBodyFunctionExpression") return [];
    const owner = member.parent.parent;
    const found = { library, at: member.key, holder: member };
    if (toolClass && keyOf(member) === toolClass.method && libraryOfToolClass(owner) === library) {
      // mcp-framework sends whatever is returned as the text of a success.
      return [
        { ...found, rethrow: true, name: onlyNodeOf(membersOf([{ kind: "instance", of: owner }], "name")) },
      ];
    }
    return member.decorators.flatMap(({ expression }): Registration[] => {
      if (
        !decorator ||
        expression.type !== "CallExpression" ||
        !isExternal(expression.callee, module, decorator)
      )
        return [];
      // Nest's filters and interceptors must still see a throw, and it hides the text of most errors.
      return [{ ...found, rethrow: "thrown", name: nameIn(expression.arguments.map(nodeValue)) }];
    });
  });
}

function toolFileOf(file: SourceFile, library: Library): Registration[] {
  const holder = isToolFile(file, library) && nodesOf(file, "ExportDefaultDeclaration")[0];
  if (!holder) return [];
  const { declaration } = holder;
  const at = (isFunction(declaration) && declaration.id) || holder;
  return [{ library, at, holder, name: nameIn(exportOf(file, "metadata")), rethrow: true }];
}

function nameIn(options: readonly Value[]): Node | undefined {
  const object = onlyNodeOf(options);
  return object?.type === "ObjectExpression" ? propertyOf(object, "name")?.value : undefined;
}
