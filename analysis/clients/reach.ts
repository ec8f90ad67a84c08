// What a piece of code may go on to do.
import { calleeNameOf } from "../syntax/expressions.ts";
import { fileOf, walk, type Node } from "../syntax/tree.ts";
import { functionOf } from "../values/expressions.ts";

/** The nodes of `root`, and of the project's functions that it names, such as in `setTimeout(connect)`. */
export function codeRunBy(root: Node): Node[] {
  const nodes: Node[] = [];
  const roots = new Set([root]);
  for (const each of roots) {
    walk(each, (node) => {
      nodes.push(node);
      const named: Node[] = node.type === "CallExpression" ? [node.callee, ...node.arguments] : [];
      if (node === root) named.push(node);
      for (const fn of named.map(functionOf)) if (fn && fileOf(fn) === fileOf(root)) roots.add(fn);
    });
  }
  return nodes;
}

export function stopsProcess(node: Node): boolean {
  return node.type === "CallExpression" && /^(?:exit|fatal)$/.test(calleeNameOf(node) ?? "");
}
