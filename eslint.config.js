import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import tseslint from "typescript-eslint";

export default defineConfig(
  // Fixtures are faulty on purpose.
  globalIgnores(["dist", "fixtures"]),
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ["**/*.ts"],
    extends: [tseslint.configs.strict],
    rules: { "@typescript-eslint/explicit-module-boundary-types": "error" },
  },
);
