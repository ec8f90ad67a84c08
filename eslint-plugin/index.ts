import type { ESLint, Linter, Rule } from "eslint";
import manifest from "../package.json" with { type: "json" };
import { checks } from "../analysis/index.ts";
import { configOf } from "./configs.ts";
import { ruleOf } from "./rule.ts";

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

const plugin: Plugin = {
  meta: { name: manifest.name, version: manifest.version },
  // typescript-eslint and ESLint each describe the same rule object with types of their own.
  rules: Object.fromEntries(checks.map((check) => [check.name, ruleOf(check) as unknown as Rule.RuleModule])),
  // Getters, because a config depends on the parsers that the user's config file has imported by then.
  configs: {
    get recommended() {
      return configOf(plugin, "recommended");
    },
    get strict() {
      return configOf(plugin, "strict");
    },
  },
};

export default plugin;
