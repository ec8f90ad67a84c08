import { memoized } from "../maps.ts";
import { callsInProgram } from "../mcp/passed-values.ts";
import { handlerValuesOf, mayRegister, registrationsOf } from "../mcp/registrations.ts";
import { handlerFunctionsOf } from "../results/handler-functions.ts";
import type { SourceFile } from "../source-file.ts";
import { callersOf } from "../startup/calls.ts";
import {
  DEAD_ENDS,
  isConditional,
  outwardFrom,
  statementsAfter,
  statementsBeside,
  statementsThat,
} from "../startup/order.ts";
import { mayLeadToStart } from "../startup/quick-look.ts";
import { startsIn } from "../startup/start-paths.ts";
import { startKindOf } from "../startup/starts.ts";
import { readsOf, variableAt } from "../syntax/bindings.ts";
import { isCall } from "../syntax/calls.ts";
import { keyOf } from "../syntax/expressions.ts";
import { enclosingFunctionOf, isFunction, ownNodesOf, type FunctionNode } from "../syntax/functions.ts";
import { contains, fileOf, nodesOf, textOf, type Node } from "../syntax/tree.ts";
import { usesOf } from "../values/variables.ts";
import type { StdioProgram } from "./stdio-program.ts";

/**
 * How code comes to run in a process that serves stdio. `start`: every time, on the way to the server or
 * straight after it. `tool`: in a tool's handler. `likely`: under a condition, or in a function that
 * something else may call as well.
 */
export type Serving = "start" | "tool" | "likely";

const startsStdio = (code: Node): boolean =>
  mayLeadToStart(fileOf(code)) && startsIn(code).some(({ kind }) => kind === "stdio");

const STDIO_STARTS = statementsThat(startsStdio);

const RETURNS = statementsThat(
  (statement) =>
    !isFunction(statement) && ownNodesOf(statement).some(({ type }) => type === "ReturnStatement"),
);

const toolsOf = memoized(
  (file: SourceFile) =>
    new Set(
      mayRegister(file)
        ? registrationsOf(file).flatMap((tool) => handlerFunctionsOf(handlerValuesOf(tool)))
        : [],
    ),
);

const MAX_PLACES = 100;

/** Whether the server's process certainly holds a file: an entry point loads it, or it starts the server. */
export function isPartOf(file: SourceFile, program: StdioProgram): boolean {
  return (
    program.loadsFile ||
    startsStdio(file.program) ||
    nodesOf(file, "CallExpression").some((call) => startKindOf(call) === "stdio")
  );
}

/** Nothing for code that belongs to a command or to an HTTP mode. */
export function servingAt(node: Node, program: StdioProgram, seen = new Set<Node>()): Serving | undefined {
  if (seen.has(node) || seen.size > MAX_PLACES || isUnderOtherMode(node) || endsProcess(node))
    return undefined;
  seen.add(node);
  const file = fileOf(node);
  const fn = enclosingFunctionOf(node);
  if (fn && toolsOf(file).has(fn)) return isOnlyForTools(fn) ? "tool" : "likely";

  if (fn && followsStart(fn)) return isConditional(node) || program.hasOtherModes ? "likely" : "start";

  const body = fn?.body ?? file.program;
  if (mayLeadToStart(file) && startsIn(body).length > 0) {
    const beside = statementsBeside(node, STDIO_STARTS);
    if (beside.length === 0) return undefined;
    const isAlways = beside.some((statement) => alwaysServes(node, statement));
    return isAlways ? "start" : "likely";
  }
  if (!fn)
    return isScript(file) ? undefined : isConditional(node) || program.hasOtherModes ? "likely" : "start";
  if (isForPeople(fn)) return undefined;

  const callers = isCall(fn.parent) ? [fn.parent] : callersOf(fn);
  const serves = (call: Node): boolean => !!servingAt(call, program, seen);
  if (callers.length > 0) return callers.some(serves) ? "likely" : undefined;
  if (program.hasOtherModes || isScript(file) || isForOtherProgram(fn, program)) return undefined;
  const elsewhere = callsInProgram(fn);
  return (elsewhere.length > 0 ? elsewhere.some(serves) : !isInCommandTable(fn)) ? "likely" : undefined;
}

