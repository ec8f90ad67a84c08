// Mastra's `createTool` also makes the tools of agents, which no MCP client ever calls.
import type * as Ast from "yuku";
import { filesFrom, parsed, programOf } from "../importers.ts";
import { memoized } from "../maps.ts";
import type { SourceFile } from "../source-file.ts";
import { definitionOf } from "../syntax/bindings.ts";
import { lastNameOf, unwrap, withWrappers } from "../syntax/expressions.ts";
import { fileOf, nodesOf, textOf, type Node } from "../syntax/tree.ts";
import { isExternal, valuesOf } from "../values/expressions.ts";
import { membersOf } from "../values/members.ts";
import type { Value } from "../values/value.ts";

/** The `tools` option of each `MCPServer` in a file's program. */
const toolListsAround = memoized((file: SourceFile): Value[] =>
  programOf(file)
    .filter(({ text }) => text.includes("MCPServer"))
    .flatMap((other) => parsed(other) ?? [])
    .flatMap((other) => nodesOf(other, "NewExpression"))
    .filter(({ callee }) => isExternal(callee, /^@mastra\/mcp$/, /^MCPServer$/))
    .flatMap(({ arguments: [options] }) => (options ? membersOf(valuesOf(options), "tools") : [])),
);

/** Whether an MCP server offers the tool that a call makes. "maybe" where its list cannot be read. */
export function isServed(call: Ast.CallExpression): boolean | "maybe" {
  const file = fileOf(call);
  const { parent } = withWrappers(call);
  const name = parent.type === "VariableDeclarator" ? lastNameOf(parent.id) : undefined;
  const seen = new Set<Node>();

  function isIn(lists: readonly Value[]): boolean | "maybe" {
    const answers = lists.map((list) => {
      if (list.kind === "module")
        return filesFrom(list.file).some(({ path }) => path === file.path) && !!name;
      // Tools from a dependency, such as those of another server.
      if (list.kind === "external") return false;
      if (list.kind !== "node" || list.node.type !== "ObjectExpression") return "maybe";
      if (seen.has(list.node)) return false;
      seen.add(list.node);
      const { properties } = list.node;
      if (properties.some((each) => each.type === "Property" && isTheTool(each.value))) return true;
      return isIn(properties.flatMap((each) => (each.type === "Property" ? [] : valuesOf(each.argument))));
    });
    return answers.includes(true) || (answers.includes("maybe") && "maybe");
  }

  function isTheTool(listed: Node): boolean {
    const node = unwrap(listed);
    if (node.type === "CallExpression") return textOf(node) === textOf(call) || isMadeBy(node);
    const imported = definitionOf(node)?.node;
    const original = imported?.type === "ImportSpecifier" ? imported.imported : node;
    if (imported?.type === "ImportDefaultSpecifier" && imported.parent.type === "ImportDeclaration")
      return file.host.peek(imported.parent.source.value, fileOf(node).path)?.path === file.path;
    return !!name && lastNameOf(original) === name;
  }

  /** `tools: { search: searchTool(db) }`, where that function holds the call. */
  function isMadeBy({ callee }: Ast.CallExpression): boolean {
    return valuesOf(callee).some((fn) => fn.kind === "node" && textOf(fn.node).includes(textOf(call)));
  }

  return isIn(toolListsAround(file));
}
