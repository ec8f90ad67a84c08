import type * as Ast from "yuku";
import type { Edit } from "../check.ts";
import { insertAfter, insertAt, quoted, styleOf, surround } from "../edits/layout.ts";
import { runtimeName } from "../edits/runtime-import.ts";
import { isTypeScript } from "../source-file.ts";
import { readsOf, variableAt } from "../syntax/bindings.ts";
import { definitionsOf } from "../syntax/definitions.ts";
import { isPlainReference, keyOf, stringOf, unwrap } from "../syntax/expressions.ts";
import { isFunction } from "../syntax/functions.ts";
import { fileOf, textOf, walk, type Node } from "../syntax/tree.ts";
import type { Registration } from "./registration.ts";

/** The text on either side of a handler that makes it a call of `harden`. */
type Call = readonly [before: string, after: string];

/** The edits that put `harden` around a handler. Nothing where no edit keeps the code's meaning. */
export function wrapHandler(registration: Registration): Edit[] | undefined {
  const { holder, key, rethrow } = registration;
  const name = nameOf(registration);
  const call: Call = [
    `${runtimeName(fileOf(holder), "harden")}(${name === undefined ? "" : `${name}, `}`,
    rethrow ? `, { rethrow: ${rethrow === true || quoted(fileOf(holder), rethrow)} })` : ")",
  ];
  if (losesTypes(registration)) return wrapAfterwards(registration, call);
  if (key) return wrapInCopy(holder, key, call);
  switch (holder.type) {
    case "Property":
      return wrapProperty(holder, call);
    case "PropertyDefinition":
      return holder.value ? wrapExpression(holder.value, call) : undefined;
    case "MethodDefinition":
      return wrapMethod(holder, call);
    case "ExportDefaultDeclaration":
      return wrapDefaultExport(holder, call);
    default:
      return wrapExpression(holder, call);
  }
}

/** Whether TypeScript would infer the wrong type for a parameter of a handler that is wrapped in place. */
export function losesTypes({ mistypedFrom, holder }: Registration): boolean {
  if (mistypedFrom === undefined || holder.type !== "Property" || !isTypeScript(fileOf(holder).path))
    return false;
  const handler = unwrap(holder.value);
  const parameters = isFunction(handler) ? handler.params.slice(mistypedFrom) : [];
  return parameters.some((each) => !("typeAnnotation" in each && each.typeAnnotation));
}

/** `tool.execute &&= harden(…, tool.execute)`, on a line after the tool's declaration. */
function wrapAfterwards({ tool, holder }: Registration, [before, after]: Call): Edit[] | undefined {
  if (tool?.id.type !== "Identifier" || tool.parent.declarations.length > 1) return undefined;
  const statement = tool.parent.parent.type === "ExportNamedDeclaration" ? tool.parent.parent : tool.parent;
  const target = `${tool.id.name}.${keyOf(holder)}`;
  return [
    insertAfter(statement, `${target} &&= ${before}${target}${after}${styleOf(fileOf(tool)).semicolon}`),
  ];
}

/** The tool's name as code that is safe to run a second time. Without one, the runtime takes the request's. */
function nameOf({ holder, name, namedBy, library }: Registration): string | undefined {
  const file = fileOf(holder);
  if (namedBy) return isPlainReference(namedBy) ? `${textOf(namedBy)}.name` : undefined;
  const text = stringOf(name);
  if (text !== undefined) return quoted(file, text);
  if (holder.type === "ExportDefaultDeclaration")
    return quoted(file, /([^\\/]+)\.\w+$/.exec(file.path)?.[1] ?? "");
  if (holder.type === "MethodDefinition" || holder.type === "PropertyDefinition") {
    return library.decorator && !name ? quoted(file, keyOf(holder) ?? "") : undefined;
  }
  const parts = name?.type === "TemplateLiteral" ? name.expressions : [name];
  return name && parts.every((part) => part && isPlainReference(part)) ? textOf(name) : undefined;
}

/** Inside any cast, so that the cast still has the last word on the type. */
function wrapExpression(node: Node, call: Call): Edit[] | undefined {
  if (node.type === "TSAsExpression" || node.type === "TSTypeAssertion")
    return wrapExpression(node.expression, call);
  return node.type === "SequenceExpression" ? undefined : surround(node, ...call);
}

function wrapProperty(property: Ast.Property, [before, after]: Call): Edit[] | undefined {
  const { key, value } = property;
  if (property.shorthand) return [insertAt(key.end, `: ${before}${textOf(key)}${after}`)];
  if (property.kind !== "init") return undefined;
  if (!property.method) return wrapExpression(value, [before, after]);
  if (value.type !== "FunctionExpression" || value.generator || property.computed || usesItsObject(value))
    return undefined;
  const head = `${textOf(key)}: ${before}${value.async ? "async " : ""}function `;
  return [{ range: [property.start, value.start], text: head }, insertAt(value.end, after)];
}

/** Only a method may use `super`, and only in a method does TypeScript know what `this` is. */
function usesItsObject(method: Node): boolean {
  const isTyped = isTypeScript(fileOf(method).path);
  let uses = false;
  walk(method, ({ type }) => (uses ||= type === "Super" || (isTyped && type === "ThisExpression")) === false);
  return uses;
}

/** `addTool(tool)` becomes `addTool({ ...tool, execute: harden(…, tool.execute) })`. */
function wrapInCopy(object: Node, key: string, [before, after]: Call): Edit[] | undefined {
  if (!isPlainReference(object)) return undefined;
  return surround(object, "{ ...", `, ${key}: ${before}${textOf(object)}.${key}${after} }`);
}

/**
 * One line after the method, which stays a method: frameworks find it on the prototype, decorators apply to
 * it, and subclasses call it through `super`.
 */
function wrapMethod(method: Ast.MethodDefinition, [before, after]: Call): Edit[] | undefined {
  const owner = method.parent.parent.id?.name;
  // The wrapper returns a promise, which would not fit the type of a method that does not.
  const fitsType = method.value.async || !isTypeScript(fileOf(method).path);
  if (!owner || !fitsType || method.computed || method.key.type !== "Identifier") return undefined;
  const target = `${owner}.prototype.${method.key.name}`;
  return [
    insertAfter(
      method,
      `static { ${target} = ${before}${target}${after}${styleOf(fileOf(method)).semicolon} }`,
    ),
  ];
}

function wrapDefaultExport({ declaration }: Ast.ExportDefaultDeclaration, call: Call): Edit[] | undefined {
  if (declaration.type !== "FunctionDeclaration") return wrapExpression(declaration, call);
  // As an expression, the function loses its name in the rest of the file.
  const variable = declaration.id && variableAt(declaration, declaration.id.name);
  if (variable && (readsOf(variable).length > 0 || definitionsOf(variable).length > 1)) return undefined;
  const file = fileOf(declaration);
  const hasSemicolon = file.text[declaration.end] === ";";
  return surround(declaration, call[0], call[1] + (hasSemicolon ? "" : styleOf(file).semicolon));
}
