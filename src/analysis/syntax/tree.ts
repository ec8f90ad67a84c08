import type { TSESTree } from "@typescript-eslint/types";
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
      } else if (key !== "tokens" && key !== "comments") {
        for (const item of value) if (isNode(item)) children.push(item);
      }
    }
    for (let child = children.pop(); child; child = children.pop()) {
      nodes.push(child);
      parents.push(node);
    }
  }
}

/** Remembers a result for as long as its key lives. */
export function memoized<Key extends object, Result>(compute: (key: Key) => Result): (key: Key) => Result {
  const results = new WeakMap<Key, Result>();
  return (key) => {
    if (!results.has(key)) results.set(key, compute(key));
    return results.get(key) as Result;
  };
}

/** Appends to the list under a key. */
export function addTo<Key, Item>(lists: Map<Key, Item[]>, key: Key, item: Item): void {
  const list = lists.get(key);
  if (list) list.push(item);
  else lists.set(key, [item]);
}

const indexes = new WeakMap<Node, Map<string, Node[]>>();

/** Sorts a tree's nodes by type. A parser whose nodes need finishing does that in `finish`, to save a walk. */
export function indexTree(
  program: Node,
  finish?: (node: Node, parent: Node | undefined) => void,
): Map<string, Node[]> {
  const index = new Map<string, Node[]>();
  walk(program, (node, parent) => {
    finish?.(node, parent);
    addTo(index, node.type, node);
  });
  indexes.set(program, index);
  return index;
}

/** Every node of one type in a file. All checks share one walk. */
export function nodesOf<Type extends NodeType>(file: SourceFile, type: Type): readonly NodeOf<Type>[] {
  return ((indexes.get(file.program) ?? indexTree(file.program)).get(type) ?? []) as NodeOf<Type>[];
}

/** A node's parent, its grandparent, and so on up to the program. */
export function* ancestorsOf(node: Node): Generator<Node> {
  for (let ancestor = node.parent; ancestor; ancestor = ancestor.parent) yield ancestor;
}

export function contains(outer: Node, inner: Node): boolean {
  return outer.range[0] <= inner.range[0] && inner.range[1] <= outer.range[1];
}

const files = new WeakMap<Node, SourceFile>();

/** Lets `fileOf` find the file from any of its nodes, so that a node is all that crosses between files. */
export function adopt(file: SourceFile): SourceFile {
  files.set(file.program, file);
  return file;
}

export function fileOf(node: Node): SourceFile {
  let root = node;
  while (root.parent) root = root.parent;
  const file = files.get(root);
  if (!file) throw new Error("A node was analysed before its file was adopted.");
  return file;
}

export function textOf(node: Node): string {
  return fileOf(node).text.slice(node.range[0], node.range[1]);
}
