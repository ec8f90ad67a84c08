import stringWidth from "string-width";
import { addTo } from "../analysis/maps.ts";
import { relativePath } from "../project/paths.ts";
import colors from "../terminal/colors.ts";
import { printable } from "../terminal/text.ts";
import { fails, isBad, isReached, VERDICTS, type Cell, type Results } from "./cell.ts";
import { groupByLine, type Finding } from "./findings.ts";
import { compare, findingsIn, type Baseline } from "./saved-run.ts";
import { excerpt, listed, withoutCommands } from "./shown-text.ts";

const COLUMN = 10;

export function stylish({ cells, schemas }: Results, baseline?: Baseline): string {
  const rows = rowsOf(cells);
  const sections = [
    table(rows),
    ...groupByLine(findingsIn(cells, baseline)).map(findingText),
    section(
      "Schemas that hosts reject",
      schemas.map(({ tool, problem }) => printable(`${tool}: ${problem}`)),
    ),
    notReached(cells),
    baseline && comparison(cells, baseline),
    totals(rows),
  ];
  return `${withoutCommands(sections.filter(Boolean).join("\n\n"))}\n`;
}

function rowsOf(cells: readonly Cell[]): Map<string, Cell[]> {
  const rows = new Map<string, Cell[]>();
  for (const cell of cells) addTo(rows, cell.tool, cell);
  return rows;
}

function section(title: string, lines: readonly string[]): string {
  return lines.length === 0 ? "" : [colors.bold(title), ...lines.map((line) => `  ${line}`)].join("\n");
}

function table(rows: Map<string, Cell[]>): string {
  const width = Math.max(4, ...Array.from(rows.keys(), (name) => stringWidth(printable(name)))) + 2;
  const line = (name: string, texts: string[]): string =>
    (name + " ".repeat(width - stringWidth(name)) + texts.join("")).trimEnd();
  const [first = []] = rows.values();
  return [
    colors.bold(
      line(
        "tool",
        first.map(({ fault }) => fault.padEnd(COLUMN)),
      ),
    ),
    ...Array.from(rows, ([name, row]) => line(printable(name), row.map(cellText))),
  ].join("\n");
}

function cellText(cell: Cell): string {
  const { verdict } = cell;
  const text = verdict === "not_reached" ? "-" : verdict;
  const paint = fails(cell)
    ? "red"
    : isBad(verdict) || verdict === "late"
      ? "yellow"
      : text === "-"
        ? "dim"
        : "green";
  return colors[paint](text) + " ".repeat(COLUMN - text.length);
}

function findingText({ verdict, place, isWarning, problem, scope, example }: Finding): string {
  const where = place ? `${printable(relativePath(process.cwd(), place.file))}:${place.line}  ` : "";
  const label = isWarning ? colors.yellow(`${verdict} (warning)`) : colors.red(verdict);
  return `${colors.bold(where)}${label}  ${problem}\n  ${scope}\n  ${colors.dim(`> ${example}`)}`;
}

/** The tools about which the drill can say nothing, each with the reason. */
export function notReached(cells: readonly Cell[]): string {
  const reasons = new Map<string, string[]>();
  for (const [name, row] of rowsOf(cells))
    if (!row.some(isReached)) addTo(reasons, excerpt(row[0]?.text ?? ""), name);
  const lines = Array.from(reasons, ([reason, names]) => `${listed(names, Infinity)}: ${reason}`);
  return section("Not reached, and so not tested (--args and --env can help)", lines);
}

function comparison(cells: readonly Cell[], baseline: Baseline): string {
  const { cured, worse, accepted, lost } = compare(cells, baseline);
  const change = (cell: Cell): string =>
    `${printable(cell.tool)} under ${cell.fault}: ${baseline(cell) ?? "new"} → ${cell.verdict}`;
  const counts = `${cured.length} cured, ${worse.length} worse, ${accepted.length} accepted, ${lost.length} no longer reached`;
  const curedLines = cured.length > 0 ? [`cured  ${listed(cured.map(({ tool }) => tool))}`] : [];
  const changes = [
    ...worse.map((cell) => `worse  ${change(cell)}`),
    ...lost.map((cell) => `lost   ${change(cell)}`),
  ];
  return section("Against the baseline", [counts, ...curedLines, ...changes]);
}

function totals(rows: Map<string, Cell[]>): string {
  const cells = [...rows.values()].flat();
  const counts = VERDICTS.filter((verdict) => verdict !== "not_reached").flatMap((verdict) => {
    const count = cells.filter((cell) => cell.verdict === verdict && (fails(cell) || !isBad(verdict))).length;
    return count > 0 ? [`${count} ${verdict}`] : [];
  });
  const warnings = cells.filter((cell) => isBad(cell.verdict) && !fails(cell)).length;
  if (warnings > 0) counts.push(`${warnings} ${warnings === 1 ? "warning" : "warnings"}`);
  const reached = `Reached ${[...rows.values()].filter((row) => row.some(isReached)).length} of ${rows.size} tools`;
  return colors.bold(counts.length > 0 ? `${reached}: ${counts.join(", ")}.` : `${reached}.`);
}
