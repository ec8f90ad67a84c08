import type * as Ast from "yuku";
import { CHILD_KEYS } from "yuku";
import type { Range } from "../check.ts";
import { addTo, note } from "../maps.ts";
import type { SourceFile } from "../source-file.ts";

export type Node = Ast.Node;
export type NodeOf<Type extends Ast.NodeType> = Ast.NodeOfType<Type>;

interface Tree {
  readonly file: SourceFile;
  /** Every node, each before its children. */
  readonly nodes: readonly Node[];
  /** For each of them, the index of the first one after its descendants. */
  readonly ends: readonly number[];
  readonly byType: ReadonlyMap<string, Node[]>;
}

const trees = note<Node, Tree>();

/**
 * Gives each node of a new tree its parent, and makes the tree known to the functions below.
 * It keeps its own stack, because a generated `a + b + …` chain is deeper than the engine's.
 */
export function indexTree(file: SourceFile, program: Node): void {
  const nodes: Node[] = [];
  const ends: number[] = [];
  const byType = new Map<string, Node[]>();
  // A number stands for the end of that node's descendants.
  const pending: (Node | number)[] = [program];
  for (let node = pending.pop(); node !== undefined; node = pending.pop()) {
    if (typeof node === "number") {
      ends[node] = nodes.length;
      continue;
    }
    node.order = nodes.length;
    pending.push(nodes.length);
    nodes.push(node);
    ends.push(0);
    const { type } = node;
    addTo(byType, type, node);
    const keys = CHILD_KEYS[type] ?? [];
    for (let k = keys.length - 1; k >= 0; k--) {
      const value = node[keys[k] as keyof Node] as unknown as Node | (Node | null)[] | null | undefined;
      if (!value) continue;
      if (!Array.isArray(value)) adopt(value, node);
      else for (let i = value.length - 1; i >= 0; i--) adopt(value[i], node);
    }
  }
  trees.put(program, { file, nodes, ends, byType });

  function adopt(child: Node | null | undefined, parent: Node): void {
    if (!child) return;
    child.parent = parent;
    pending.push(child);
  }
}

function treeOf(node: Node): Tree {
  let root = node;
  while (root.parent) root = root.parent;
  const tree = trees.on(root);
  if (!tree) throw new Error("A node belongs to no parsed file.");
  return tree;
}

/** Visits a tree in source order, skipping the children of a node for which `visit` returns false. */
export function walk(root: Node, visit: (node: Node) => unknown): void {
  const { nodes, ends } = treeOf(root);
  const { order } = root;
  for (let at = order, end = ends[order] ?? 0; at < end;) {
    at = visit(nodes[at] as Node) === false ? (ends[at] ?? end) : at + 1;
  }
}

/** Every node of one type in a file. All checks share one walk. */
export function nodesOf<Type extends Ast.NodeType>(file: SourceFile, type: Type): readonly NodeOf<Type>[] {
  return (treeOf(file.program).byType.get(type) ?? []) as NodeOf<Type>[];
}

/** A node leads to its file, so that a node is all that crosses between files. */
export function fileOf(node: Node): SourceFile {
  return treeOf(node).file;
}

/** A node's parent, its grandparent, and so on up to the program. */
export function* ancestorsOf(node: Node): Generator<Node> {
  for (let ancestor = node.parent; ancestor; ancestor = ancestor.parent) yield ancestor;
}

export const rangeOf = ({ start, end }: Node): Range => [start, end];

export function contains(outer: Node, inner: Node): boolean {
  return outer.start <= inner.start && inner.end <= outer.end;
}

export function textOf(node: Node): string {
  return fileOf(node).text.slice(node.start, node.end);
}
