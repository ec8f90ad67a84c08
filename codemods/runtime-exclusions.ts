// The lines of config that keep a project's tools off the runtime file, where its header cannot.
import { existsSync } from "node:fs";
import path from "node:path";
import { file as findUp } from "empathic/find";
import { formattersOf } from "../project/formatter.ts";
import { ignoreRules, isIgnored } from "../project/ignore-rules.ts";
import { packageOf, readManifest } from "../project/manifest.ts";
import { repositoryTop } from "../project/repository.ts";
import { readIfPresent } from "../project/source-text.ts";
import { withLineEndingsOf } from "./changes.ts";
import { withListItem } from "./json-list.ts";

export interface Exclusion {
  readonly purpose: "prettier" | "biome" | "generated";
  /** The config file, which may not exist yet. */
  readonly file: string;
  readonly edit: (text: string) => string;
}

const BIOME = "@biomejs/biome";
const BIOME_CONFIGS = ["biome.json", "biome.jsonc", ".biome.json", ".biome.jsonc"];

export function exclusionsOf(runtime: string): Exclusion[] {
  return [...fromPrettier(runtime), ...fromBiome(runtime), ...fromDiffs(runtime)];
}

/** Prettier has no comment that covers a whole file, and a reformatted runtime would count as edited. */
function fromPrettier(runtime: string): Exclusion[] {
  const formatters = formattersOf(path.dirname(runtime));
  const hasBiome = formatters.some(({ name }) => name === "Biome");
  // oxfmt reads Prettier's file too. Beside Biome, either is in charge only if a script runs it on code.
  const readers = formatters.filter(
    ({ name, scripts }) => name !== "Biome" && !(hasBiome && scripts.every(isForOtherFiles)),
  );
  return readers.map(({ folder }) => ({
    purpose: "prettier",
    file: path.join(folder, ".prettierignore"),
    edit: (text) =>
      isIgnored([ignoreRules(folder, text)], runtime, false) ? text : withLine(text, path.basename(runtime)),
  }));
}

/** As in `prettier --check "*.md"`. */
const isForOtherFiles = (script: string): boolean =>
  /\*\.[{\w]/.test(script) && !/[.{,][cm]?[jt]s\b/.test(script);

/**
 * Biome 1 has no comment that covers a whole file. Biome 2 has, but formats the file all the same up to 2.3,
 * and in 2.4 wants its last line break gone.
 */
function fromBiome(runtime: string): Exclusion[] {
  const name = path.basename(runtime);
  const folders = formattersOf(path.dirname(runtime)).flatMap((each) =>
    each.name === "Biome" ? each.folder : [],
  );
  const configs = folders.flatMap(
    (folder) => BIOME_CONFIGS.map((each) => path.join(folder, each)).find(existsSync) ?? [],
  );
  const [major = 2, minor = 0] = folders.map(biomeVersionIn).find(Boolean) ?? [];
  if (major > 2 || (major === 2 && minor >= 6)) return [];

  const [keys, item] =
    major < 2
      ? [["files", "ignore"], `"${name}"`]
      : [["overrides"], `{ "includes": ["**/${name}"], "formatter": { "enabled": false } }`];
  // Without a config, Biome runs with its defaults: tabs, and 80 columns.
  const fresh =
    major < 2 ? `{\n\t"files": { "ignore": [${item}] }\n}\n` : `{\n\t"overrides": [\n\t\t${item}\n\t]\n}\n`;
  const files =
    configs.length > 0 ? configs : folders.slice(-1).map((folder) => path.join(folder, "biome.json"));
  return files.map((file) => ({
    purpose: "biome",
    file,
    edit: (text) =>
      text.trim() === "" ? fresh : text.includes(`${name}"`) ? text : withListItem(text, keys, item),
  }));
}

/** The version that is installed, or else the lowest that the project allows, or else that of its config's schema. */
function biomeVersionIn(folder: string): number[] | undefined {
  const installed = findUp(`node_modules/${BIOME}/package.json`, { cwd: folder });
  const { dependencies, devDependencies } = packageOf(folder).manifest;
  const config = BIOME_CONFIGS.map((name) => readIfPresent(path.join(folder, name))?.text).find(Boolean);
  const versions = [
    installed && (readManifest(installed) as { version?: string }).version,
    devDependencies?.[BIOME] ?? dependencies?.[BIOME],
    config && /schemas\/([\d.]+)/.exec(config)?.[1],
  ];
  return versions.map((version) => version?.match(/\d+/g)?.map(Number)).find(Boolean);
}

/** GitHub folds such a file in a pull request, and leaves it out of the repository's languages. */
function fromDiffs(runtime: string): Exclusion[] {
  const top = repositoryTop(path.dirname(runtime));
  const name = path.basename(runtime);
  const isMarked = (line: string): boolean =>
    line.trim().split(/\s/)[0] === name && line.includes("linguist-generated");
  const edit = (text: string): string =>
    text.split("\n").some(isMarked) ? text : withLine(text, `${name} linguist-generated=true`);
  return top ? [{ purpose: "generated", file: path.join(top, ".gitattributes"), edit }] : [];
}

function withLine(text: string, line: string): string {
  const separator = text === "" || text.endsWith("\n") ? "" : "\n";
  return text + withLineEndingsOf(text, `${separator}${line}\n`);
}
