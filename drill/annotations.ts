import type { Results } from "./cell.ts";
import { groupByLine } from "./findings.ts";
import { findingsIn, type Baseline } from "./saved-run.ts";

/** One annotation for GitHub Actions, in the form in which the CLI prints those of `check`. */
export interface Annotation {
  readonly path: string;
  readonly line: number;
  readonly column: number;
  readonly ruleId: string;
  readonly level: "error" | "warning";
  readonly message: string;
}

export function annotations({ cells, schemas, entry }: Results, baseline?: Baseline): Annotation[] {
  const at = (kind: string, { file, line } = { file: entry, line: 1 }) => {
    return { path: file, line, column: 1, ruleId: `mcp-harden drill: ${kind}` };
  };
  return [
    ...groupByLine(findingsIn(cells, baseline)).map((finding): Annotation => ({
      ...at(finding.verdict, finding.place),
      level: finding.isWarning ? "warning" : "error",
      message: `${finding.scope}: ${finding.problem} > ${finding.example}`,
    })),
    ...schemas.map(({ tool, problem }): Annotation => ({
      ...at("schema"),
      level: "error",
      message: `${tool}: ${problem}`,
    })),
  ];
}
