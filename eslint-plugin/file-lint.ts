import path from "node:path";
import type { TSESLint, TSESTree } from "@typescript-eslint/utils";
import type { Check, Edit, Finding } from "../analysis/check.ts";
import { checks, findingsOf, positionOf, suppressions } from "../analysis/index.ts";
import type { SourceFile, SourceText } from "../analysis/source-file.ts";
import { isBundle, isCode, isRuntimeFile } from "../project/file-kinds.ts";
import type { ProjectHost } from "../project/host.ts";
import { ParseError } from "../project/parse.ts";
import { type AvailableRuntime, availableRuntime } from "./available-runtime.ts";
import { isBuildOutput } from "./build-output.ts";
import { hostFor } from "./current-host.ts";
import { planFixes } from "./fix-plan.ts";
import { PLUGIN_NAME, type Settings, settingsOf } from "./settings.ts";

type Context = Pick<TSESLint.RuleContext<string, []>, "cwd" | "filename" | "id" | "settings">;
type Report = TSESLint.ReportDescriptor<string>;

/**
 * One pass of all the enabled rules over one file. It parses the text as the CLI does and leaves ESLint's
 * tree alone, so that findings and fixes are the same whichever parser a project has configured.
 */
export class FileLint {
  readonly #host: ProjectHost;
  readonly #source: SourceText;
  readonly #settings: Settings;
  /** What the config calls this plugin, with the slash. */
  readonly #prefix: string;
  readonly #strictness = new Map<Check, boolean>();
  #reports: { check: Check; report: Report }[] | undefined;

  constructor({ cwd, filename, id, settings }: Context, text: string) {
    // Code that is linted with no file behind it goes by a name such as "<text>".
    const file = path.resolve(cwd, path.extname(filename) ? filename : `${filename}.ts`);
    this.#host = hostFor(file);
    this.#source = { path: file, text, host: this.#host };
    this.#settings = settingsOf(settings);
    this.#prefix = id.slice(0, id.lastIndexOf("/") + 1);
  }

  enable(check: Check, strict: boolean): void {
    this.#strictness.set(check, strict);
  }

  reportsOf(wanted: Check): Report[] {
    this.#reports ??= this.#analyse();
    return this.#reports.filter(({ check }) => check === wanted).map(({ report }) => report);
  }

  #analyse(): { check: Check; report: Report }[] {
    const { path, text } = this.#source;
    if (!isCode(path) || isRuntimeFile(path)) return [];
    const enabled = checks.filter((check) => this.#strictness.has(check));
    const first = enabled.find((check) => check.mayApply(this.#source));
    if (!first || isBundle(path, text)) return [];
    try {
      const reports = this.#run(enabled.slice(enabled.indexOf(first)), this.#host.parse(this.#source));
      return reports.length > 0 && isBuildOutput(path) ? [] : reports;
    } catch (error) {
      if (!(error instanceof ParseError)) throw error;
      const loc = { line: error.line, column: error.column - 1 };
      return [{ check: first, report: { loc, messageId: "unparsed", data: { reason: error.message } } }];
    }
  }

  #run(enabled: readonly Check[], file: SourceFile): { check: Check; report: Report }[] {
    const { wrappers, runtime: mode } = this.#settings;
    const found = findingsOf(enabled, file, (check) => ({
      strict: this.#strictness.get(check) ?? false,
      wrappers,
    }));
    if (found.length === 0) return [];

    // A suppressed finding is still reported, or the linter would call its comment unused. It joins no fix.
    const isSuppressed = suppressions(withStandardComments(file, this.#prefix));
    const active = found.filter(({ check, finding }) => !isSuppressed(check.name, finding));
    const runtime = found.some(({ finding }) => namesCalledBy(finding).length > 0)
      ? availableRuntime(file, mode)
      : undefined;
    const plan = planFixes(
      file,
      active.filter(({ finding }) => !whyStranded(finding, runtime)),
      runtime,
    );

    return found.map(({ check, finding }) => {
      const { range, messageId, suggestion } = finding;
      const data = { ...finding.data, missingRuntime: whyStranded(finding, runtime) };
      const fix = plan.fixes.get(finding);
      const suggested = plan.suggestions.get(finding);
      const report: Report = {
        loc: { start: placeOf(file, range[0]), end: placeOf(file, range[1]) },
        messageId,
        data,
        fix: fix ? fixerOf(fix) : null,
        suggest:
          suggestion && suggested ? [{ messageId: suggestion.messageId, data, fix: fixerOf(suggested) }] : [],
      };
      return { check, report };
    });
  }
}

const namesCalledBy = ({ fix, suggestion }: Finding): readonly string[] => (fix ?? suggestion)?.imports ?? [];

/** The sentence to add to a finding whose edit would import what is not there. It is empty for any other. */
function whyStranded(finding: Finding, runtime: AvailableRuntime | undefined): string {
  const called = [...new Set(namesCalledBy(finding))];
  if (called.length > 0 && !runtime)
    return " The fix needs the runtime file, which is missing: run the mcp-harden migration to write it.";
  const lacking = called.filter((name) => runtime?.names?.includes(name) === false).join(" and ");
  if (!lacking) return "";
  const step = finding.fix ? "run" : "import it by hand, then run";
  return ` The fix needs ${lacking}, which the runtime file lacks: ${step} the mcp-harden migration to add it.`;
}

function fixerOf({ range, text }: Edit): TSESLint.ReportFixFunction {
  return (fixer) => fixer.replaceTextRange([...range], text);
}

function placeOf(file: SourceFile, offset: number): TSESTree.Position {
  const { line, column } = positionOf(file, offset);
  return { line, column: column - 1 };
}

/** A config may give the plugin any name, and oxlint has its own spelling of `eslint-disable`. */
function withStandardComments(file: SourceFile, prefix: string): SourceFile {
  const comments = file.comments.map((comment) => {
    const value = comment.value.replace(/^\s*oxlint-/, "eslint-");
    return { ...comment, value: prefix ? value.replaceAll(prefix, `${PLUGIN_NAME}/`) : value };
  });
  return { ...file, comments };
}
