import type { ESLint, Linter } from "eslint";
import { checks } from "../analysis/index.ts";
import { SIDE_GLOBS } from "../project/file-kinds.ts";
import { PLUGIN_NAME } from "./settings.ts";
import { needsStandIn, standInProcessor } from "./stand-in.ts";

export function configOf(plugin: ESLint.Plugin, level: "recommended" | "strict"): Linter.Config {
  const entry = (): Linter.RuleEntry => (level === "strict" ? ["error", { strict: true }] : "error");
  let matched = false;
  const config: Linter.Config = {
    name: `${PLUGIN_NAME}/${level}`,
    // The glob adds no file to those that the project lints. ESLint takes a function here, though its types do not say so.
    files: ["**/*", ((file: string) => (matched = needsStandIn(file))) as unknown as string],
    ignores: [...SIDE_GLOBS],
    plugins: { [PLUGIN_NAME]: plugin },
    rules: Object.fromEntries(checks.map(({ name }) => [`${PLUGIN_NAME}/${name}`, entry()])),
  };
  // A config is one object, and an object's processor replaces the project's own on all of its files. ESLint
  // reads it right after it has matched a file, so this one is there only for the files that need it.
  return Object.defineProperty(config, "processor", { get: () => (matched ? standInProcessor : undefined) });
}
