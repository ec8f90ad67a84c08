import { findNodeAtLocation, type Node, parseTree } from "jsonc-parser";

/** Adds a path to the `files` of a `package.json`, and leaves the rest of its text as it is. */
export function withPublishedFile(manifest: string, entry: string): string {
  const list = findNodeAtLocation(parseTree(manifest) as Node, ["files"]) as Node;
  const items = list.children ?? [];
  if (items.some(({ value }) => value === entry)) return manifest;

  const last = items.at(-1);
  const at = last ? last.offset + last.length : list.offset + 1;
  const lineBreak = last && /\r?\n[ \t]*$/.exec(manifest.slice(list.offset, last.offset))?.[0];
  const separator = last ? `,${lineBreak ?? " "}` : "";
  return manifest.slice(0, at) + separator + JSON.stringify(entry) + manifest.slice(at);
}
