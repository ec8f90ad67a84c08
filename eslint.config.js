import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import tseslint from "typescript-eslint";

/** What each top folder may import from. */
const MAY_IMPORT = {
  runtime: [],
  terminal: [],
  analysis: ["runtime"],
  project: ["analysis", "runtime"],
  codemods: ["project", "analysis", "runtime"],
  "eslint-plugin": ["project", "analysis", "runtime"],
  drill: ["project", "analysis", "terminal", "runtime"],
  logs: ["project", "analysis", "terminal", "runtime"],
  cli: ["codemods", "drill", "logs", "project", "analysis", "terminal", "runtime"],
};

const directions = Object.entries(MAY_IMPORT).map(([folder, allowed]) => {
  const others = Object.keys(MAY_IMPORT).filter((other) => other !== folder && !allowed.includes(other));
  const patterns = [
    { regex: `^(\\.\\./)+(${others.join("|")})/`, message: "Imports run one way: see docs/contributing.md." },
    ...(folder === "runtime"
      ? [{ regex: "^[^.]|\\.json$", message: "The runtime has no dependencies." }]
      : []),
  ];
  return { files: [`${folder}/**`], rules: { "no-restricted-imports": ["error", { patterns }] } };
});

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
  directions,
);
