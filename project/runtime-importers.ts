// A runtime file holds only what is imported from it, so this search misses nothing: not tests, not ignored
// files, and not files that a run was told to leave alone.
import { existsSync } from "node:fs";
import path from "node:path";
import { parse as parseJson } from "jsonc-parser";
import { runtimeUsesIn } from "../analysis/runtime-uses.ts";
import { isBundle, isRuntimeFile, RUNTIME_NAME } from "./file-kinds.ts";
import { ownSourcesAmong } from "./generated-code.ts";
import type { ProjectHost } from "./host.ts";
import { tinyglobby } from "./late-libraries.ts";
import { runtimeBehind } from "./runtime-location.ts";
import { possibleExports } from "./runtime-template.ts";

/** What one place takes from a runtime file. */
export interface Demand {
  /** Nothing where it could be any of them, as behind an unknown alias or in a build folder. */
  readonly runtime: string | undefined;
  readonly names: readonly string[];
  /** Whether it may take other names too. */
  readonly isOpen: boolean;
}

const ANYTHING: Demand = { runtime: undefined, names: [], isOpen: true };
const SEARCHED = [
  "**/*.{js,jsx,mjs,cjs,ts,tsx,mts,cts,vue,svelte,astro,mdx}",
  "**/{package,tsconfig*,deno}.json",
];
const MENTION = /\/mcp-harden(?:\.\w+)?["'`]/;

export function demandsUnder(folder: string, host: ProjectHost): Demand[] {
  const ignore = ["**/node_modules", "**/.git"];
  const files = tinyglobby().globSync(SEARCHED, {
    cwd: folder,
    dot: true,
    followSymbolicLinks: false,
    ignore,
  });
  return files.flatMap((name) => {
    try {
      return demandsOf(path.join(folder, name), folder, host);
    } catch {
      // It cannot be read or parsed, as a .vue file cannot.
      return [ANYTHING];
    } finally {
      host.release();
    }
  });
}

function demandsOf(file: string, top: string, host: ProjectHost): Demand[] {
  if (isRuntimeFile(file)) return [];
  const stored = host.read(file);
  if (!MENTION.test(stored.text) || isBundle(file, stored.text)) return [];
  if (file.endsWith(".json")) return hasAlias(stored.text) ? [ANYTHING] : [];
  if (!/\.[cm]?[jt]sx?$/.test(file) || stored.tooLarge) return [ANYTHING];

  const source = host.parse(stored);
  return runtimeUsesIn(source).map(({ specifier, names, others }) => {
    const target = runtimeBehind(source, specifier);
    const isSource = target && existsSync(path.dirname(target)) && ownSourcesAmong([target], top).length > 0;
    return {
      runtime: isSource ? target : undefined,
      names: others === "all" && target ? possibleExports(target) : names,
      isOpen: others !== undefined,
    };
  });
}

/** Under another name, the runtime's imports cannot be told from others. */
function hasAlias(config: string): boolean {
  const { imports, exports, compilerOptions } = parseJson(config) ?? {};
  return JSON.stringify([imports, exports, compilerOptions?.paths]).includes(RUNTIME_NAME);
}
