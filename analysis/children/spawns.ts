// Child processes whose `error` event nothing hears.
import type * as Ast from "yuku";
import { codePattern } from "../code-pattern.ts";
import { importersOf } from "../importers.ts";
import { memoized } from "../maps.ts";
import { callsInProgram } from "../mcp/passed-values.ts";
import type { SourceFile } from "../source-file.ts";
import { isProcessMember } from "../startup/process.ts";
import { assignmentTo, readsOf, variableOf } from "../syntax/bindings.ts";
import { callThrough } from "../syntax/calls.ts";
import { calleeNameOf, keyOf, propertyOf, stringOf, unwrap, withWrappers } from "../syntax/expressions.ts";
import { enclosingFunctionOf } from "../syntax/functions.ts";
import { fileOf, nodesOf, textOf, type Node } from "../syntax/tree.ts";
import { isExternal } from "../values/expressions.ts";

const LISTENS = /^(?:on|once|addListener|prependListener|prependOnceListener)$/;

const ERROR_LISTENER = codePattern(/(?:\bon|\bonce|Listener) \( (?:[\w$.]+ , )?["'`]error["'`]/);

export function unheardSpawnsOf(file: SourceFile): Ast.CallExpression[] {
  return nodesOf(file, "CallExpression").filter(
    (call) =>
      /spawn/i.test(calleeNameOf(call) ?? "") &&
      isExternal(call.callee, /^(?:child_process|cross-spawn)$/, /^(?:spawn)?$/) &&
      mayFailToStart(call) &&
      !mayBeHeard(call, new Set()),
  );
}

/** Node itself is always there, unless the folder to run it in is not. */
function mayFailToStart({ arguments: [program, ...rest] }: Ast.CallExpression): boolean {
  const options = rest.map(unwrap).find((each) => each.type === "ObjectExpression");
  // A shell starts, and reports a missing program by its exit code.
  const isAlwaysThere =
    (!!program && isProcessMember(program, "execPath")) ||
    (!!options && textOf(propertyOf(options, "shell")?.value ?? options) === "true");
  const folder = options && propertyOf(options, "cwd")?.value;
  return (
    !isAlwaysThere ||
    (!!folder && !(folder.type === "CallExpression" && isProcessMember(folder.callee, "cwd")))
  );
}

/** The event that `child.on(…)` listens for, where `child` is this node. */
export function listenerOn(child: Node): { call: Ast.CallExpression; event: string | undefined } | undefined {
  const { parent } = withWrappers(child);
  const call = parent.type === "MemberExpression" && LISTENS.test(keyOf(parent) ?? "") && callThrough(parent);
  return call ? { call, event: stringOf(call.arguments[0]) } : undefined;
}

const fieldsOf = memoized((file: SourceFile) =>
  nodesOf(file, "MemberExpression").filter((node) => keyOf(node)),
);

/** Follows the child wherever it goes. Once it is out of sight, someone there may listen. */
function mayBeHeard(child: Node, seen: Set<Node>): boolean {
  if (seen.has(child)) return false;
  seen.add(child);
  const node = withWrappers(child);
  const { parent } = node;
  const file = fileOf(node);
  const anyOf = (nodes: readonly Node[]): boolean => nodes.some((each) => mayBeHeard(each, seen));
  const through = (target: Node): boolean => {
    const variable = variableOf(target);
    if (variable) return isExported(variable.declarations[0] as Node) || anyOf(readsOf(variable));
    if (target.type !== "MemberExpression" || target.object.type !== "ThisExpression") return true;
    return anyOf(fieldsOf(file).filter((field) => keyOf(field) === keyOf(target) && !assignmentTo(field)));
  };
  switch (parent.type) {
    case "MemberExpression": {
      const listener = listenerOn(node);
      // `on` returns the child.
      if (listener) return (listener.event ?? "error") === "error" || anyOf([listener.call]);
      return parent.object !== node || keyOf(parent) === undefined;
    }
    case "VariableDeclarator":
      return parent.id.type === "ObjectPattern" ? false : through(parent.id);
    case "AssignmentExpression":
      return through(unwrap(parent.left)) || anyOf([parent]);
    case "LogicalExpression":
    case "ConditionalExpression":
      return anyOf([parent]);
    case "ArrowFunctionExpression":
    case "ReturnStatement": {
      const fn = enclosingFunctionOf(node);
      if (!fn || isCallbackOfPromise(fn)) return false;
      const calls = callsInProgram(fn);
      return calls.length === 0 || anyOf(calls);
    }
    case "Property":
      return [file, ...importersOf(file)].some(({ text }) => ERROR_LISTENER.test(text));
    default:
      return !/^(?:(?:Expression|If|While)Statement|(?:Unary|Binary)Expression)$/.test(parent.type);
  }
}

const isExported = (name: Node): boolean => name.parent.parent?.parent?.type === "ExportNamedDeclaration";

/** Whether a function is the one in `new Promise(…)`, whose return value is dropped. */
export const isCallbackOfPromise = ({ parent }: Node): boolean =>
  parent.type === "NewExpression" && calleeNameOf(parent) === "Promise";
