import type * as Ast from "yuku";
import type { SourceFile } from "../source-file.ts";
import {
  assignedTo,
  assignedValuesOf,
  definitionOf,
  isGlobal,
  parametersOf,
  variableOf,
} from "../syntax/bindings.ts";
import { isCall } from "../syntax/calls.ts";
import { calleeNameOf, isLiteral, keyOf, stringOf, unwrap } from "../syntax/expressions.ts";
import { ownNodesOf } from "../syntax/functions.ts";
import { fileOf, nodesOf, textOf, type Node } from "../syntax/tree.ts";
import { functionsOf } from "./calls.ts";
import { isProcessMember } from "./process.ts";

/** A comparison of the module's own location with `process.argv[1]`. */
export interface EntryTest {
  readonly node: Ast.BinaryExpression | Ast.CallExpression;
  /** `import.meta.url` or CommonJS's `__filename`. Nothing where the test spells out the file's name. */
  readonly ownLocation: Node | undefined;
  /** Node has resolved links in the module's location. The same is done to the script's. */
  readonly followsLinks: boolean;
  /** The text `file://…` that stands in for a URL, without its escapes. */
  readonly handMadeUrl: Node | undefined;
}

const MAX_DEPTH = 4;

/** The nodes of an expression, and of the variables that it reads. */
function partsOf(node: Node, depth = 0): Node[] {
  return ownNodesOf(node).flatMap((part) => {
    const isName =
      part.parent?.type === "MemberExpression" && part.parent.property === part && !part.parent.computed;
    const variable =
      part.type === "Identifier" && !isName && depth < MAX_DEPTH ? variableOf(part) : undefined;
    const assigned = variable ? assignedValuesOf(variable) : [];
    return [part, ...assigned.flatMap((value) => partsOf(value, depth + 1))];
  });
}

function isScriptPath(node: Node): boolean {
  if (node.type === "MemberExpression")
    return isLiteral(node.property, 1) && isProcessMember(node.object, "argv");
  if (node.type === "CallExpression" && calleeNameOf(node) === "at" && isLiteral(node.arguments[0], 1)) {
    const callee = unwrap(node.callee);
    return callee.type === "MemberExpression" && isProcessMember(callee.object, "argv");
  }
  // const [, script] = process.argv;
  const name: Node | undefined = definitionOf(node)?.name;
  const pattern = name?.parent;
  const source = pattern?.type === "ArrayPattern" && pattern.elements[1] === name && assignedTo(pattern);
  return !!source && isProcessMember(source, "argv");
}

const isOwnLocation = (node: Node): boolean =>
  node.type === "MemberExpression"
    ? node.object.type === "MetaProperty" && /^(?:url|filename)$/.test(keyOf(node) ?? "")
    : isGlobal(node, "__filename");

/** As in `endsWith("dist/index.js")`, written in `src/index.ts`. */
function namesOwnFile(node: Node): boolean {
  const stemOf = (path = ""): string | undefined => /([^\\/]+)\.[cm]?[jt]s$/.exec(path)?.[1];
  const stem = stemOf(stringOf(node));
  return !!stem && stem === stemOf(fileOf(node).path);
}

export const isNegated = (test: Node): boolean =>
  test.type === "BinaryExpression" && test.operator.startsWith("!");

const FOLLOWS_LINKS = /realpath|readlink|[rR]equire\b.*\.resolve/i;

function followsLinks(node: Node): boolean {
  if (!isCall(node)) return false;
  return [node.callee, ...functionsOf(node.callee)].some((code) => FOLLOWS_LINKS.test(textOf(code)));
}

const isHandMadeUrl = (node: Node): boolean =>
  (node.type === "TemplateLiteral" || node.type === "BinaryExpression") &&
  /^["'`]file:\/\//.test(textOf(node)) &&
  !isCall(node.parent);

function sidesOf(node: EntryTest["node"]): readonly Node[] {
  if (node.type === "BinaryExpression") return /^[=!]==?$/.test(node.operator) ? [node.left, node.right] : [];
  const callee = unwrap(node.callee);
  const isMatch = callee.type === "MemberExpression" && /^(?:endsWith|includes)$/.test(keyOf(callee) ?? "");
  return isMatch && node.arguments[0] ? [callee.object, node.arguments[0]] : [];
}

/** `isMain(import.meta.url)`, where that helper compares what it is given with the script's path. */
function testThroughHelper(call: Ast.CallExpression): EntryTest | undefined {
  const ownLocation = call.arguments.map(unwrap).find(isOwnLocation);
  const [helper] = ownLocation ? functionsOf(call.callee) : [];
  if (!helper || helper.async) return undefined;
  const isGiven = (part: Node): boolean => parametersOf(helper).some((each) => each === variableOf(part));
  const compares = (node: Node): boolean => {
    const sides = node.type === "BinaryExpression" && !isNegated(node) ? sidesOf(node) : [];
    return [isScriptPath, isGiven].every((isPart) => sides.some((side) => partsOf(side).some(isPart)));
  };
  const nodes = ownNodesOf(helper.body);
  if (!nodes.some(compares) || nodes.some(followsLinks)) return undefined;
  return { node: call, ownLocation, followsLinks: false, handMadeUrl: undefined };
}

export function entryTestsOf(file: SourceFile): EntryTest[] {
  return [...nodesOf(file, "BinaryExpression"), ...nodesOf(file, "CallExpression")].flatMap((node) => {
    const throughHelper = node.type === "CallExpression" && testThroughHelper(node);
    if (throughHelper) return [throughHelper];
    const sides = sidesOf(node);
    if (sides.some((side) => side.type === "Literal" && !namesOwnFile(side))) return [];
    const parts = sides.map((side) => partsOf(side));
    const theirs = parts.find((side) => side.some(isScriptPath));
    const ownLocation = parts.flatMap((side) => (side === theirs ? [] : side)).find(isOwnLocation);
    if (!theirs || !(ownLocation ?? sides.some(namesOwnFile))) return [];
    return [
      { node, ownLocation, followsLinks: theirs.some(followsLinks), handMadeUrl: theirs.find(isHandMadeUrl) },
    ];
  });
}

/** Whether the same condition also tests the script for a name without an extension: that of the bin link. */
export function acceptsLauncher({ node }: EntryTest): boolean {
  let condition: Node = node;
  while (condition.parent?.type === "LogicalExpression") condition = condition.parent;
  return ownNodesOf(condition).some((other) => {
    const sides = other.type === "BinaryExpression" || other.type === "CallExpression" ? sidesOf(other) : [];
    const isName = (side: Node): boolean =>
      /^(?!string$|undefined$)(?!.*\.[cm]?[jt]s$)./.test(stringOf(side) ?? "");
    return sides.some(isName) && sides.some((side) => partsOf(side).some(isScriptPath));
  });
}
