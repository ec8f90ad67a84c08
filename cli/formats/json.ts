import { safeJson } from "../../terminal/text.ts";
import { byFile, type Message } from "./message.ts";

/** The shape of `eslint --format json`, for the files that have a message. */
export function json(messages: readonly Message[]): string {
  const results = byFile(messages).map(([filePath, own]) => {
    const errors = own.filter(({ level }) => level === "error");
    const warnings = own.filter(({ level }) => level === "warning");
    return {
      filePath,
      messages: own.map(({ ruleId, level, message, line, column, messageId, endLine, endColumn }) => ({
        ruleId,
        fatal: ruleId === null || undefined,
        severity: level === "error" ? 2 : 1,
        message,
        line,
        column,
        messageId,
        endLine,
        endColumn,
      })),
      suppressedMessages: [],
      errorCount: errors.length,
      fatalErrorCount: errors.filter(({ ruleId }) => ruleId === null).length,
      warningCount: warnings.length,
      fixableErrorCount: errors.filter(({ fixable }) => fixable).length,
      fixableWarningCount: warnings.filter(({ fixable }) => fixable).length,
      usedDeprecatedRules: [],
    };
  });
  return `${safeJson(results, 0)}\n`;
}
