// The edit that turns a server's set-up into a function, to be called for each transport.
import type { Edit } from "../check.ts";
import { indentOf, indentStepOf, insertAt, lineEndAfter, styleOf } from "../edits/layout.ts";
import { serversOf } from "../mcp/servers.ts";
import { definitionOf, freeName, readsOf, variableOf, writesOf } from "../syntax/bindings.ts";
import { isCall } from "../syntax/calls.ts";
import { calleeNameOf, unwrap } from "../syntax/expressions.ts";
import { isFunction, ownNodesOf } from "../syntax/functions.ts";
import { lineAbove } from "../syntax/positions.ts";
import { contains, fileOf, nodesOf, rangeOf, type Node } from "../syntax/tree.ts";
import { isExternal, isRuntimeCall } from "../values/expressions.ts";
import type { SharedServer } from "./shared-servers.ts";

const REGISTERS =
  /^(?:tool|prompt|resource|register(?:Tool|Prompt|Resource|Capabilities)|setRequestHandler)$/;

/** Only where the set-up is one run of statements that hold no state, and nothing else uses the server. */
export function makeFactory({ server, sharesTransport }: SharedServer): Edit[] | undefined {
  if (sharesTransport) return undefined;
  const file = fileOf(server);
  const variable = variableOf(server);
  const declarator = definitionOf(server)?.node;
  if (!variable || declarator?.type !== "VariableDeclarator") return undefined;
  const first = declarator.parent;
  const { body } = file.program;
  if (first.parent !== file.program || first.declarations.length > 1 || indentOf(first) !== "")
    return undefined;
  if (/@ts-|-disable-next|-ignore/.test(lineAbove(first))) return undefined;
  if (!serversOf(file).some((site) => contains(first, site))) return undefined;

  const registers = (statement: Node): boolean => {
    const call = statement.type === "ExpressionStatement" ? statement.expression : undefined;
    if (call?.type !== "CallExpression" || call.callee.type !== "MemberExpression") return false;
    return REGISTERS.test(calleeNameOf(call) ?? "") && variableOf(unwrap(call.callee.object)) === variable;
  };
  const following = body.slice(body.indexOf(first) + 1);
  const setUp = [
    first,
    ...following.slice(
      0,
      following.findIndex((statement) => !registers(statement)),
    ),
  ];
  const last = setUp.at(-1) ?? first;
  const end = lineEndAfter(file.text, last.end);
  const isInside = (node: Node): boolean => node.start >= first.start && node.end <= last.end;
  if (end === undefined || !readsOf(variable).every((read) => read === server || isInside(read)))
    return undefined;
  const ownCalls: unknown[] = [
    ...serversOf(file),
    ...setUp.flatMap((each) => ("expression" in each ? [each.expression] : [])),
  ];
  if (!setUp.flatMap(ownNodesOf).every((node) => ownCalls.includes(node) || isRepeatable(node)))
    return undefined;

  const { newline, semicolon } = styleOf(file);
  const step = indentStepOf(file);
  const name = freeName(file, "createMcpServer");
  return [
    insertAt(first.start, `function ${name}() {${newline}${step}`),
    ...lineStartsIn(first, end).map((offset) => insertAt(offset, step)),
    insertAt(end, `${newline}${step}return ${variable.name}${semicolon}${newline}}`),
    { range: rangeOf(server), text: `${name}()` },
  ];
}

/** Whether running a piece of the set-up again, and later, gives the same. A call may make a cache or a lock. */
function isRepeatable(node: Node): boolean {
  if (isFunction(node)) return true;
  if (isCall(node)) {
    const isWrapper = isRuntimeCall(node, "harden") || isRuntimeCall(node, "hardenServer");
    return (
      isWrapper || isExternal(node.callee, /^zod(?:\/|$)/, /./) || calleeNameOf(node) === "ResourceTemplate"
    );
  }
  const variable = variableOf(node);
  if (variable && writesOf(variable).length > 1) return false;
  return !/^(?:Await|Assignment|Update|This|TaggedTemplate)Expression$/.test(node.type);
}

/** The lines to indent. Those inside a string, a template or a block comment are part of its text. */
function lineStartsIn(first: Node, end: number): number[] {
  const file = fileOf(first);
  const texts = [...nodesOf(file, "TemplateLiteral"), ...nodesOf(file, "Literal"), ...file.comments].filter(
    (each) => /[\r\n]/.test(file.text.slice(each.start, each.end)),
  );
  return Array.from(file.text.slice(first.start, end).matchAll(/\n(?![\r\n])/g))
    .map(({ index }) => first.start + index + 1)
    .filter((offset) => !texts.some(({ start, end }) => start < offset && offset < end));
}
