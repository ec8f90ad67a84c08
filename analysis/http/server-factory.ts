// The edit that turns a server's set-up into a function, to be called for each transport.
import type { Edit } from "../check.ts";
import { indentOf, indentStepOf, insertAt, lineEndAfter, styleOf } from "../edits/layout.ts";
import { serversOf } from "../mcp/servers.ts";
import { definitionOf, freeName, readsOf, variableOf } from "../syntax/bindings.ts";
import { ownNodesOf } from "../syntax/functions.ts";
import { lineAbove } from "../syntax/positions.ts";
import { contains, fileOf, nodesOf, rangeOf, type Node } from "../syntax/tree.ts";
import { isRepeatable, onlyRegisters } from "./set-up.ts";
import type { SharedServer } from "./shared-servers.ts";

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

  const following = body.slice(body.indexOf(first) + 1);
  const other = following.findIndex((statement) => !onlyRegisters(statement, variable));
  const last = (other < 0 ? following.at(-1) : following[other - 1]) ?? first;
  const end = lineEndAfter(file.text, last.end);
  const isInside = (node: Node): boolean => node.start >= first.start && node.end <= last.end;
  if (end === undefined || !readsOf(variable).every((read) => read === server || isInside(read)))
    return undefined;
  const makers: readonly Node[] = serversOf(file);
  if (!ownNodesOf(first).every((node) => makers.includes(node) || isRepeatable(node))) return undefined;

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
