import { defineConfig } from "vitest/config";

// These tests install programs from the registry.
export default defineConfig({
  test: { include: ["test/installs/*.test.js"], testTimeout: 120_000, hookTimeout: 300_000 },
});
