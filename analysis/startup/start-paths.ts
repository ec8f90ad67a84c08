import { note } from "../maps.ts";
import { importedFrom, isCall, type Call } from "../syntax/calls.ts";
import { calleeNameOf, keyOf, requiredModuleOf, unwrap, withWrappers } from "../syntax/expressions.ts";
import { isFunction, ownNodesOf, type FunctionNode } from "../syntax/functions.ts";
import { fileOf, nodesOf, type Node } from "../syntax/tree.ts";
import { continuesPromise, functionsOf } from "./calls.ts";
import { statementsThat } from "./order.ts";
import { mayLeadToStart } from "./quick-look.ts";
import { startKindOf, type StartKind } from "./starts.ts";

/** One way in which running some code starts a server. */
export interface StartPath {
  readonly kind: StartKind;
  /** The calls on the way, each inside what the one before it runs. The last is the start itself. */
  readonly steps: readonly Node[];
}

/** Enough to tell one start from several. Keeping every path could take exponential time. */
const MAX_PATHS = 8;
const MAX_DEPTH = 40;
const starts = note<Node, readonly StartPath[]>();

/** The starts that running a statement or an expression leads to, through functions and other files. */
export function startsIn(root: Node, depth = 0): readonly StartPath[] {
  const known = starts.on(root);
  if (known || depth > MAX_DEPTH || isFunction(root)) return known ?? [];
  // A function may call itself.
  starts.put(root, []);
  const paths = ownNodesOf(root)
    .filter(runsCode)
    .flatMap((node) => startsAt(node, depth + 1));
  return starts.put(root, paths.slice(0, MAX_PATHS));
}

/** The statements that lead to a start. */
export const STARTS = statementsThat((statement) => startsIn(statement).length > 0);

const runsCode = (node: Node): boolean => isCall(node) || node.type === "ImportExpression";

function startsAt(node: Node, depth: number): StartPath[] {
  const through = (code: Node): StartPath[] =>
    startsIn(code, depth).map(({ kind, steps }) => ({ kind, steps: [node, ...steps] }));
  const inside = (functions: readonly FunctionNode[]): StartPath[] =>
    functions.flatMap(({ body }) => (mayLeadToStart(fileOf(body)) ? through(body) : []));

  const specifier = requiredModuleOf(node);
  if (specifier !== undefined) {
    const { host, path } = fileOf(node);
    const module = mayStartThrough(node, specifier) ? host.load(specifier, path) : undefined;
    return module ? through(module.program) : [];
  }
  if (!isCall(node)) return [];
  const kind = node.type === "CallExpression" ? startKindOf(node) : undefined;
  if (kind) return [{ kind, steps: [node] }];

  const direct = mayCallStart(node) ? inside(functionsOf(node.callee)) : [];
  if (continuesPromise(node)) return [...direct, ...inside(node.arguments.flatMap(functionsOf))];
  // A callback of an unknown call may be a request handler, but no request handler connects to stdio.
  return [...direct, ...inside(awaitedCallbacksOf(node)).filter((path) => path.kind !== "connect")];
}

const STARTING_METHOD =
  /main|run|start(?!sWith)|serve|boot|launch|listen|connect|init|setup|stdio|^execute$/i;

/** Following every call would mean parsing the whole project. */
function mayCallStart(call: Call): boolean {
  const source = importedFrom(call);
  if (source !== undefined) return mayStartThrough(call, source);
  const callee = unwrap(call.callee);
  if (callee.type !== "MemberExpression" || callee.object.type === "ThisExpression") return true;
  return STARTING_METHOD.test(keyOf(callee) ?? "");
}

function mayStartThrough(node: Node, specifier: string): boolean {
  const { host, path } = fileOf(node);
  const imported = host.peek(specifier, path);
  return !!imported && mayLeadToStart(imported);
}

/** The callbacks whose failure is the call's own: the task of a tracing helper, or commander's actions. */
function awaitedCallbacksOf(call: Call): FunctionNode[] {
  // With `exitOverride`, commander rejects for `--help` too.
  if (calleeNameOf(call) === "parseAsync" && !fileOf(call).text.includes("exitOverride")) {
    return nodesOf(fileOf(call), "CallExpression")
      .filter((other) => calleeNameOf(other) === "action")
      .flatMap((action) => action.arguments.flatMap(functionsOf));
  }
  if (calleeNameOf(call) === "catch") return [];
  return isAwaited(call) ? (call.arguments as Node[]).filter(isFunction) : [];
}

/** Whether the function around an expression waits for it, or hands it to its own caller. */
export function isAwaited(node: Node): boolean {
  return /^(?:AwaitExpression|ReturnStatement|ArrowFunctionExpression)$/.test(
    withWrappers(node).parent?.type ?? "",
  );
}