/** A command that calls a tool's function itself prints through it too. */
function isOnlyForTools(fn: FunctionNode): boolean {
  return (
    isCall(fn.parent) ||
    callsInProgram(fn).every((call) => {
      const caller = enclosingFunctionOf(call);
      return !!caller && toolsOf(fileOf(call)).has(caller);
    })
  );
}

/** As in `const commands = { list, serve }`, in a file that reads the command line. */
function isInCommandTable(fn: FunctionNode): boolean {
  return /\bargv\b/.test(fileOf(fn).text) && usesOf(fn).some(({ parent }) => parent.type === "Property");
}

/** An export that the server never names, such as the sign-in flow of a script that shares its module. */
function isForOtherProgram(fn: FunctionNode, program: StdioProgram): boolean {
  if (fn.type !== "FunctionDeclaration" || fn.parent.type !== "ExportNamedDeclaration" || !fn.id)
    return false;
  const variable = variableAt(fn.parent, fn.id.name);
  return !!variable && readsOf(variable).length === 0 && !program.mayUse(fileOf(fn).path, fn.id.name);
}

/** The callback in `connect(…).then(callback)`. */
function followsStart(fn: FunctionNode): boolean {
  const call = fn.parent;
  if (call.type !== "CallExpression" || call.arguments[0] !== fn || keyOf(call.callee) !== "then")
    return false;
  return startsStdio(call.callee);
}

/** Whether a node and the start in a statement near it always run together. If not, a command may own the text. */
function alwaysServes(node: Node, statement: Node): boolean {
  const [firstReturn] = statementsAfter(node, { among: RETURNS });
  if (isConditional(node, statement.parent) || (firstReturn && firstReturn.end <= statement.start))
    return false;
  return startsIn(statement).some(
    ({ kind, steps }) =>
      kind === "stdio" &&
      steps.every((step, index) => !isConditional(step, index === 0 ? statement.parent : undefined)),
  );
}

/** It can be run by itself, and is not the server. */
const isScript = memoized(
  (file: SourceFile) =>
    /^#!|require\.main\b|\bargv\[1\]|import\.meta\.main/.test(file.text) && !startsStdio(file.program),
);

const OTHER_MODE =
  /stdio|http|sse(?![a-z])|transport|remote|isTTY|require\.main|help|version|usage|command|["'`]--?\w|\b(?:argv|args|opts|flags|cli)\b/i;

/** Whether a node is in a branch that a flag or the choice of transport selects, away from the stdio server. */
function isUnderOtherMode(node: Node): boolean {
  return [...outwardFrom(node)].some((inner) => {
    const test = testAbove(inner);
    if (!test || contains(test, node) || startsStdio(inner)) return false;
    // In a tool, `args` are the tool's own.
    const fn = enclosingFunctionOf(node);
    return (
      OTHER_MODE.test(textOf(test)) &&
      !(fn && toolsOf(fileOf(fn)).has(fn) && !/stdio|transport/i.test(textOf(test)))
    );
  });
}

function testAbove({ parent }: Node): Node | undefined {
  if (parent?.type === "IfStatement" || parent?.type === "ConditionalExpression") return parent.test;
  if (parent?.type === "SwitchStatement") return parent.discriminant;
  return parent?.type === "LogicalExpression" ? parent.left : undefined;
}

/** What is printed on the way out is for a person at a terminal. */
function endsProcess(node: Node): boolean {
  const [deadEnd] = statementsAfter(node, { among: DEAD_ENDS });
  return (
    deadEnd?.type === "ExpressionStatement" && statementsAfter(node, { among: STDIO_STARTS }).length === 0
  );
}

const FOR_PEOPLE =
  /help|usage|version|setup|install|login|wizard|doctor|prompt|interactive|^print|^show|command|cli$/i;

function isForPeople(fn: FunctionNode): boolean {
  const id = fn.id ?? (fn.parent.type === "VariableDeclarator" ? fn.parent.id : undefined);
  const takesRequest = fn.params.some(
    (parameter) => parameter.type === "Identifier" && parameter.name === "res",
  );
  const isAction = isCall(fn.parent) && /^(?:action|command)$/.test(keyOf(fn.parent.callee) ?? "");
  const name = id?.type === "Identifier" ? id.name : keyOf(fn.parent);
  // A function that is called in sight is judged by its callers.
  return takesRequest || isAction || (FOR_PEOPLE.test(name ?? "") && callersOf(fn).length === 0);
}
