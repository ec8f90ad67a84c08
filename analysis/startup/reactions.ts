import type * as Ast from "yuku";
import { definitionOf } from "../syntax/bindings.ts";
import { isCall, type Call } from "../syntax/calls.ts";
import { calleeNameOf, isLiteral, isNullish, lastNameOf, unwrap } from "../syntax/expressions.ts";
import { isFunction, ownNodesOf, type FunctionNode } from "../syntax/functions.ts";
import { contains, textOf, type Node } from "../syntax/tree.ts";
import { isRuntime, valuesOf } from "../values/expressions.ts";
import { onlyNodeOf } from "../values/value.ts";
import { functionsOf } from "./calls.ts";
import { isFormatting, isLogging } from "./harmless.ts";
import { isProcessExit, isProcessMember } from "./process.ts";

/** What the code that handles an error does, counting the helpers that it calls. */
export interface Reaction {
  /** On some path it exits non-zero, throws, or passes the error on. */
  escalates: boolean;
  /** Each `process.exit` with the code 0. */
  cleanExits: Ast.CallExpression[];
  /** It does something besides logging and clean-up, which may be a recovery. */
  acts: boolean;
  /** The project's functions that it runs, at once or later. */
  runs: Set<Node>;
}

/** Functions whose source is out of sight, judged by name. */
const EXITS = /exit|^(?:die|abort|bail|panic|crash|kill|terminate|fail|throw|fatal)/i;
const PASSES_ON = /^(?:reject|emit|on\w*(?:error|fail\w*))$/i;
const ESCALATING_METHOD = /^(?:this|program|command|cli|yargs)\.(?:error|fail)$/;
const CLEANS_UP =
  /^(?:close|end|quit|disconnect|destroy|dispose|flush|stop|clean|shutdown|release|clear|unlink|capture|catch$|finally$|then$)/i;

const MAX_DEPTH = 5;

/** The argument behind each parameter of the helpers on the way, as in `shutdown(1)`. */
type Arguments = ReadonlyMap<Node, Node | undefined>;

/** `code` is a statement, or an expression that is called with the error. */
export function reactionOf(code: Node): Reaction {
  const reaction: Reaction = { escalates: false, cleanExits: [], acts: false, runs: new Set() };
  if (code.type.endsWith("Statement")) read(code, reaction, new Map(), 0);
  else readCallee(code, undefined, reaction, new Map(), 0);
  return reaction;
}

function read(code: Node, reaction: Reaction, args: Arguments, depth: number): void {
  for (const node of depth === 0 ? ownNodesOf(code) : usualNodesOf(code)) {
    if (node.type === "ThrowStatement") reaction.escalates ||= depth === 0 || !isConditionalCheck(node);
    else if (node.type === "AssignmentExpression") {
      if (isProcessMember(node.left, "exitCode")) reaction.escalates ||= !isZero(node.right, args);
      else reaction.acts ||= depth === 0;
    } else if (isProcessExit(node)) {
      if (isZero(node.arguments[0], args)) reaction.cleanExits.push(node);
      else reaction.escalates = true;
    } else if (isCall(node)) readCall(node, reaction, args, depth);
  }
}

/** In `try { …; process.exit(0) } catch { process.exit(1) }`, only a failed shutdown exits with an error. */
function usualNodesOf(code: Node): readonly Node[] {
  const last = code.type === "BlockStatement" ? code.body.at(-1) : undefined;
  if (last?.type !== "TryStatement" || !last.handler) return ownNodesOf(code);
  const { block, handler } = last;
  const end = block.body.at(-1);
  const exits = end?.type === "ExpressionStatement" && isProcessExit(end.expression);
  return exits ? ownNodesOf(code).filter((node) => !contains(handler, node)) : ownNodesOf(code);
}

/** A helper that checks its own arguments throws a new error, which says nothing about this one. */
function isConditionalCheck({ argument, parent }: Ast.ThrowStatement): boolean {
  const holder = parent.type === "BlockStatement" ? parent.parent : parent;
  return argument.type === "NewExpression" && holder.type === "IfStatement" && !holder.alternate;
}

function readCall(call: Call, reaction: Reaction, args: Arguments, depth: number): void {
  if (isFormatting(call)) return;
  readCallee(call.callee, call, reaction, args, depth);
  const takesCallback = /^(?:set(?:Timeout|Immediate|Interval)|nextTick|then|catch|finally)$/.test(
    calleeNameOf(call) ?? "",
  );
  for (const argument of call.arguments) {
    if (isFunction(argument) || (takesCallback && argument === call.arguments[0])) {
      readCallee(argument, undefined, reaction, args, depth);
    }
  }
}

/** Without a `call`, the function is a callback whose arguments are not known. */
function readCallee(
  callee: Node,
  call: Call | undefined,
  reaction: Reaction,
  args: Arguments,
  depth: number,
): void {
  const inner = unwrap(callee);
  const name = lastNameOf(inner) ?? "";
  const isRoutine = isLogging(inner) || CLEANS_UP.test(name);
  const functions = functionsOf(inner);
  if (functions.length === 0) {
    if (escalatesUnseen(inner, name, depth)) reaction.escalates = true;
    else reaction.acts ||= !isRoutine;
  }
  const { acts } = reaction;
  for (const fn of functions) {
    const next = isFunction(inner) ? depth : depth + 1;
    // A helper close by may be called a second time, with another exit code.
    if (next > MAX_DEPTH || (reaction.runs.has(fn) && next > 1)) continue;
    reaction.runs.add(fn);
    read(fn.body, reaction, call ? withArguments(fn, call, args) : args, next);
  }
  // However a helper goes about logging or closing, that is no recovery.
  if (isRoutine) reaction.acts = acts;
}

function escalatesUnseen(callee: Node, name: string, depth: number): boolean {
  if (ESCALATING_METHOD.test(textOf(callee))) return true;
  if (valuesOf(callee).some((value) => isRuntime(value, "fatal"))) return true;
  if (isLogging(callee) || killsChild(callee, name)) return false;
  if (EXITS.test(name)) return true;
  // Deeper down, promises, events and callbacks are a helper's own business.
  const isParameter = definitionOf(callee)?.kind === "parameter";
  return depth === 0 && (isParameter || PASSES_ON.test(name));
}

/** `child.kill()` is part of a shutdown, and says nothing about this process's exit code. */
const killsChild = (callee: Node, name: string): boolean =>
  name === "kill" && callee.type === "MemberExpression" && !isProcessMember(callee, "kill");

function withArguments(fn: FunctionNode, call: Call, outer: Arguments): Arguments {
  const args = new Map(outer);
  fn.params.forEach((parameter, index) => {
    const hasDefault = parameter.type === "AssignmentPattern";
    const passed = call.arguments[index] ?? (hasDefault ? parameter.right : undefined);
    args.set(hasDefault ? parameter.left : parameter, passed && argumentBehind(passed, outer));
  });
  return args;
}

function argumentBehind(node: Node, args: Arguments): Node | undefined {
  const inner = unwrap(node);
  const parameter: Node | undefined = definitionOf(inner)?.name;
  return parameter && args.has(parameter) ? args.get(parameter) : inner;
}

function isZero(code: Node | undefined, args: Arguments): boolean {
  const value = code && argumentBehind(code, args);
  return !value || isNullish(value) || isLiteral(onlyNodeOf(valuesOf(value)), 0);
}
