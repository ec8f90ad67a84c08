import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.js"],
    exclude: [
      "test/clients/**",
      "test/compatibility/**",
      "test/databases/**",
      "test/drill/*.slow.test.js",
      "test/frameworks/**",
      "test/installs/**",
      "test/never-worse/**",
      "test/pre-commit/**",
    ],
    // Most tests start real processes, and CI machines are small.
    testTimeout: 120_000,
    hookTimeout: 300_000,
  },
});
