import { defineConfig } from "vitest/config";
import { SLOW_FILES } from "./test/slow/files.js";

export default defineConfig({
  test: {
    include: ["test/**/*.test.js"],
    exclude: [
      ...SLOW_FILES,
      "test/clients/**",
      "test/compatibility/**",
      "test/databases/**",
      "test/drill/*.slow.test.js",
      "test/frameworks/**",
      "test/installs/**",
      "test/never-worse/**",
      "test/pre-commit/**",
    ],
    // By default one core is left idle, which on a small machine is half of it.
    maxWorkers: "100%",
    // Most tests start real processes, and CI machines are small.
    testTimeout: 120_000,
    hookTimeout: 300_000,
  },
});
