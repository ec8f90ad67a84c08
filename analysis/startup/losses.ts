import type * as Ast from "yuku";
import { memoized } from "../maps.ts";
import { mayRegister, registrationsOf } from "../mcp/registrations.ts";
import { serversOf } from "../mcp/servers.ts";
import type { SourceFile } from "../source-file.ts";
import { readsOf, variableOf, writesOf, type Variable } from "../syntax/bindings.ts";
import { definitionsOf } from "../syntax/definitions.ts";
import { isNullish, withWrappers } from "../syntax/expressions.ts";
import { enclosingFunctionOf, isFunction, ownNodesOf } from "../syntax/functions.ts";
import { ancestorsOf, contains, fileOf, type Node } from "../syntax/tree.ts";
import { callersOf, reachedThrough, runsLater, runsOnLoad } from "./calls.ts";
import type { Guard } from "./guards.ts";
import { isCaughtWithin, mayFail } from "./harmless.ts";
import { isConditional, isInLoop, statementsAfter, statementsBefore, statementsBeside } from "./order.ts";
import { isProcessExit } from "./process.ts";
import { STARTS, startsIn } from "./start-paths.ts";
import type { Fate } from "./swallowed-starts.ts";

/** What a guard before the start leaves the server without. */
export interface Loss {
  /** As a message names it. Absent where the server does not start at all. */
  readonly what?: string;
  readonly fate: Fate;
}

export function lossBy({ node }: Guard): Loss | undefined {
  if (node.type !== "TryStatement" || isInLoop(node)) return undefined;
  const loss = leaves(node.handler?.body) ? startLostBy(node) : (variableLostBy(node) ?? toolsLostBy(node));
  if (!loss || !runsOnLoad(node)) return undefined;
  const startsLater = reachedThrough(node).some(
    (place) => statementsAfter(place, { among: STARTS }).length > 0,
  );
  if (!startsLater) return undefined;
  return isTriedAgain(node) ? { ...loss, fate: "unsure" } : loss;
}

function isTriedAgain(node: Node): boolean {
  const functions = reachedThrough(node).flatMap((place) => enclosingFunctionOf(place) ?? []);
  return runsLater(node) || functions.some((fn) => callersOf(fn).length > 1);
}

/** Whether a catch block ends in `return` or an exit, and so never gets to the start below it. */
function leaves(block: Ast.BlockStatement | undefined): boolean {
  const last = block?.body.at(-1);
  return (
    last?.type === "ReturnStatement" ||
    (last?.type === "ExpressionStatement" && isProcessExit(last.expression))
  );
}

/** Only a stdio server is surely all that its process is for. */
function startLostBy(node: Ast.TryStatement): Loss | undefined {
  const later = statementsAfter(node, { among: STARTS }).flatMap((statement) => startsIn(statement));
  if (!later.some(({ kind }) => kind === "stdio") || isConditional(node)) return undefined;
  const callers = reachedThrough(node).slice(1);
  const others = [
    ...statementsBefore(node, { among: STARTS }),
    ...callers.flatMap((call) => statementsBeside(call, STARTS)),
  ];
  if (others.length > 0 || startsIn(node.handler ?? node).length > 0) return undefined;
  // An exit with code 0 ahead of the start may be meant, as after `--help` or beside a running copy.
  return { fate: node.handler?.body.body.at(-1)?.type === "ReturnStatement" ? "dead" : "unsure" };
}

