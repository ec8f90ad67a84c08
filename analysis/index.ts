import type { Check, CheckOptions, Finding } from "./check.ts";
import type { SourceFile } from "./source-file.ts";
import { requiredModuleOf } from "./syntax/expressions.ts";
import { nodesOf } from "./syntax/tree.ts";

export { checks } from "./checks/index.ts";
export { applyEdits, editsFor, missingImports } from "./edits/fixes.ts";
export { runtimeImportOf } from "./edits/runtime-import.ts";
export { suppressions } from "./suppressions.ts";
export { positionOf } from "./syntax/positions.ts";

export interface RuleFinding {
  readonly check: Check;
  readonly finding: Finding;
}

/** What some checks find in a file, in source order, with no regard to `eslint-disable` comments. */
export function findingsOf(
  enabled: readonly Check[],
  file: SourceFile,
  optionsOf: (check: Check) => CheckOptions,
): RuleFinding[] {
  return enabled
    .flatMap((check) =>
      check.mayApply(file) ? check.run(file, optionsOf(check)).map((finding) => ({ check, finding })) : [],
    )
    .sort((a, b) => a.finding.range[0] - b.finding.range[0]);
}

export function messageOf(check: Check, { messageId, data = {} }: Finding): string {
  return (check.messages[messageId] ?? messageId).replace(/\{\{(\w+)\}\}/g, (all, name) => data[name] ?? all);
}

/** What a file's own syntax says about its module system, if anything. */
export function isCommonJs(file: SourceFile): boolean | undefined {
  if (file.program.body.some(({ type }) => type.startsWith("Import") || type.startsWith("Export")))
    return false;
  const requires = nodesOf(file, "CallExpression").some((call) => requiredModuleOf(call) !== undefined);
  return requires || /\bmodule\.exports\b|^exports\./m.test(file.text) || undefined;
}
