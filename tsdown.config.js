import { defineConfig } from "tsdown";

const common = { fixedExtension: false, dts: true, logLevel: "warn" };

export default defineConfig([
  // Built apart, so that it shares no chunk with the tools and loads on any platform.
  { ...common, entry: { runtime: "src/runtime/index.ts" }, platform: "neutral", target: "es2022" },
]);
