import { defineConfig } from "tsdown";
import { writeSingleFiles } from "./scripts/single-file.js";

const common = { fixedExtension: false, dts: true, logLevel: "warn" };

export default defineConfig([
  // Built apart, so that it shares no chunk with the tools and loads on any platform.
  {
    ...common,
    entry: { runtime: "src/runtime/index.ts" },
    platform: "neutral",
    target: "es2022",
    hooks: { "build:done": ({ options }) => writeSingleFiles(`${options.outDir}/templates`) },
  },
  {
    ...common,
    entry: {
      cli: "src/cli/main.ts",
      codemod: "src/codemods/transform.ts",
      "eslint-plugin": "src/eslint-plugin/index.ts",
    },
    platform: "node",
    // Libraries are bundled, as one file loads much faster than their hundreds. Only native code cannot be.
    deps: {
      alwaysBundle: (id, importer) =>
        /^@typescript-eslint\/(scope-manager|types)/.test(id) && !importer?.endsWith(".d.ts"),
      onlyBundle: false,
    },
    // Their ES module builds can be trimmed to the parts in use.
    inputOptions: { resolve: { mainFields: ["module", "main"] } },
  },
]);
