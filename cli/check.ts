import { RULE_PREFIX } from "../analysis/check.ts";
import { checkProject, type CheckResult } from "../codemods/check-project.ts";
import type { CheckArguments } from "./arguments.ts";
import { github } from "./formats/github.ts";
import { json } from "./formats/json.ts";
import { type Message, RUNTIME_RULE } from "./formats/message.ts";
import { sarif } from "./formats/sarif.ts";
import { stylish } from "./formats/stylish.ts";
import { withProgress } from "./progress.ts";
import { select } from "./selection.ts";
import { noServerFound, notHardened, printProblems, RUNTIME_ADVICE } from "./wording.ts";

const FORMATTERS = { stylish, json, github, sarif };

export function runCheck(args: CheckArguments): number {
  const selection = select(args);
  const result = withProgress("Checking", (progress) => checkProject(selection, args, progress));

  process.stdout.write(FORMATTERS[args.format](messagesOf(result)));
  printProblems(result.problems);
  if (result.problems.length > 0) return 2;
  // A hook passes whatever was committed, but a check of the whole project that sees no server is set up wrongly.
  if (!result.found && args.paths.length === 0 && !args.staged) {
    console.error(noServerFound(selection, result.bundles, result.unknown));
    return 2;
  }
  if (result.unknown.length > 0) console.error(notHardened(result.unknown).join("\n"));
  return result.reports.length > 0 ? 1 : 0;
}

function messagesOf({ reports, runtimes, problems }: CheckResult): Message[] {
  return [
    ...reports.map(({ rule, ...report }): Message => ({
      ...report,
      ruleId: RULE_PREFIX + rule,
      level: "error",
    })),
    ...runtimes.map(({ path, state }): Message => ({
      path,
      line: 1,
      column: 1,
      ruleId: RUNTIME_RULE,
      level: "warning",
      message: RUNTIME_ADVICE[state],
      fixable: state !== "edited-and-outdated",
    })),
    ...problems.map((problem): Message => ({ ...problem, ruleId: null, level: "error" })),
  ];
}