/** A variable such as `config`, which stays unset and is then relied on. */
function variableLostBy(node: Ast.TryStatement): Loss | undefined {
  const variable = ownNodesOf(node.block)
    .flatMap((part) => (part.type === "AssignmentExpression" ? [part.left] : []))
    .map(variableOf)
    .find((candidate) => candidate && isOnlySetIn(candidate, node.block) && isReliedOn(candidate, node));
  if (!variable) return undefined;

  const needs = readsOutside(variable, node).filter((read) => isDereferenced(read) && alwaysRuns(read));
  const stopsStart = needs.some((read) => enclosingFunctionOf(read) === enclosingFunctionOf(node));
  const stopsTool = (handler: Node): boolean =>
    needs.some(
      (read) => [...ancestorsOf(read)].filter((at) => isFunction(at) && contains(handler, at)).length === 1,
    );
  const tools = allToolsIn(fileOf(node));
  // A step that fails after the assignment leaves the variable set.
  const maySurvive = writesOf(variable)
    .filter((write) => contains(node.block, write))
    .some((write) => statementsAfter(write, { limit: node.block }).some((statement) => mayFail(statement)));
  const isDead = !maySurvive && (stopsStart || (tools.length > 0 && tools.every(stopsTool)));
  return { what: `'${variable.name}'`, fate: isDead ? "dead" : "unsure" };
}

function alwaysRuns(read: Node): boolean {
  const body = enclosingFunctionOf(read)?.body;
  const returnsBefore = (part: Node): boolean => part.type === "ReturnStatement" && part.end <= read.start;
  return (
    !isConditional(read) &&
    !isCaughtWithin(read, undefined) &&
    !(body && ownNodesOf(body).some(returnsBefore))
  );
}

function toolsLostBy({ block }: Ast.TryStatement): Loss | undefined {
  const tools = allToolsIn(fileOf(block));
  const [first] = tools;
  if (!first || !tools.every((tool) => contains(block, tool))) return undefined;
  // Otherwise a failure half-way leaves the earlier tools working.
  const isAllOrNothing = statementsAfter(first, { limit: block }).every(
    (statement) =>
      tools.some((tool) => contains(statement, tool) && !isConditional(tool, statement)) ||
      !mayFail(statement),
  );
  return { what: "its tools", fate: isAllOrNothing ? "dead" : "unsure" };
}

/** The handlers of a server that offers nothing else, and to which no other file can add. */
const allToolsIn = memoized((file: SourceFile): Node[] => {
  const [server, ...others] = mayRegister(file) && !OFFERS_MORE.test(file.text) ? serversOf(file) : [];
  const declarator = server && [...ancestorsOf(server)].find((node) => node.type === "VariableDeclarator");
  if (declarator?.id.type !== "Identifier" || others.length > 0 || isExported(declarator)) return [];
  const variable = variableOf(declarator.id);
  if (!variable || !readsOf(variable).every(isDereferenced)) return [];
  return registrationsOf(file)
    .map(({ holder }) => holder)
    .sort((a, b) => a.start - b.start);
});

const OFFERS_MORE =
  /register(?:Resource|Prompt)|\.(?:resource|prompt)\(|ReadResource|GetPrompt|resources\/read|prompts\/get/;

const isExported = (declarator: Ast.VariableDeclarator): boolean =>
  declarator.parent.parent.type === "ExportNamedDeclaration";

/** No default, no second attempt, and no other file that could test it. */
function isOnlySetIn(variable: Variable, block: Node): boolean {
  const declarator: Node | undefined = definitionsOf(variable)[0]?.node;
  if (declarator?.type !== "VariableDeclarator" || contains(block, declarator)) return false;
  if (isExported(declarator)) return false;
  const startsUnset = !declarator.init || isNullish(declarator.init);
  return (
    startsUnset && writesOf(variable).every((write) => write === declarator.id || contains(block, write))
  );
}

const readsOutside = (variable: Variable, statement: Node): Node[] =>
  readsOf(variable).filter((read) => !contains(statement, read));

/** One test for its presence, anywhere, shows that the author meant it to be optional. */
function isReliedOn(variable: Variable, statement: Node): boolean {
  const reads = readsOutside(variable, statement);
  return reads.some(isDereferenced) && reads.every((read) => isDereferenced(read) || isArgument(read));
}

function isDereferenced(read: Node): boolean {
  const outer = withWrappers(read);
  const { parent } = outer;
  if (parent?.type === "VariableDeclarator") return parent.id.type === "ObjectPattern";
  return parent?.type === "MemberExpression" && parent.object === outer && !parent.optional;
}

const isArgument = (read: Node): boolean =>
  /^(?:Call|New)Expression$/.test(withWrappers(read).parent?.type ?? "");
