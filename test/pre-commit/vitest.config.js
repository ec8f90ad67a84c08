import { defineConfig } from "vitest/config";

// pre-commit installs the build tools and builds the hook before it runs it.
export default defineConfig({
  test: { include: ["test/pre-commit/*.test.js"], testTimeout: 900_000, hookTimeout: 300_000 },
});
