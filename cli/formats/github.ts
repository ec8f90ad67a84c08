import { repositoryTop } from "../../project/repository.ts";
import { relativePath } from "../../project/paths.ts";
import { printable } from "../../terminal/text.ts";
import type { Message } from "./message.ts";

/** Workflow commands, which GitHub Actions shows on the lines of a pull request. */
export function github(messages: readonly Message[]): string {
  // GitHub looks for the file from the top of the repository, whichever folder the step runs in.
  const top = repositoryTop(process.cwd()) ?? process.cwd();
  return messages
    .map(({ path, line, column, endLine = line, endColumn, ruleId, level, message }) => {
      const columns = endLine === line ? { col: column, endColumn: endColumn ?? column } : {};
      const properties = {
        file: relativePath(top, path),
        line,
        endLine,
        ...columns,
        title: ruleId ?? "mcp-harden",
      };
      const list = Object.entries(properties).map(
        ([key, value]) => `${key}=${printable(escape(String(value), /[%\r\n:,]/g))}`,
      );
      return `::${level} ${list.join(",")}::${escape(printable(message), /%/g)}\n`;
    })
    .join("");
}

function escape(text: string, special: RegExp): string {
  return text.replace(special, (character) => encodeURIComponent(character));
}
