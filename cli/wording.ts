import type { UnknownServer } from "../codemods/unknown-servers.ts";
import type { Selection } from "../project/find-files.ts";
import type { Problem } from "../project/problem.ts";
import { relativePath } from "../project/paths.ts";
import { printable } from "../terminal/text.ts";

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}

/** It may open a line or follow a command, so it never reads as a CI runner's `::` command or as an option. */
export function shownPath(file: string): string {
  return printable(relativePath(process.cwd(), file) || ".").replace(/^(?=-|\s*::)/, "./");
}

export function shownPlace({ path, line }: { readonly path: string; readonly line: number }): string {
  return `${shownPath(path)}:${line}`;
}

/** A path as one word of a shell command. */
export function shellWord(file: string): string {
  const shown = shownPath(file);
  if (/^[\w./@+-]+$/.test(shown)) return shown;
  // Windows' command prompt knows double quotes only, but inside those a POSIX shell expands `$`.
  return /["$`\\!]/.test(shown) ? `'${shown.replaceAll("'", "'\\''")}'` : `"${shown}"`;
}

/** Without colour: stderr may go to a file while stdout is a terminal. */
export function printProblems(problems: readonly Problem[]): void {
  for (const { path, line, column, message } of problems) {
    console.error(`${shownPath(path)}:${line}:${column}  error  ${printable(message)}`);
  }
}

export function noServerFound(
  { files, built, examples }: Selection,
  bundles: readonly string[],
  unknown: readonly UnknownServer[],
): string {
  if (unknown.length > 0) return notHardened(unknown).join("\n");
  const [skipped] = [...examples, ...built, ...bundles];
  const hint = skipped
    ? `Examples, build output and bundles were skipped. To take one all the same, name it: ${shellWord(skipped)}`
    : "Run this in the server's folder, or name its files. Tests and whatever .gitignore lists are skipped.";
  return `No MCP server found in ${count(files.length, "JavaScript or TypeScript file")}.\n${hint}`;
}

/** The migration and `check` say this in the same words. */
export function notHardened(unknown: readonly UnknownServer[]): string[] {
  if (unknown.length === 0) return [];
  const rows = unknown.map((server) => {
    const what = server.framework
      ? `uses ${printable(server.framework)}, which mcp-harden does not support`
      : "answers tools/call itself, without an SDK";
    return `  ${shownPlace(server)}  This server ${what}.`;
  });
  return [
    "Not hardened:",
    ...rows,
    "  mcp-harden cannot find such a server's tool handlers, so it neither wraps nor checks them.",
    "  To give one a deadline, a truthful reply and a log line, wrap it by hand: harden(name, handler).",
  ];
}

export const RUNTIME_ADVICE = {
  outdated:
    "This runtime file is out of date, and lacks the fixes made since. Run `mcp-harden` to upgrade it.",
  "edited-and-outdated":
    "This runtime file is out of date, and was edited, so it is not overwritten. To upgrade it, delete it, run `mcp-harden`, and make your edits again.",
  missing:
    "The runtime file that this imports is missing, so the server cannot start. Run `mcp-harden` to write it, and add it to git.",
};
