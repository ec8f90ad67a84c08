import path from "node:path";
import { formattersOf } from "../project/formatter.ts";
import { shellWord } from "./wording.ts";

const COMMANDS = {
  Prettier: "npx prettier --write",
  // Biome's check of a project also wants the new import sorted, which `biome format` does not do.
  Biome: "npx @biomejs/biome check --write --linter-enabled=false",
};

/** The command that formats these files the project's way: one for each formatter in use, so nearly always one. */
export function formatCommands(files: readonly string[]): string[] {
  const folders = new Set(files.map((file) => path.dirname(file)));
  const nearest = new Map([...folders].map((folder) => [folder, formattersOf(folder)[0]?.name]));
  return Object.entries(COMMANDS).flatMap(([name, command]) => {
    const own = files.filter((file) => nearest.get(path.dirname(file)) === name);
    return own.length > 0 ? [[command, ...own.map(shellWord)].join(" ")] : [];
  });
}
