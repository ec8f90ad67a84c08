import { positionOf } from "../analysis/index.ts";
import type { SourceFile } from "../analysis/source-file.ts";
import { exportsOf, runtimeState } from "../project/runtime-file.ts";
import { runtimeImportsOf } from "../project/runtime-location.ts";
import { possibleExports } from "../project/runtime-template.ts";
import type { Store } from "../project/source-text.ts";
import type { Report } from "./findings.ts";

/** Reports each import of a name that the runtime has, and that the project's copy was written without. */
export function lackingExports(file: SourceFile, store: Store): Report[] {
  return runtimeImportsOf(file).flatMap(({ path, names, node }) => {
    if (!store.has(path)) return [];
    const { text } = store.read(path);
    const present = exportsOf(path, text);
    const lacking = [...new Set(names)].filter(
      (name) => !present.includes(name) && possibleExports(path).includes(name),
    );
    const state = lacking.length > 0 && runtimeState(path, text);
    if (!state || state === "foreign") return [];

    const isEdited = state.startsWith("edited");
    const remedy = isEdited
      ? "That file was edited, so it is not overwritten: delete it, run `mcp-harden`, and make your edits again."
      : `Run \`mcp-harden\` to add ${lacking.length > 1 ? "them" : "it"}.`;
    const end = positionOf(file, node.end);
    return {
      path: file.path,
      ...positionOf(file, node.start),
      endLine: end.line,
      endColumn: end.column,
      rule: "runtime-file",
      messageId: "lacking",
      message: `The runtime file does not export ${lacking.join(", ")} yet, so this import fails. ${remedy}`,
      fixable: !isEdited,
    };
  });
}
