import { existsSync } from "node:fs";
import path from "node:path";
import { isTypeScript, type SourceFile } from "../analysis/source-file.ts";
import type { Layout } from "./layout.ts";
import { dependsOn, type Manifest } from "./manifest.ts";
import { relativeImports } from "./relative-imports.ts";
import { allowsTsImports } from "./tsconfigs.ts";

/** How an import names a TypeScript file: as it is, as the compiler will write it, or with no extension. */
export type ImportExtension = "source" | "output" | "none";

/** Frameworks that build with webpack, which does not look for `x.ts` behind `x.js`. */
const WEBPACK_USERS = ["next", "xmcp", "webpack"];

/** The spelling that resolves from a TypeScript file, both for the compiler and when it runs. */
export function importExtension(file: SourceFile, layout: Layout): ImportExtension {
  const shown = relativeImports(file).map(spellingOf).find(Boolean);
  if (shown) return shown;

  const { manifest } = layout.packageOf(path.dirname(file.path));
  const compilations = layout.compilationsOf(file.path);
  const options = compilations.map((compilation) => compilation.options);
  if (
    compilations.length > 0
      ? compilations.every(allowsTsImports)
      : !runsScript(manifest, /\b(?:tsc|ts-node)\b/)
  )
    return "source";
  if (stripsTypes(manifest) && options.every((each) => each.noEmit)) return "source";
  if (WEBPACK_USERS.some((name) => dependsOn(manifest, name))) return "none";

  const isModule =
    manifest.type === "module" ||
    file.path.endsWith(".mts") ||
    options.some((each) => /^(?:es|preserve)/i.test(each.module ?? "") && !each.noEmit);
  // In CommonJS, ts-node and ts-jest find `x.ts` behind `x` but not behind `x.js`.
  return isModule ? "output" : "none";
}

function spellingOf(target: string): ImportExtension | undefined {
  if (isTypeScript(target)) return "source";
  if (/\.[cm]?js$/.test(target)) return existsSync(target.replace(/js$/, "ts")) ? "output" : undefined;
  return [".ts", ".tsx", "/index.ts"].some((ending) => existsSync(target + ending)) ? "none" : undefined;
}

/** Node runs the TypeScript itself, and then takes every import literally. */
function stripsTypes(manifest: Manifest): boolean {
  return runsScript(manifest, /\bnode(?: +--(?!import|loader|require)[\w=.-]+)* +[\w./-]+\.[cm]?ts\b/);
}

function runsScript({ scripts }: Manifest, command: RegExp): boolean {
  return Object.values(scripts ?? {}).some((script) => command.test(script));
}
