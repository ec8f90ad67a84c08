import { findNodeAtLocation, type Node, parseTree } from "jsonc-parser";

/** Adds an item to the list at `keys`, making the list if need be. The rest of the text stays as it is. */
export function withListItem(json: string, keys: readonly string[], item: string): string {
  const root = parseTree(json, [], { allowTrailingComma: true });
  const append = (container: Node, entry: string): string => {
    const last = container.children?.at(-1);
    const at = last ? last.offset + last.length : container.offset + 1;
    const lineBreak = last && /\r?\n[ \t]*$/.exec(json.slice(container.offset, last.offset))?.[0];
    const inserted = last
      ? `,${lineBreak ?? " "}${entry}`
      : container.type === "object"
        ? ` ${entry} `
        : entry;
    return json.slice(0, at) + inserted + json.slice(at);
  };

  const list = root && findNodeAtLocation(root, [...keys]);
  if (list) {
    const has = list.children?.some(({ offset, length }) => json.slice(offset, offset + length) === item);
    return has || list.type !== "array" ? json : append(list, item);
  }
  let value = `[${item}]`;
  for (let depth = keys.length - 1; root && depth >= 0; depth--) {
    const entry = `${JSON.stringify(keys[depth])}: ${value}`;
    const owner = findNodeAtLocation(root, keys.slice(0, depth));
    if (owner) return owner.type === "object" ? append(owner, entry) : json;
    value = `{ ${entry} }`;
  }
  return json;
}
