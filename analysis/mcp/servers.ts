import type * as Ast from "yuku";
import { codePattern } from "../code-pattern.ts";
import { memoized } from "../maps.ts";
import type { SourceFile, SourceText } from "../source-file.ts";
import { definitionOf } from "../syntax/bindings.ts";
import { calleeNameOf, unwrap } from "../syntax/expressions.ts";
import { isClass, type FunctionNode } from "../syntax/functions.ts";
import { fileOf, nodesOf } from "../syntax/tree.ts";
import { functionOf, valuesOf } from "../values/expressions.ts";
import { lineageOf } from "../values/members.ts";
import type { External, Value } from "../values/value.ts";
import { givesServer } from "./callbacks.ts";
import { SDK, SDK_SERVER_CLASS } from "./libraries.ts";

/** A place where an SDK server comes into being: `new McpServer(…)`, or a callback that is handed one. */
export type ServerSite = Ast.NewExpression | FunctionNode;

/** The dependency's class or instance behind a value, looking through the project's subclasses. */
export function externalsBehind(value: Value): External[] {
  if (value.kind === "external") return [value];
  const node = value.kind === "instance" ? value.of : value.kind === "node" ? value.node : undefined;
  const bases = node && isClass(node) ? lineageOf(node).filter((base) => base.kind === "external") : [];
  return value.kind === "instance" ? bases.map((base) => ({ ...base, path: `${base.path}.new` })) : bases;
}

/** Following every `new` into the file that defines it would mean parsing the whole project. */
export const SERVER_NAME = /server|mcp/i;

function mayBeServerClass(node: Ast.NewExpression): boolean {
  if (SERVER_NAME.test(calleeNameOf(node) ?? "")) return true;
  const callee = unwrap(node.callee);
  const definition = definitionOf(callee)?.node;
  if (definition?.parent?.type !== "ImportDeclaration") return !!definition;
  return SDK.test(definition.parent.source.value);
}

export const serversOf = memoized((file: SourceFile): ServerSite[] => {
  const constructed = nodesOf(file, "NewExpression").filter(
    (node) =>
      mayBeServerClass(node) &&
      valuesOf(node.callee)
        .flatMap(externalsBehind)
        .some(({ module, path }) => SDK.test(module) && SDK_SERVER_CLASS.test(path)),
  );
  const given = nodesOf(file, "CallExpression")
    .filter(
      (call) => call.arguments.length > 0 && SERVER_NAME.test(calleeNameOf(call) ?? "") && givesServer(call),
    )
    .flatMap(({ arguments: [callback] }) => (callback && functionOf(callback)) ?? [])
    .filter((fn) => fileOf(fn) === file);
  return [...constructed, ...new Set(given)];
});

const NEW_SERVER = codePattern(/\bnew\b (?:[\w$]+ \. )*[\w$]*(?:Server\d*|M[Cc][Pp])\b/);
const RENAMED_SERVER = codePattern(/Server\b (?:as\b|: \w+ [,}]|\{)/);

/** A quick look at the text: false promises that `serversOf` is empty. */
export const mayMakeServer = memoized(({ text }: SourceText): boolean => {
  if (text.includes("createMcpHandler") || NEW_SERVER.test(text)) return true;
  // A server class under another name.
  return RENAMED_SERVER.test(text) && text.includes("@modelcontextprotocol/") && /\bnew\b/.test(text);
});
