import type { TSESTree } from "@typescript-eslint/types";
import { addTo } from "../maps.ts";
import type { SourceFile } from "../source-file.ts";

export type Node = TSESTree.Node;
export type NodeType = `${Node["type"]}`;
export type NodeOf<Type extends NodeType> = Node extends infer Each
  ? Each extends { type: infer Own extends string }
    ? `${Own}` extends Type
      ? Each
      : never
    : never
  : never;

const isNode = (value: unknown): value is Node => typeof (value as Node | null)?.type === "string";

/**
 * Visits a tree in source order, skipping the children of a node for which `visit` returns false.
 * It keeps its own stack, because a generated `a + b + …` chain is deeper than the engine's.
 */
export function walk(root: Node, visit: (node: Node, parent: Node | undefined) => unknown): void {
  const nodes = [root];
  const parents: (Node | undefined)[] = [undefined];
  const children: Node[] = [];
  for (let node = nodes.pop(); node; node = nodes.pop()) {
    if (visit(node, parents.pop()) === false) continue;
    for (const key in node) {
      const value: unknown = node[key as keyof Node];
      if (typeof value !== "object" || key === "parent" || key === "range") continue;
      if (!Array.isArray(value)) {
        if (isNode(value)) children.push(value);
      } else {
        for (const item of value) if (isNode(item)) children.push(item);
      }
    }
    for (let child = children.pop(); child; child = children.pop()) {
      nodes.push(child);
      parents.push(node);
    }
  }
}

const trees = new WeakMap<Node, { file: SourceFile; byType: Map<string, Node[]> }>();

/**
 * Makes a new tree known to `nodesOf` and `fileOf`. The parser completes each node in `finish`, to save a walk.
 */
export function indexTree(
  file: SourceFile,
  program: Node,
  finish: (node: Node, parent: Node | undefined) => void,
): void {
  const byType = new Map<string, Node[]>();
  walk(program, (node, parent) => {
    finish(node, parent);
    addTo(byType, node.type, node);
  });
  trees.set(program, { file, byType });
}

/** Every node of one type in a file. All checks share one walk. */
export function nodesOf<Type extends NodeType>(file: SourceFile, type: Type): readonly NodeOf<Type>[] {
  return (trees.get(file.program)?.byType.get(type) ?? []) as NodeOf<Type>[];
}

/** A node leads to its file, so that a node is all that crosses between files. */
export function fileOf(node: Node): SourceFile {
  let root = node;
  while (root.parent) root = root.parent;
  const tree = trees.get(root);
  if (!tree) throw new Error("A node belongs to no parsed file.");
  return tree.file;
}

/** A node's parent, its grandparent, and so on up to the program. */
export function* ancestorsOf(node: Node): Generator<Node> {
  for (let ancestor = node.parent; ancestor; ancestor = ancestor.parent) yield ancestor;
}

export function contains(outer: Node, inner: Node): boolean {
  return outer.range[0] <= inner.range[0] && inner.range[1] <= outer.range[1];
}

export function textOf(node: Node): string {
  return fileOf(node).text.slice(node.range[0], node.range[1]);
}
