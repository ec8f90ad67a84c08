import { defineConfig } from "vitest/config";

export default defineConfig({
  test: { include: ["test/drill/*.slow.test.js"], testTimeout: 300_000, hookTimeout: 300_000 },
});
