// The JSON of `--format json`, `--save` and `--baseline`.
import { relativePath } from "../project/paths.ts";
import { Refusal } from "../project/refusal.ts";
import { safeJson } from "../terminal/text.ts";
import { fails, isBad, VERDICTS, type Cell, type Results, type Verdict } from "./cell.ts";
import { isSchema } from "./schemas.ts";

/** The verdict that a saved run gave to the same tool and fault. */
export type Baseline = (cell: Cell) => Verdict | undefined;

export function toJson({ cells, schemas }: Results): string {
  const plain = cells.map(({ tool, fault, verdict, place }) => {
    return {
      tool,
      fault,
      verdict,
      file: place ? relativePath(process.cwd(), place.file) : null,
      line: place?.line ?? null,
    };
  });
  // GitHub's runner would take `##[` in a tool's name for a command.
  return `${safeJson({ cells: plain, schemas }).replaceAll("##[", "##\\u005b")}\n`;
}

export function toBaseline(saved: unknown, file: string): Baseline {
  const cells = isSchema(saved) ? saved.cells : undefined;
  const isCell = (cell: unknown): cell is Cell =>
    isSchema(cell) && VERDICTS.includes(cell.verdict as Verdict);
  if (!Array.isArray(cells) || !cells.every(isCell)) throw new Refusal(`${file} was not written by --save.`);
  const verdicts = new Map(cells.map(({ tool, fault, verdict }) => [`${fault} ${tool}`, verdict]));
  return ({ tool, fault }) => verdicts.get(`${fault} ${tool}`);
}

/** The cells to show as findings: a baseline accepts the very verdict that it holds, and no other. */
export function findingsIn(cells: readonly Cell[], baseline?: Baseline): Cell[] {
  return cells.filter((cell) => isBad(cell.verdict) && baseline?.(cell) !== cell.verdict);
}

export function compare(
  cells: readonly Cell[],
  baseline: Baseline,
): Record<"cured" | "worse" | "accepted" | "lost", Cell[]> {
  const failed = (cell: Cell): boolean =>
    fails({ fault: cell.fault, verdict: baseline(cell) ?? "not_reached" });
  const wasReached = (cell: Cell): boolean => (baseline(cell) ?? "not_reached") !== "not_reached";
  return {
    cured: cells.filter((cell) => failed(cell) && !fails(cell) && cell.verdict !== "not_reached"),
    worse: findingsIn(cells, baseline).filter(fails),
    accepted: cells.filter((cell) => fails(cell) && baseline(cell) === cell.verdict),
    lost: cells.filter((cell) => cell.verdict === "not_reached" && wasReached(cell)),
  };
}
