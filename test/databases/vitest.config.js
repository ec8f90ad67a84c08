import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/databases/*.test.js"],
    globalSetup: `${import.meta.dirname}/require-programs.js`,
    testTimeout: 180_000,
    hookTimeout: 300_000,
    // Most of the time goes on waiting for a server or a back-off.
    maxWorkers: 3,
    expect: { poll: { timeout: 30_000 } },
  },
});
