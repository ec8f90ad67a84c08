import { readdirSync } from "node:fs";
import { dependsOn, packageOf } from "./manifest.ts";
import { foldersBetween } from "./paths.ts";
import { projectTop } from "./repository.ts";

export interface Formatter {
  readonly name: "Prettier" | "Biome" | "oxfmt";
  readonly package: string;
  /** The program's name in that package's `bin`. */
  readonly command: string;
  /** Arguments that rewrite the files named after them. A later list is for files that an earlier one changed. */
  readonly modes: readonly (readonly string[])[];
  /** The comment that has it leave the next statement as it is. */
  readonly ignore: string;
  /** The folder that it is set up in, and so is run from. */
  readonly folder: string;
  /** Whether that folder has settings for it, and does not merely depend on it. */
  readonly configured: boolean;
  /** The scripts in that folder's `package.json` that run it. */
  readonly scripts: readonly string[];
}

const FORMATTERS = [
  {
    name: "Prettier",
    package: "prettier",
    command: "prettier",
    settings: /^\.prettier(?:rc|ignore)|^prettier\.config\./,
    modes: [["--write"]],
    ignore: "// prettier-ignore",
  },
  {
    name: "Biome",
    package: "@biomejs/biome",
    command: "biome",
    settings: /^\.?biome\.jsonc?$/,
    // `biome check` also wants the new import in its sorted place. A project may run `biome format` alone.
    modes: [
      ["check", "--write", "--linter-enabled=false", "--no-errors-on-unmatched"],
      ["format", "--write", "--no-errors-on-unmatched"],
    ],
    ignore: "// biome-ignore format: keeps the next comment above the code that it covers",
  },
  {
    name: "oxfmt",
    package: "oxfmt",
    command: "oxfmt",
    settings: /^\.oxfmtrc\.jsonc?$|^oxfmt\.config\./,
    modes: [["--write", "--no-error-on-unmatched-pattern"]],
    ignore: "// prettier-ignore",
  },
] as const;

/** The formatters that are set up for a folder, the nearest first. */
export function formattersOf(folder: string): Formatter[] {
  return foldersBetween(projectTop(folder), folder).reverse().flatMap(formattersIn);
}

function formattersIn(folder: string): Formatter[] {
  const names = readdirSync(folder);
  const manifest = names.includes("package.json") ? packageOf(folder).manifest : {};
  return FORMATTERS.flatMap(({ settings, ...formatter }) => {
    const configured = names.some((name) => settings.test(name)) || formatter.command in manifest;
    if (!configured && !dependsOn(manifest, formatter.package)) return [];
    const call = new RegExp(`(?:^|[\\s/])${formatter.command} .*`);
    const scripts = Object.values(manifest.scripts ?? {}).flatMap((script) => call.exec(script) ?? []);
    return [{ ...formatter, folder, configured, scripts }];
  });
}
