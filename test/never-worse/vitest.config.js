import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/never-worse/*.test.js"],
    globalSetup: "test/databases/require-programs.js",
    // Each call has a limit of its own, and the number of sequences is the user's choice.
    testTimeout: 0,
    hookTimeout: 300_000,
  },
});
