import type { ESLint, Linter } from "eslint";
import { checks } from "../analysis/index.ts";
import { SIDE_GLOBS } from "../project/file-kinds.ts";
import { PLUGIN_NAME } from "./settings.ts";
import { hasTypeScriptParser, standInProcessor } from "./stand-in.ts";

export function configOf(plugin: ESLint.Plugin, level: "recommended" | "strict"): Linter.Config {
  const entry = (): Linter.RuleEntry => (level === "strict" ? ["error", { strict: true }] : "error");
  const config: Linter.Config = {
    name: `${PLUGIN_NAME}/${level}`,
    ignores: [...SIDE_GLOBS],
    plugins: { [PLUGIN_NAME]: plugin },
    rules: Object.fromEntries(checks.map(({ name }) => [`${PLUGIN_NAME}/${name}`, entry()])),
  };
  // A project that parses TypeScript has said which files to lint and how, and nothing of that is overridden.
  if (hasTypeScriptParser()) return config;
  return { ...config, files: ["**/*.{js,mjs,cjs,jsx,ts,mts,cts,tsx}"], processor: standInProcessor };
}
