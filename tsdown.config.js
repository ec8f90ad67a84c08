import license from "rollup-plugin-license";
import { defineConfig } from "tsdown";
import { hideFromBabel, writeCommonJsEntry } from "./scripts/entry-points.js";
import { lateLibraries, requireBuiltLibraries } from "./scripts/late-libraries.js";
import { writeSingleFiles } from "./scripts/single-file.js";

const common = { fixedExtension: false, dts: true, logLevel: "warn" };
// One instance gathers the libraries of every build that it is given to.
const notices = license({ thirdParty: { output: "dist/THIRD-PARTY-NOTICES.txt", multipleVersions: true } });

// Node takes longer over many small files than over a few large ones. Each group holds the modules that it names
// and all that they import, unless an earlier group has that: so `logs` and `--help` never load the analysis.
const groups = [
  { name: "common", test: /cli[\\/](?:run|formats[\\/]github)\.ts$|colors\.ts$|runtime[\\/]fields\.ts$/ },
  { name: "tsconfig", test: /get-tsconfig[\\/].*js$/ },
  { name: "analysis", test: /cli[\\/]check\.ts$/ },
];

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
    plugins: [requireBuiltLibraries, notices],
    hooks: {
      "build:done": ({ options }) => {
        for (const name of ["codemod", "eslint-plugin"]) writeCommonJsEntry(options.outDir, name);
        hideFromBabel(options.outDir, "codemod");
      },
    },
    // Their ES module builds can be trimmed to the parts in use.
    inputOptions: { resolve: { mainFields: ["module", "main"] } },
    outputOptions: { codeSplitting: { groups } },
  },
  {
    ...common,
    entry: lateLibraries,
    format: "cjs",
    platform: "node",
    dts: false,
    deps: { onlyBundle: false },
    plugins: [notices],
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
