// Promises that are made once and kept, so that one failure is the answer to every later call.
import { assignedValuesOf, assignmentTo, parametersOf, readsOf, variableOf } from "../syntax/bindings.ts";
import { calleeNameOf, isNullish, keyOf, unwrap } from "../syntax/expressions.ts";
import { enclosingFunctionOf, type FunctionNode } from "../syntax/functions.ts";
import type { SourceFile } from "../source-file.ts";
import { ancestorsOf, contains, fileOf, nodesOf, textOf, type Node } from "../syntax/tree.ts";
import { entryHolderOf, holderOf, type Holder } from "./holders.ts";
import { codeRunBy, stopsProcess } from "./reach.ts";
import { mayReject } from "./rejections.ts";
import { guardedPartOf, runsOnFailure } from "./singletons.ts";

export interface CachedPromise {
  /** What keeps it: a variable, a field or a `Map`. */
  readonly target: Node;
  /** The expression that makes it. */
  readonly load: Node;
  /** The statement that empties its holder. */
  readonly reset: string;
  /** The holder's type, if it has one, allows what `reset` puts in it. */
  readonly isResetTyped: boolean;
}

/** A promise of one of these is kept so that it happens once, whatever the outcome. */
const ENDS_SOMETHING = /^(?:close|end|destroy|quit|disconnect|terminate|dispose|stop|shutdown|kill|abort)/;

export function cachedPromisesOf(file: SourceFile): CachedPromise[] {
  const assigned = nodesOf(file, "AssignmentExpression").flatMap((write) => {
    const [target, load, fn] = [unwrap(write.left), loadIn(write.right), enclosingFunctionOf(write)];
    const holder = load && fn && holderOf(target);
    if (!holder || !isFilledOnce(write, holder, fn) || !keepsRejection(load, holder)) return [];
    // A field that is filled from its method's argument belongs to an object made for one request.
    if (
      !holder.variable &&
      parametersOf(fn)
        .flatMap(readsOf)
        .some((read) => contains(load, read))
    )
      return [];
    const declarations = declarationsOf(target, holder);
    const startsNull = declarations.some((node) => /(?:=|:|\|)\s*null\b/.test(textOf(node)));
    const reset = `${textOf(target)} = ${startsNull ? "null" : "undefined"}`;
    const allowsEmpty = (node: Node): boolean =>
      !/:/.test(textOf(node)) || /\?\s*:|\|\s*(?:null|undefined)\b/.test(textOf(node));
    const isResetTyped =
      /\.[cm]?jsx?$/.test(file.path) || (declarations.length > 0 && declarations.every(allowsEmpty));
    return [{ target, load, reset, isResetTyped }];
  });
  const entries = nodesOf(file, "CallExpression").flatMap((call) => {
    const [key, value] = calleeNameOf(call) === "set" ? call.arguments : [];
    const load = value && loadIn(value);
    const holder = load && entryHolderOf(call);
    const fn = enclosingFunctionOf(call);
    if (!key || !holder || !("object" in call.callee) || key.type !== "Identifier") return [];
    const isLookedUp = holder.reads.some((read) => enclosingFunctionOf(read) === fn);
    if (!isLookedUp || !keepsRejection(load, holder)) return [];
    const target = call.callee.object;
    return [
      { target, load, reset: `${textOf(target)}.delete(${key.name})`, isResetTyped: key.end < load.start },
    ];
  });
  return [...assigned, ...entries];
}

/** The call that a value comes from, directly or through a variable of the same function. */
function loadIn(value: Node): Node | undefined {
  const variable = variableOf(unwrap(value));
  const sources = (variable ? assignedValuesOf(variable) : [value]).map(unwrap);
  const calls = sources.filter((node) => "callee" in node && !(calleeNameOf(node) === "get" && variable));
  return calls.length === 1
    ? calls.find((call) => enclosingFunctionOf(call) === enclosingFunctionOf(value))
    : undefined;
}

/** Not where something else, such as its age, also makes it be filled again. */
function isFilledOnce(write: Node, holder: Holder, fn: FunctionNode): boolean {
  if (!holder.isShared || !guardedPartOf(write, holder, fn)) return false;
  if (write.type === "AssignmentExpression" && write.operator !== "=") return true;
  return nodesOf(fileOf(fn), "IfStatement").some((guard) => {
    const test = unwrap(guard.test);
    const isNegated = test.type === "UnaryExpression" && test.operator === "!";
    const isCompared = test.type === "BinaryExpression" && isNullish(test.right);
    const tested = isNegated ? unwrap(test.argument) : isCompared ? unwrap(test.left) : test;
    return contains(fn, guard) && guard.start < write.start && holder.reads.includes(tested);
  });
}

function keepsRejection(load: Node, holder: Holder): boolean {
  if (holder.reads.some((read) => contains(load, read)) || !mayReject(load, isAwaitedLater(holder)))
    return false;
  const code = codeRunBy(load);
  const endsSomething = (node: Node): boolean =>
    node.type === "CallExpression" &&
    ENDS_SOMETHING.test(calleeNameOf(node) ?? "") &&
    ![...ancestorsOf(node)].some(runsOnFailure);
  if (code.some(stopsProcess) || code.some(endsSomething)) return false;
  const file = fileOf(load);
  const onFailure = [
    ...nodesOf(file, "TryStatement").flatMap(({ handler, finalizer }) =>
      [handler ?? [], finalizer ?? []].flat(),
    ),
    ...nodesOf(file, "CallExpression").flatMap((call) =>
      call.arguments.filter((_, index) => takesFailure(calleeNameOf(call), index)),
    ),
  ].flatMap(codeRunBy);
  const resets = holder.writes.filter((write) => !contains(assignmentTo(write) ?? write, load));
  return !resets.some((write) => onFailure.includes(write) || code.includes(write));
}

const takesFailure = (method: string | undefined, index: number): boolean =>
  method === "catch" || method === "finally" || (method === "then" && index === 1);

/** Shows that a call into a dependency gives a promise. */
function isAwaitedLater(holder: Holder): boolean {
  const [target] = holder.writes;
  const isTyped =
    !!target && declarationsOf(target, holder).some((node) => /:\s*Promise\s*</.test(textOf(node)));
  return (
    isTyped ||
    holder.reads.some(
      ({ parent }) => parent?.type === "AwaitExpression" || (!!parent && keyOf(parent) === "then"),
    )
  );
}

function declarationsOf(target: Node, { variable }: Holder): Node[] {
  const file = fileOf(target);
  if (variable) return nodesOf(file, "VariableDeclarator").filter(({ id }) => variableOf(id) === variable);
  return nodesOf(file, "PropertyDefinition").filter((field) => keyOf(field) === keyOf(target));
}
