// An independent judge of a migration. It shares no code with the product: jscodeshift and recast parse
// both texts with Babel, and with the known edits taken back, the two trees must be the same.
import assert from "node:assert/strict";
import jscodeshift from "jscodeshift";
import { knownEdits } from "./oracle-edits.js";

const LAYOUT_KEYS = /^(?:loc|start|end|range|tokens|original|errors|extra|comments|\w+Comments)$/;
const RUNTIME_FILE = /(?:^|\/)mcp-harden\.\w+$/;
const SETTINGS_FILE = /(?:^|\/)(?:package\.json|\.prettierignore)$/;

/** Takes two maps from file name to text: a project before and after a migration. */
export function expectOnlyKnownEdits(before, after) {
  for (const name of new Set([...Object.keys(before), ...Object.keys(after)])) {
    if (before[name] === after[name] || RUNTIME_FILE.test(name) || SETTINGS_FILE.test(name)) continue;
    assert.ok(name in before && name in after, `${name} was added or removed`);
    const change = unknownChange(name, before[name], after[name]);
    assert.ok(change === undefined, `${name}: ${change}`);
  }
}

/** Describes the first change between two texts that no fix is meant to make, if there is one. */
export function unknownChange(name, before, after) {
  for (const [trait, of] of Object.entries(TRAITS)) {
    if (of(before) !== of(after)) return `its ${trait} changed`;
  }
  const [old, migrated] = [before, after].map((text) => parse(name, text));
  if (commentsOf(old).join("\n") !== commentsOf(migrated).join("\n")) return "its comments changed";

  const edits = knownEdits(migrated.program, (a, b) => !differ(a, b), old.program);
  /** The innermost node of `b` that does not match `a`. */
  function differ(a, b, at) {
    if (Array.isArray(a) && Array.isArray(b)) return differInList(a, b, at);
    if (!isObject(a) || !isObject(b)) return (a ?? false) === (b ?? false) ? undefined : (at ?? b ?? a);
    const found = differInFields(a, b, b.type ? b : at);
    return found && edits.undo(b, a).some((undone) => !differ(a, undone, b)) ? undefined : found;
  }
  function differInFields(a, b, at) {
    if (a.type !== b.type || literalText(a) !== literalText(b)) return at;
    for (const key of new Set([...Object.keys(a), ...Object.keys(b)])) {
      const found = !LAYOUT_KEYS.test(key) && differ(a[key], b[key], at);
      if (found) return found;
    }
    return undefined;
  }
  function differInList(a, b, at) {
    let next = 0;
    for (const node of edits.inlined(b)) {
      const found = next < a.length ? differ(a[next], node, at) : node;
      if (!found) next++;
      else if (!edits.isInserted(node)) return found;
    }
    return next < a.length ? at : undefined;
  }

  const found = differ(old.program, migrated.program);
  return found && `line ${found.loc?.start.line} changed: ${jscodeshift(found).toSource().slice(0, 200)}`;
}

const TRAITS = {
  BOM: (text) => text.startsWith("\uFEFF"),
  "line ending": (text) => `${/\r\n/.test(text)} ${/(?<!\r)\n/.test(text) && /\r\n/.test(text)}`,
  "final newline": (text) => text.endsWith("\n"),
};

const isObject = (value) => typeof value === "object" && value !== null;
const literalText = (node) => node.extra?.raw;

function parse(name, text) {
  const parser = /\.[cm]?ts$/.test(name) ? "ts" : "tsx";
  return jscodeshift
    .withParser(parser)(text.replace(/^\uFEFF/, ""))
    .get().node;
}

function commentsOf(file) {
  return file.tokens
    .filter(({ type }) => /^Comment/.test(type))
    .map(({ value }) => value)
    .filter((text) => !text.startsWith(" npx and bin links start"));
}
