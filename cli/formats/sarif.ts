import manifest from "../../package.json" with { type: "json" };
import { RULE_PREFIX } from "../../analysis/check.ts";
import { checks } from "../../analysis/index.ts";
import { relativePath } from "../../project/paths.ts";
import { repositoryTop } from "../../project/repository.ts";
import { safeJson } from "../../terminal/text.ts";
import { type Message, RUNTIME_RULE } from "./message.ts";

/** SARIF 2.1.0, for code scanning. Paths start at the top of the repository. */
export function sarif(messages: readonly Message[]): string {
  const top = repositoryTop(process.cwd()) ?? process.cwd();
  const rules = [
    ...checks.map(({ name, description }) => ({
      id: RULE_PREFIX + name,
      shortDescription: { text: description },
    })),
    { id: RUNTIME_RULE, shortDescription: { text: "Keep the runtime file present and up to date" } },
  ];
  const findings = messages.filter(({ ruleId }) => ruleId !== null);
  const failures = messages.filter(({ ruleId }) => ruleId === null);
  const run = {
    tool: { driver: { name: manifest.name, version: manifest.version, rules } },
    invocations: [
      {
        executionSuccessful: failures.length === 0,
        toolExecutionNotifications: failures.map((failure) => located(failure, top)),
      },
    ],
    columnKind: "utf16CodeUnits",
    results: findings.map((finding) => ({ ruleId: finding.ruleId, ...located(finding, top) })),
  };
  const log = { $schema: "https://json.schemastore.org/sarif-2.1.0.json", version: "2.1.0", runs: [run] };
  return `${safeJson(log)}\n`;
}

function located({ path, line, column, endLine, endColumn, level, message }: Message, top: string): object {
  const uri = relativePath(top, path).split("/").map(encodeURIComponent).join("/");
  const region = { startLine: line, startColumn: column, endLine, endColumn };
  return {
    level,
    // A viewer would take `[text](target)` in a quoted piece of source for a link.
    message: { text: message.replace(/\[([^[\]]*)\](?=\()/g, "\\[$1\\]") },
    locations: [{ physicalLocation: { artifactLocation: { uri }, region } }],
  };
}
