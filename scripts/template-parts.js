// Cuts the joined runtime into statements, and works out which exports need each one.
import { parse } from "yuku";

/** A module's heading, with the comment that the module opens with. */
const HEADING = /^\/\/ ---- .*\n(?:.+\n)*/gm;

/**
 * The parts of `text`, in order. Each has its `length`, and in `neededBy` one bit for each of `exported` that
 * leads to it. A part without `neededBy` is in every file. `list` marks a list of exports.
 */
export function partsOf(fileName, text, exported) {
  const { program, references } = parse(text, { path: fileName, analyze: true });
  const statements = program.body.map((node) => ({ node, uses: new Set(), neededBy: 0 }));
  const around = ({ start }) => statements.find(({ node }) => node.start <= start && start < node.end);
  const declaring = (binding) => binding.declarations.map(around);
  for (const { node, binding } of references) {
    for (const used of binding ? declaring(binding) : []) around(node).uses.add(used);
  }

  exported.forEach((name, index) => {
    const { binding } = references.find((use) => use.name === name && listKindOf(around(use.node).node));
    const reached = new Set(declaring(binding));
    for (const statement of reached) {
      statement.neededBy |= 1 << index;
      for (const used of statement.uses) reached.add(used);
    }
  });
  return cut(text, statements);
}

function listKindOf(node) {
  if (node.type === "ExportNamedDeclaration") return node.exportKind === "type" ? "types" : "values";
  return node.expression?.left?.object?.name === "module" ? "commonjs" : undefined;
}

function cut(text, statements) {
  const parts = [];
  let heading;
  let position = 0;
  const takeUpTo = (end, part) => {
    if (end > position) parts.push(Object.assign(part, { length: end - position }));
    position = end;
  };
  const takeBlankLine = () => takeUpTo(position + (text[position] === "\n" ? 1 : 0), {});

  // The overview.
  takeUpTo(statements[0].node.start, {});
  for (const { node, neededBy } of statements) {
    const from = position;
    for (const found of text.slice(from, node.start).matchAll(HEADING)) {
      takeBlankLine();
      takeUpTo(from + found.index + found[0].length, (heading = { neededBy: 0 }));
    }
    takeBlankLine();
    takeUpTo(text.indexOf("\n", node.end) + 1, describe(node, neededBy, text));
    if (heading) heading.neededBy |= neededBy;
  }
  return parts;
}

function describe(node, neededBy, text) {
  const list = listKindOf(node);
  if (list) return { list };
  if (node.directive) return {};
  if (/Declaration$|^TSDeclareFunction$/.test(node.type)) return { neededBy };
  const code = text.slice(node.start, node.end);
  throw new Error(
    `The runtime may only declare things at its top level, and no export leads to this:\n${code}`,
  );
}
