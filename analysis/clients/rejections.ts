// Whether an expression gives a promise that the outside world can make fail.
import { isGlobal, readsOf, variableOf } from "../syntax/bindings.ts";
import { callThrough, rejectionHandlerOf } from "../syntax/calls.ts";
import { calleeNameOf, unwrap } from "../syntax/expressions.ts";
import { enclosingFunctionOf, ownNodesOf, returnedBy, type FunctionNode } from "../syntax/functions.ts";
import { ancestorsOf, contains, textOf, type Node } from "../syntax/tree.ts";
import { functionOf, isExternal, isRuntimeCall } from "../values/expressions.ts";
import { CLIENT_SHAPES } from "./shapes.ts";
import { makesClient } from "./sites.ts";

const FILE_MODULES = /^(?:node:)?fs(?:\/promises)?$/;

/** `isPromise` says that it is known to be one, which a call into a dependency does not show by itself. */
export function mayReject(expression: Node, isPromise: boolean, seen = new Set<Node>()): boolean {
  const node = unwrap(expression);
  if (node.type === "NewExpression") return isGlobal(node.callee, "Promise") && usesReject(node.arguments[0]);
  // Node keeps a failed `import()` too, so loading it again would not help.
  if (node.type !== "CallExpression") return isPromise && node.type !== "ImportExpression";
  const [callee, name] = [unwrap(node.callee), calleeNameOf(node)];
  const [first] = node.arguments;
  const callRejects = (target: Node | undefined): boolean => {
    const fn = target && functionOf(target);
    return !!fn && !seen.has(fn) && rejectsInside(fn, seen.add(fn));
  };
  if (callee.type === "MemberExpression" && /^(?:then|catch|finally)$/.test(name ?? "")) {
    const handler = rejectionHandlerOf(node);
    const rejects = mayReject(callee.object, true, seen) || (name === "then" && callRejects(first));
    return rejects && (!handler || callRejects(handler));
  }
  if (callee.type === "MemberExpression" && isGlobal(callee.object, "Promise")) {
    const parts = first?.type === "ArrayExpression" ? first.elements : [first];
    return name === "reject" || (name === "all" && parts.some((part) => part && mayReject(part, true, seen)));
  }
  if ((name === "map" && isPromise) || isRuntimeCall(node, "reconnecting")) return callRejects(first);
  if (functionOf(callee)) return callRejects(callee);
  const opensClient =
    name === "connect" || CLIENT_SHAPES.some((shape) => shape.isAsync && makesClient(node, shape));
  return (
    isPromise ||
    isGlobal(callee, "fetch") ||
    isExternal(callee, /fs\/promises$/, /./) ||
    (opensClient && isFromDriver(callee))
  );
}

function isFromDriver(callee: Node): boolean {
  return (
    /reconnecting/.test(textOf(callee)) ||
    CLIENT_SHAPES.some((shape) => !shape.unwired && isExternal(callee, shape.module, /./))
  );
}

/** Only later on: what an executor rejects at once, it would reject again. */
function usesReject(executor: Node | undefined): boolean {
  const fn = executor && functionOf(executor);
  const reject = fn?.params[1];
  const variable = reject && variableOf(reject);
  return (
    !!variable &&
    readsOf(variable).some((read) => fn?.async || !callThrough(read) || enclosingFunctionOf(read) !== fn)
  );
}

function rejectsInside(fn: FunctionNode, seen: Set<Node>): boolean {
  const isHandler = fn.parent.type === "CallExpression" && rejectionHandlerOf(fn.parent) === fn;
  const fails = (node: Node): boolean =>
    (node.type === "ThrowStatement" && (fn.async || isHandler)) ||
    (node.type === "AwaitExpression" && mayReject(node.argument, true, seen));
  const isCaught = (node: Node): boolean =>
    [...ancestorsOf(node)].some(
      (outer) =>
        outer.type === "TryStatement" && outer.handler && contains(fn, outer) && contains(outer.block, node),
    );
  return (
    ownNodesOf(fn).some((node) => fails(node) && !isCaught(node)) ||
    returnedBy(fn).some((value) => mayReject(value, false, seen))
  );
}

/** Whether every call in `code` is known to change nothing outside the process, so that it may run again. */
export function onlyReads(code: readonly Node[]): boolean {
  return code.every((node) => {
    if (node.type === "TaggedTemplateExpression" || node.type === "UpdateExpression") return false;
    if (!("callee" in node)) return true;
    const callee = unwrap(node.callee);
    const fn = functionOf(callee);
    if (fn) return code.includes(fn);
    if (isGlobal(callee, "fetch")) return node.arguments.length === 1;
    return (
      isExternal(callee, FILE_MODULES, /^(?:promises\.)?(?:readFile|readdir|stat|access)$/) ||
      isExternal(callee, /^(?:node:)?(?:path|os|url)$/, /./) ||
      /^(?:JSON\.parse|Promise\.all|Object\.(?:keys|values|entries)|console\.error|Error|URL|Map|Set|String|Number)$/.test(
        textOf(callee),
      ) ||
      (callee.type === "MemberExpression" &&
        /^(?:then|json|text|toString|trim|split|map|filter)$/.test(calleeNameOf(node) ?? ""))
    );
  });
}
