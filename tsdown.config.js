import license from "rollup-plugin-license";
import { defineConfig } from "tsdown";
import { hideFromBabel, writeCommonJsEntry } from "./scripts/entry-points.js";
import { writeSingleFiles } from "./scripts/single-file.js";

const common = { fixedExtension: false, dts: true, logLevel: "warn" };

export default defineConfig([
  // Built apart, so that it shares no chunk with the tools and loads on any platform.
  {
    ...common,
    entry: { runtime: "runtime/index.ts" },
    format: ["esm", "cjs"],
    platform: "neutral",
    target: "es2022",
    hooks: { "build:done": ({ options }) => writeSingleFiles(`${options.outDir}/templates`) },
  },
  {
    ...common,
    entry: {
      cli: "cli/main.ts",
      codemod: "codemods/transform.ts",
      "eslint-plugin": "eslint-plugin/index.ts",
      "drill-typescript": "drill/typescript/loader.ts",
    },
    platform: "node",
    // Libraries are bundled, as one file loads much faster than their hundreds. Only native code cannot be.
    deps: {
      onlyBundle: false,
      // No public type mentions these, and their declarations would pull in all of TypeScript's.
      neverBundle: (id, importer) => id.startsWith("@typescript-eslint/") && !!importer?.endsWith(".d.ts"),
    },
    plugins: [license({ thirdParty: { output: "dist/THIRD-PARTY-NOTICES.txt", multipleVersions: true } })],
    hooks: {
      "build:done": ({ options }) => {
        for (const name of ["codemod", "eslint-plugin"]) writeCommonJsEntry(options.outDir, name);
        hideFromBabel(options.outDir, "codemod");
      },
    },
    // Their ES module builds can be trimmed to the parts in use.
    inputOptions: { resolve: { mainFields: ["module", "main"] } },
  },
  // CommonJS, because `--require` is the only way to run before all else that a command loads.
  {
    ...common,
    entry: { "drill-preload": "drill/inside/preload.ts" },
    format: "cjs",
    platform: "node",
    dts: false,
  },
]);
