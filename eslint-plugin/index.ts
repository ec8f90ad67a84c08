import type { ESLint, Linter, Rule } from "eslint";
import manifest from "../package.json" with { type: "json" };
import { checks } from "../analysis/index.ts";
import { configOf } from "./configs.ts";
import { ruleOf } from "./rule.ts";
import { standInProcessor } from "./stand-in.ts";

export interface Plugin extends ESLint.Plugin {
  readonly meta: { readonly name: string; readonly version: string };
  readonly rules: Record<string, Rule.RuleModule>;
  readonly configs: {
    /** Accepts a handler whose own catch covers its body and flags the failure. */
    readonly recommended: Linter.Config;
    /** Wants the wrapper on every handler and server. Its fixes are the migration's. */
    readonly strict: Linter.Config;
  };
}

const plugin = {
  meta: { name: manifest.name, version: manifest.version },
  // typescript-eslint and ESLint each describe the same rule object with types of their own.
  rules: Object.fromEntries(checks.map((check) => [check.name, ruleOf(check) as unknown as Rule.RuleModule])),
  processors: { typescript: standInProcessor },
};

const configs = { recommended: configOf(plugin, "recommended"), strict: configOf(plugin, "strict") };

export default Object.assign(plugin, { configs }) as Plugin;
